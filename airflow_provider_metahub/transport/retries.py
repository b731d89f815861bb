"""Which errors are worth waiting for, and the only retry layer for HTTP."""

import logging
import math
import random
import time
from collections.abc import Callable
from typing import TypeGuard, TypeVar

from airflow_provider_metahub.errors import ServerFaultError, ThrottledError, UnavailableError, WrongAddressError
from airflow_provider_metahub.transport.deadline import Deadline

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 15.0
# A 500 may be this request's own fault, and would then repeat until the deadline.
MAX_SERVER_FAULTS = 3


def is_outage(error: BaseException) -> TypeGuard[UnavailableError]:
    """Whether waiting may be enough. Anything else needs a person, so whoever waits must give up and say why."""
    return isinstance(error, UnavailableError) and not isinstance(error, WrongAddressError)


class SlowReplyError(UnavailableError):
    """The server was reached, but did not finish its reply in time."""


class Backoff:
    """Calls again after doubling, jittered waits. Being throttled counts as half a failure."""

    _announced = "", 0.0

    def __init__(self, deadline: Deadline, max_attempts: int | None, max_timeouts: float = math.inf) -> None:
        self._deadline = deadline
        self._max_attempts = max_attempts
        self._timeouts_left = max_timeouts
        self._failures = 0.0
        self._server_faults = 0
        self._wait_seconds = 0.0

    def call(self, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except UnavailableError as error:
            # Loading tenacity and setting it up cost more than most runs spend on retries, so both wait for a failure.
            if not self._may_retry(error):
                raise
            self._announce(str(error))
        import tenacity

        self._deadline.sleep(self._wait_seconds)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_retry),
            wait=lambda _: self._wait_seconds,
            sleep=self._deadline.sleep,
        )
        return retrying(attempt)

    def _announce(self, reason: str) -> None:
        """An outage hits every thread of a sink at once, and is worth one line."""
        now, (last_reason, last_time) = time.monotonic(), Backoff._announced
        if reason != last_reason or now > last_time + LONGEST_WAIT_SECONDS:
            Backoff._announced = reason, now
            log.warning("%s; retrying for up to %.0f s", reason, self._deadline.remaining)

    def _may_retry(self, error: BaseException) -> bool:
        if not is_outage(error):
            return False
        self._failures += 0.5 if isinstance(error, ThrottledError) else 1
        self._server_faults += isinstance(error, ServerFaultError)
        self._timeouts_left -= isinstance(error, SlowReplyError)
        ceiling = min(LONGEST_WAIT_SECONDS, FIRST_WAIT_SECONDS * 2 ** min(self._failures - 1, 16))
        remaining = self._deadline.remaining
        # The last attempt comes shortly before the deadline, not one long wait before it.
        backoff = min(random.uniform(ceiling / 2, ceiling), max(remaining - 1, FIRST_WAIT_SECONDS))
        self._wait_seconds = max(backoff, error.retry_after_seconds)
        spent = self._max_attempts is not None and (self._max_attempts == 1 or self._failures >= self._max_attempts)
        spent = spent or self._timeouts_left <= 0
        return not spent and self._server_faults < MAX_SERVER_FAULTS and self._wait_seconds < remaining
