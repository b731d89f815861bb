"""The one thread that sends for a process that must not wait, such as the scheduler."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending.sender import Runtime, Sender
from airflow_provider_metahub.lineage.settings import Settings

log = logging.getLogger(__name__)

# Building the report of a large DAG takes a while, so that is left to the thread too.
Pending = Callable[[], Report]

MAX_PENDING = 1000
# Beyond this, reports go straight to the outbox, so that a slow catalog does not fill the queue.
MAX_BEHIND = 50
_DRAIN_SLICE_SECONDS = 5


class BackgroundSender:
    """Belongs to the process that made it. `overlooked` is asked on every round for reports that no hook gave."""

    def __init__(
        self, settings: Settings, runtime: Runtime, overlooked: Callable[[], Iterable[Pending]] | None = None
    ) -> None:
        self.dropped = 0
        self._settings = settings
        self._runtime = runtime
        self._overlooked = overlooked
        # A report stays here while it is being sent, so that `stop` can still keep it.
        self._pending: deque[Pending] = deque()
        self._changed = threading.Condition()
        self._stopped = False
        self._sender = Sender(settings, runtime)
        self._unreachable: dict[str, Exception] = {}
        self._problems: list[str] = []
        threading.Thread(target=self._run, name="metahub-lineage", daemon=True).start()

    def submit(self, pending: Pending) -> None:
        """Never waits."""
        with self._changed:
            if len(self._pending) < MAX_PENDING and not self._stopped:
                self._pending.append(pending)
                self._changed.notify_all()
                return
            self.dropped += 1
        self._runtime.count("dropped", 1)
        log.error("Lineage comes faster than it can be sent or kept; %d reports dropped so far", self.dropped)

    def stop(self, seconds: float) -> None:
        """Send for at most this long, and put the rest into the outbox."""
        with self._changed:
            self._changed.wait_for(lambda: not self._pending, seconds)
            left, self._stopped = [] if self._stopped else list(self._pending), True
            self._changed.notify_all()
        for pending in left:
            with contained("keeping a report"):
                self._keep(pending(), "the process is stopping")

    def _run(self) -> None:
        next_round = time.monotonic() + self._settings.outbox_drain_seconds
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pending or self._stopped, next_round - time.monotonic())
            for _ in range(len(self._pending)):
                if self._stopped:
                    return
                self._send_next()
            if self._stopped:
                return
            if time.monotonic() >= next_round:
                pause = self._round()
                next_round = time.monotonic() + pause

    def _send_next(self) -> None:
        is_safe = False
        with contained("sending a report"):
            report = self._pending[0]()
            if len(self._pending) > MAX_BEHIND:
                self._keep(report, "the catalog is too slow")
            else:
                self._sender.send(report, self._unreachable)
            is_safe = True
        self._runtime.count("dropped", int(not is_safe))
        with self._changed:
            self._pending.popleft()
            self._changed.notify_all()

    def _keep(self, report: Report, reason: str) -> None:
        self._sender.keep(report, dict.fromkeys(self._settings.conn_ids, UnavailableError(reason)))

    def _round(self) -> float:
        """Forget what was looked up, deliver the outbox, and return the time until the next round."""
        self._sender, self._unreachable = Sender(self._settings, self._runtime), {}
        with contained("looking for runs that were ended by hand"):
            for pending in self._overlooked() if self._overlooked else ():
                self.submit(pending)
        with contained("delivering the outbox"):
            drained = self._sender.drain(_DRAIN_SLICE_SECONDS)
            if drained.delivered or (drained.problems and drained.problems != self._problems):
                log.log(logging.WARNING if drained.problems else logging.INFO, "Outbox: %s", drained)
            self._problems = drained.problems
            if drained.waiting and drained.delivered:
                return 0
        return self._settings.outbox_drain_seconds
