"""The contract of a durable source: it resumes, under its name, after the last event that was handled."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.transport.retries import is_outage

log = logging.getLogger(__name__)

Handler = Callable[[EventEnvelope | Undecodable], None]


class Subscription(ABC):
    """Making one does no I/O. The counts may be read from any thread; `lag` is None when it is not known."""

    seen = 0
    failed_commits = 0
    lag: int | None = None

    @abstractmethod
    def run(self, handle: Handler, stopping: Event) -> None:
        """Pass matches and undecodable messages to `handle`, in order, until `stopping` is set. Outages are waited out.

        A message is done when `handle` returns. If that raises, so does this, and the message comes again next time.
        """


def outage_pause(name: str, error: UnavailableError, failures: int) -> float:
    """Seconds to wait after this many failures in a row. Raises an error that waiting cannot cure."""
    if not is_outage(error):
        raise error
    log.warning("%s: waiting, and skipping nothing: %s", name, error)
    return min(0.25 * 2.0 ** min(failures, 10), 15.0)
