"""librdkafka's errors as ours, for producers and consumers alike."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import (
    AuthenticationError,
    ConfigError,
    MetahubError,
    RejectedError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.transport.retries import is_outage

TOO_LARGE = 413
_QUIET_SECONDS = 10
_FORBIDDEN = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
)
_NO_TOPIC = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC, KafkaError.TOPIC_EXCEPTION)
_OVERSIZED = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)


class NoTopicError(WrongAddressError):
    """The brokers answer, and do not have the topic to write to."""

    others: Collection[str] = ()


class ClientLog(logging.LoggerAdapter[logging.Logger]):
    """While no broker answers, librdkafka says so twenty times a second."""

    _quiet_until = 0.0

    def log(self, level: int, msg: object, *args: object, **kwargs: Any) -> None:
        if args[:1] == ("FAIL",):
            if time.monotonic() < self._quiet_until:
                return
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
        super().log(level, msg, *args, **kwargs)


class KafkaErrors:
    """The errors of one client. librdkafka reconnects by itself, and tells `error_cb` why only during a poll.

    `writes_to` is a producer's topic. A consumer has none, and waits for a topic that does not exist yet.
    """

    def __init__(self, bootstrap: str, writes_to: str | None = None) -> None:
        self.name = f"Kafka at {bootstrap}"
        self.last_reported: MetahubError | None = None
        self._topic = writes_to
        self._reported: list[Any] = []

    def open(self, client_class: Callable[..., Any], settings: dict[str, Any]) -> Any:
        """A client that reports here. Its callback must not refer to its owner, or its threads would outlive that."""
        try:
            return client_class({**settings, "error_cb": self._reported.append})
        except (KafkaException, TypeError, ValueError) as error:
            reason = redact(error.args[0].str() if isinstance(error, KafkaException) else str(error))
            raise ConfigError(f"Kafka refuses the {client_class.__name__.lower()}'s settings: {reason}") from None

    def raise_reported(self) -> None:
        """Raise for what `error_cb` was told, unless waiting may cure it."""
        while self._reported:
            if (error := self._reported.pop(0)).code() != KafkaError._ALL_BROKERS_DOWN:
                self.last_reported = problem = self.translate(error)
                if not is_outage(problem):
                    raise problem

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            raise self.translate(error.args[0]) from None
        except SystemError as error:
            # The client loses what a signal's handler raises while it logs.
            if "without setting an exception" in str(error):
                raise KeyboardInterrupt from None
            raise

    def translate(self, error: Any) -> MetahubError:
        code, reason = error.code(), redact(error.str())
        if self._topic and code in _OVERSIZED:
            return RejectedError(f"{reason} (see the topic's max.message.bytes, and 'rest_fallback')", TOO_LARGE)
        if self._topic and code == KafkaError.INVALID_RECORD:
            return RejectedError(reason)
        if self._topic and code in _NO_TOPIC:
            return NoTopicError(f"{self.name} has no topic {self._topic}; create it, or set 'topic_routes'")
        if code in _FORBIDDEN:
            wish = f"write to {self._topic}" if self._topic else "read"
            return AuthenticationError(f"{self.name} does not let this user {wish}: {reason}")
        # A connection that drops during the login has the same code as a wrong password, but a local cause.
        if code == KafkaError._AUTHENTICATION and "Local: " not in reason:
            return AuthenticationError(f"{self.name} refused the login: {reason}")
        if "certificate verify failed" in reason or "SSL alert number" in reason:
            return WrongAddressError(f"TLS with {self.name} failed: {reason}")
        return (MetahubError if error.fatal() else UnavailableError)(f"{self.name}: {reason}")
