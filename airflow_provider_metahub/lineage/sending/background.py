"""Sends for a process that must not wait, such as the scheduler.

One thread writes each report to the outbox, so that a kill loses nothing. Another sends it and takes it out again.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.guards import contained
from airflow_provider_metahub.lineage.report import Pending, Report
from airflow_provider_metahub.lineage.sending import keeping
from airflow_provider_metahub.lineage.sending.catalogs import Catalogs, Runtime
from airflow_provider_metahub.lineage.sending.drain import Drain
from airflow_provider_metahub.lineage.sending.failures import Unsent, refusal_in
from airflow_provider_metahub.lineage.sending.outbox import Entry
from airflow_provider_metahub.lineage.settings import Settings

log = logging.getLogger(__name__)

MAX_PENDING = 1000
# Beyond this, reports wait in the outbox alone, so that a slow catalog does not fill the memory.
MAX_BEHIND = 50


class _Parcel(NamedTuple):
    """`entry` is None if the outbox did not take it."""

    conn_id: str
    report: Report
    entry: Entry | None


class BackgroundSender:
    """Belongs to the process that made it. `overlooked` is asked on every round for reports that no hook gave."""

    def __init__(
        self, settings: Settings, runtime: Runtime, overlooked: Callable[[], Iterable[Pending]] | None = None
    ) -> None:
        self.dropped = 0
        self._settings = settings
        self._runtime = runtime
        self._overlooked = overlooked
        # A report stays in its queue while it is worked on, so that `stop` can still keep it.
        self._pending: deque[Pending] = deque()
        self._parcels: deque[_Parcel] = deque()
        self._changed = threading.Condition()
        self._stopped = False
        self._catalogs = Catalogs(settings, runtime)
        self._unreachable = Unsent()
        self._writes_ahead = True
        self._drain: Drain | None = None
        self._problems: list[str] = []
        threading.Thread(target=self._write_ahead, name="metahub-outbox", daemon=True).start()
        threading.Thread(target=self._send, name="metahub-lineage", daemon=True).start()

    def submit(self, pending: Pending, seconds: float = 0) -> None:
        """Waits at most this long for the report to be in the outbox, and not at all behind an earlier one."""
        with self._changed:
            if len(self._pending) < MAX_PENDING and not self._stopped:
                self._pending.append(pending)
                self._changed.notify_all()
                if len(self._pending) == 1:
                    self._changed.wait_for(lambda: not self._pending, seconds)
                return
            self.dropped += 1
        self._runtime.count("dropped", 1)
        log.error("Lineage comes faster than it can be sent or kept; %d reports dropped so far", self.dropped)

    def stop(self, seconds: float) -> None:
        """Send for at most this long, and leave the rest in the outbox."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._pending or self._parcels), seconds)
            pending, parcels = ([], []) if self._stopped else (list(self._pending), list(self._parcels))
            self._stopped = True
            self._changed.notify_all()
        for build in pending:
            with contained("keeping a report"):
                report = self._catalogs.made_safe(build(), Budget().parsing)
                parcels += [_Parcel(conn_id, report, None) for conn_id in self._settings.conn_ids]
        for parcel in parcels:
            with contained("keeping a report"):
                self._leave(parcel, "the process is stopping")

    def _write_ahead(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pending or self._stopped)
                if self._stopped:
                    return
            parcels = None
            with contained("keeping a report"):
                report = self._catalogs.made_safe(self._pending[0](), Budget().parsing)
                parcels = [one for conn_id in self._settings.conn_ids if (one := self._parcel(conn_id, report))]
            self._runtime.count("dropped", int(parcels is None))
            with self._changed:
                self._parcels += parcels or ()
                self._pending.popleft()
                self._changed.notify_all()

    def _parcel(self, conn_id: str, report: Report) -> _Parcel | None:
        """None if it is not to wait in memory."""
        entry = None
        if self._writes_ahead:
            with suppress(MetahubError):
                entry = keeping.put(self._catalogs, conn_id, report, Budget().keeping)
            # An outbox that is broken or full must not hold up a catalog that works.
            self._writes_ahead = entry is not None
        parcel = _Parcel(conn_id, report, entry)
        if len(self._parcels) < (MAX_BEHIND if entry else MAX_PENDING):
            return parcel
        self._leave(parcel, "the catalog is too slow")
        return None

    def _send(self) -> None:
        next_round = time.monotonic() + self._settings.outbox_drain_seconds
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._parcels or self._drain or self._stopped, next_round - time.monotonic()
                )
                if self._stopped:
                    return
                parcels = list(self._parcels)
            for conn_id in dict.fromkeys(parcel.conn_id for parcel in parcels):
                with contained("sending a report"):
                    self._send_to(conn_id, [parcel for parcel in parcels if parcel.conn_id == conn_id])
            with self._changed:
                for _ in parcels:
                    self._parcels.popleft()
                self._changed.notify_all()
            if time.monotonic() >= next_round:
                self._begin_round()
                next_round = time.monotonic() + self._settings.outbox_drain_seconds
            elif self._drain:
                self._go_on_draining(self._drain)

    def _send_to(self, conn_id: str, parcels: list[_Parcel]) -> None:
        outcomes = []
        if conn_id not in self._unreachable:
            with self._unreachable.noting(conn_id):
                outcomes = self._catalogs.send_guarded(conn_id, [parcel.report for parcel in parcels], late=False)
        error = self._unreachable.get(conn_id)
        for parcel, reason in zip(
            parcels, map(refusal_in, outcomes) if outcomes else [error] * len(parcels), strict=True
        ):
            with contained("sending a report"):
                if reason and not self._stopped:
                    self._leave(parcel, reason)
                elif parcel.entry and not reason:
                    self._catalogs.outbox().remove(parcel.entry)

    def _leave(self, parcel: _Parcel, reason: object) -> None:
        if parcel.entry:
            keeping.tell_of_kept(self._catalogs, parcel.conn_id, parcel.report, reason)
        else:
            keeping.keep(self._catalogs, parcel.conn_id, parcel.report, reason, Budget().keeping)

    def _begin_round(self) -> None:
        """Forget what was looked up and what failed, and look into the outbox."""
        catalogs = Catalogs(self._settings, self._runtime)
        catalogs.accepted_at = self._catalogs.accepted_at
        self._catalogs, self._unreachable, self._writes_ahead = catalogs, Unsent(), True
        with contained("looking for runs that were ended by hand"):
            for pending in self._overlooked() if self._overlooked else ():
                self.submit(pending)
        with contained("delivering the outbox"):
            self._drain = self._drain or Drain(catalogs)
        if self._drain:
            self._go_on_draining(self._drain)

    def _go_on_draining(self, drain: Drain) -> None:
        self._drain, drained = None, drain.drained
        with contained("delivering the outbox"):
            if drain.step():
                self._drain = drain
                return
            problems = sorted(set(drained.problems))
            if drained.delivered or (problems and problems != self._problems):
                log.log(logging.WARNING if problems else logging.INFO, "Outbox: %s", drained)
            self._problems = problems
