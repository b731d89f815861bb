"""The contract of a durable source: it resumes, under its name, after the last event that was handled."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event

from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope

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


def outage_pause(failures: int) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(0.25 * 2.0 ** min(failures, 10), 15.0)
