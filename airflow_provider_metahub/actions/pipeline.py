"""Runs events from a source through transformers to an action, and saves those that fail."""

import logging
import traceback
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from threading import Event
from typing import Any, Self

import tenacity

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.actions.assembly import Parts, assemble
from airflow_provider_metahub.actions.failed_events import parse_entry
from airflow_provider_metahub.config import redact
from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError, MetahubError, RejectedError
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope

log = logging.getLogger(__name__)

MAX_BACKOFF_SECONDS = 60


class _StoppedBeforeRetry(Exception):
    """Leaves the event in hand unacknowledged, so that it comes again after a restart."""


class ActionPipeline(Closing):
    """Each event is acted on or saved in the failed-events log, at least once, before the source moves past it."""

    def __init__(self, parts: Parts, resources: ExitStack) -> None:
        self.name = parts.config.name
        self._parts = parts
        self._options = parts.config.options
        self._resources = resources
        self._failed_events = parts.failed_events
        self._stopping = Event()
        self._replayed = self._matched = self._failed = 0

    @classmethod
    def create(cls, config: Mapping[str, Any]) -> Self:
        """From an action config, whose `${VARIABLES}` are expanded here. Connects to nothing; raises ConfigError."""
        with ExitStack() as resources:
            parts = assemble(config, resources)
            return cls(parts, resources.pop_all())

    def run(self) -> None:
        """Block until `stop`. In failure mode THROW, raises DeliveryError at the first event that fails."""
        with suppress(_StoppedBeforeRetry):
            self._parts.subscription.run(self._handle, self._stopping)

    def replay(self) -> int:
        """Run the failed-events log through the pipeline, and return how many entries it holds afterwards."""
        replayed: set[str] = set()
        with suppress(_StoppedBeforeRetry):
            self._failed_events.drain(lambda line: self._replay_line(line, replayed), self._stopping)
        return self._failed_events.count()

    def stop(self) -> None:
        """Let `run` or `replay` return after the event in hand. Any thread may call this."""
        self._stopping.set()

    def counts(self) -> dict[str, int | None]:
        """`seen`, `matched`, `failed`, `failed_commits`, and `lag` (None where the source cannot tell)."""
        source = self._parts.subscription
        return {
            "seen": source.seen + self._replayed,
            "matched": self._matched,
            "failed": self._failed,
            "failed_commits": source.failed_commits,
            "lag": source.lag,
        }

    def close(self) -> None:
        self._resources.close()

    def _handle(self, item: EventEnvelope | Undecodable) -> None:
        if not self._settle(item) and isinstance(item, EventEnvelope) and self._options.failure_mode == "THROW":
            raise DeliveryError(f"Event {item.id} failed and failure_mode is THROW; it will come again on restart")

    def _settle(self, item: EventEnvelope | Undecodable) -> bool:
        """Act on the item and return True, or save it and return False."""
        if isinstance(item, Undecodable):
            self._save(item, str(item))
            return False
        self._matched += 1
        try:
            self._act_with_retries(item)
        except _StoppedBeforeRetry:
            raise
        except Exception as error:  # noqa: BLE001  The boundary around users' code.
            self._save(item, f"Event {item.id} failed: {describe_error(error)}")
            return False
        return True

    def _act_with_retries(self, event: EventEnvelope) -> None:
        if not self._options.retry_count:
            return self._parts.chain.run(event)
        retrying = tenacity.Retrying(
            stop=tenacity.stop_after_attempt(self._options.retry_count + 1),
            wait=tenacity.wait_exponential(self._options.retry_backoff_seconds, max=MAX_BACKOFF_SECONDS),
            retry=tenacity.retry_if_exception(_may_pass),
            before_sleep=self._announce_retry,
            sleep=self._back_off,
            reraise=True,
        )
        return retrying(self._parts.chain.run, event)

    def _announce_retry(self, state: tenacity.RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        cause = redact(f"{type(error).__name__}: {error}")
        log.warning("%s: trying an event again in %g s, after %s", self.name, state.upcoming_sleep, cause)

    def _back_off(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _StoppedBeforeRetry

    def _save(self, item: EventEnvelope | Undecodable, error: str) -> None:
        self._failed += 1
        log.error("%s: %s (saving it in %s)", self.name, error, self._failed_events.path)
        self._failed_events.save(item, error)

    def _replay_line(self, line: bytes, replayed: set[str]) -> None:
        self._replayed += 1
        try:
            entry = parse_entry(line)
        except InvalidRecordError as error:
            self._failed += 1
            log.error("%s: keeping a damaged line of %s: %s", self.name, self._failed_events.path, error)
            return self._failed_events.keep(line)
        item = self._parts.source.decode_again(entry, self._parts.wanted) if isinstance(entry, Undecodable) else entry
        if isinstance(item, Undecodable):
            self._settle(item)
        elif item and not self._parts.wanted.matches(item):
            # Dropping it would let a typo in the filter empty the log.
            log.warning("%s: keeping event %s, which the filter no longer matches", self.name, item.id)
            self._failed_events.keep(line)
        elif item and item.id not in replayed:
            replayed.add(item.id)
            self._settle(item)
        return None


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, Exception) and not isinstance(error, RejectedError | InvalidRecordError)


def describe_error(error: BaseException) -> str:
    """Our own errors explain themselves; for any other the traceback is needed. Neither shows a secret."""
    return redact(str(error) if isinstance(error, MetahubError) else "".join(traceback.format_exception(error)).strip())
