"""A third-party HTTP service, called at its own pace and retried within a deadline."""

import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from functools import partial
from typing import Self, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, SecretStr

from airflow_provider_metahub.config import Config, register_secret
from airflow_provider_metahub.errors import ConfigError, ThrottledError, UnavailableError
from airflow_provider_metahub.transport import Deadline, HttpConfig, HttpSession, Response

T = TypeVar("T")
Send = Callable[..., Response]

# A shorter path is an ordinary word, and masking it would garble messages.
_SECRET_PATH_CHARS = 16


class ServiceConfig(Config):
    timeout_sec: float = Field(default=30, gt=0)
    retry_deadline_sec: float = Field(default=60, gt=0)
    ca_certificate_path: str | None = None
    proxy: SecretStr | None = None


class Service:
    #: What follows the host in the URL given to `at_secret_url`.
    path = ""

    def __init__(
        self, server: str, config: ServiceConfig, *, interval_seconds: float = 0, **credentials: object
    ) -> None:
        options = {name: getattr(config, name) for name in ServiceConfig.model_fields}
        self._session = HttpSession(HttpConfig.parse({"server": server, **options, **credentials}, "action.config"))
        self._interval_seconds = interval_seconds
        self._next_attempt = 0.0

    @classmethod
    def at_secret_url(
        cls, url: SecretStr, config: ServiceConfig, *, interval_seconds: float = 0, **credentials: object
    ) -> Self:
        """A webhook's path and query are its password, so messages show only its host."""
        try:
            parts = urlsplit(url.get_secret_value().strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ConfigError("action.config: the webhook's URL must begin with https:// or http://")
        for part in (parts.path, parts.query):
            if len(part) >= _SECRET_PATH_CHARS:
                register_secret(part)
        service = cls(f"{parts.scheme}://{parts.netloc}", config, interval_seconds=interval_seconds, **credentials)
        service.path = parts.path + (f"?{parts.query}" if parts.query else "")
        return service

    def call(self, attempt: Callable[[Send], T]) -> T:
        """Repeat `attempt` while it raises UnavailableError. It is given `HttpSession.request` without retries."""
        self._wait_for_turn()
        deadline = Deadline(self._session.config.retry_deadline_sec)
        send = partial(self._session.request, deadline=Deadline(deadline.remaining, max_attempts=1))
        return self._session.backoff(deadline).call(lambda: self._paced(attempt, send))

    def close(self) -> None:
        self._session.close()

    def _paced(self, attempt: Callable[[Send], T], send: Send) -> T:
        self._wait_for_turn()
        pause = self._interval_seconds
        try:
            return attempt(send)
        except UnavailableError as error:
            pause = max(pause, error.retry_after_seconds)
            raise
        finally:
            self._next_attempt = time.monotonic() + pause

    def _wait_for_turn(self) -> None:
        """A `Retry-After` holds for later events too. While it is too long to wait out, they fail unsent."""
        seconds = self._next_attempt - time.monotonic()
        if seconds > max(self._session.config.retry_deadline_sec, self._interval_seconds):
            raise ThrottledError(f"{self._session.config.server} asked for no request in the next {seconds:.0f} s")
        time.sleep(max(0, seconds))


class CallsService:
    """For an action that has a service of its own."""

    _service: Service

    def close(self) -> None:
        self._service.close()


def basic_auth(username: str, password: SecretStr) -> Mapping[str, str]:
    return {"Authorization": "Basic " + b64encode(f"{username}:{password.get_secret_value()}".encode()).decode()}
