"""Delivers the outbox in batches, in such a way that no entry can hold up another.

A failure alone does not say whether an entry or the catalog is at fault. So an entry is set aside only when it has
failed twice, and the catalog has taken other writes in between or has refused it for an hour.
"""

import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending.catalogs import Catalogs
from airflow_provider_metahub.lineage.sending.failures import Cause, Unsent, cause_of, refusal_in
from airflow_provider_metahub.lineage.sending.outbox import Entry, UnreadableError

MAX_BATCH_ENTRIES, _MAX_BATCH_BYTES = 512, 4 * 2**20
LASTING_SECONDS, _RECENT_SECONDS = 3600, 60
# After so many entries in a row, the catalog is taken to be at fault.
_MAX_FAILURES = {Cause.CONNECTION: 1, Cause.OUTAGE: 3, Cause.FAULT: 25, Cause.REFUSAL: 25}
_GROWTH, _CAREFUL_GROWTH = 8, 2


@dataclass
class Drained:
    """Counts of entries, but for `superseded` and `rejected`, which count aspects. `aside` has earlier ones too."""

    delivered: int = 0
    waiting: int = 0
    superseded: int = 0
    rejected: int = 0
    set_aside: int = 0
    aside: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        entries = f"{self.delivered} entries delivered, {self.waiting} still waiting"
        aspects = f"{self.superseded} aspects were already newer, {self.rejected} rejected"
        aside = [f"{self.aside} entries are set aside (see `metahub outbox list`)"] if self.aside else []
        return "; ".join([entries, aspects, *aside, *list(dict.fromkeys(self.problems))[:3]])


@dataclass
class _Failed:
    entry: Entry
    error: Exception
    since: float
    rejected: int
    is_partial: bool


class Drain:
    """One pass over the entries that wait now, or over those of them that are `named`."""

    def __init__(self, catalogs: Catalogs, named: set[str] | None = None) -> None:
        self._catalogs, self._outbox = catalogs, catalogs.outbox()
        entries = self._outbox.all_entries()
        self._outbox.remove_stray_marks()
        due = [entry for entry in entries if entry.state != "aside" and (named is None or entry.name in named)]
        self.drained = Drained(waiting=len(due), aside=sum(entry.state == "aside" for entry in entries))
        queues: dict[str, deque[Entry]] = {}
        for entry in sorted(due, key=lambda entry: entry.state == "failed"):
            queues.setdefault(entry.conn_id, deque()).append(entry)
        self._passes = deque(self._deliver(conn_id, queue) for conn_id, queue in queues.items())

    def step(self) -> bool:
        """Send one batch, of each connection in turn. False once the pass is over."""
        if self._passes:
            turn = self._passes.popleft()
            if next(turn, False):
                self._passes.append(turn)
        return bool(self._passes)

    def run(self, seconds: float = float("inf")) -> Drained:
        """Starts no batch after this time."""
        until = time.monotonic() + seconds
        while self.step() and time.monotonic() < until:
            pass
        return self.drained

    def _deliver(self, conn_id: str, queue: deque[Entry]) -> Iterator[bool]:
        suspects: list[_Failed] = []
        size, growth, in_a_row = 1, _GROWTH, 0
        while queue:
            batch = _take(queue, size)
            delivered, failed = self._send(conn_id, batch)
            if delivered or not failed:
                size, in_a_row = size if failed else min(size * growth, MAX_BATCH_ENTRIES), 0
            elif len(batch) > 1 and cause_of(failed[0].error) is not Cause.CONNECTION:
                # Smaller batches tell which entries fail.
                queue.extendleft(one.entry for one in reversed(failed))
                size, growth, failed = max(1, len(batch) // _GROWTH), _CAREFUL_GROWTH, []
            elif failed[0].is_partial:
                in_a_row = 0
            else:
                size, growth, in_a_row = 1, _CAREFUL_GROWTH, in_a_row + 1
            suspects += failed
            if in_a_row and failed:
                if in_a_row >= _MAX_FAILURES[cause_of(failed[0].error)]:
                    break
                _bring_a_stranger_forward(queue, in_a_row)
            yield True
        for suspect in suspects:
            if self._judge(conn_id, suspect):
                yield True

    def _send(self, conn_id: str, entries: list[Entry], *, may_retry: bool = False) -> tuple[int, list[_Failed]]:
        """How many arrived, and those that did not."""
        reports = {entry: report for entry in entries if (report := self._read(entry))}
        outcomes, failed = [], []
        with (unsent := Unsent()).noting(conn_id):
            if safe := [self._catalogs.made_safe(report, Budget().parsing) for report in reports.values()]:
                outcomes = self._catalogs.send_guarded(conn_id, safe, late=True, may_retry=may_retry)
        if error := unsent.get(conn_id):
            return 0, [_Failed(entry, error, time.time(), 0, False) for entry in reports]
        for entry, outcome in zip(reports, outcomes, strict=True):
            if refusal := refusal_in(outcome):
                failed.append(_Failed(entry, refusal, time.time(), len(outcome.rejected), outcome.sent > 0))
            else:
                self._outbox.remove(entry)
                self.drained.delivered += 1
                self.drained.waiting -= 1
                self.drained.superseded += outcome.superseded
        return len(reports) - len(failed), failed

    def _read(self, entry: Entry) -> Report | None:
        try:
            if report := self._outbox.read(entry):
                return report
            self.drained.waiting -= 1
        except UnreadableError as error:
            self.drained.problems.append(f"cannot read {entry.name}: {error}")
        except InvalidRecordError as error:
            self._set_aside(entry, str(error))
        return None

    def _judge(self, conn_id: str, failed: _Failed) -> bool:
        """Deliver an entry that failed, set it aside or leave it waiting. True if that took a request."""
        entry, cause = failed.entry, cause_of(failed.error)
        since = mark.since_ms / 1000 if (mark := self._outbox.mark_of(entry)) else failed.since
        is_tried = failed.is_partial or self._is_lasting(conn_id, cause, since)
        if is_tried:
            if not (again := self._send(conn_id, [entry], may_retry=cause is Cause.FAULT)[1]):
                return True
            failed = again[0]
            # The retries that follow a 500 end in several ways.
            is_same = cause_of(failed.error) in (Cause.OUTAGE, Cause.REFUSAL) and cause is Cause.FAULT
            cause = cause if is_same else cause_of(failed.error)
        self.drained.rejected += failed.rejected
        if is_tried and self._is_lasting(conn_id, cause, since):
            self._set_aside(entry, str(failed.error))
            return True
        self.drained.problems.append(f"connection {conn_id!r}: {failed.error}")
        is_suspect = self._has_taken(conn_id, since - _RECENT_SECONDS) if cause is Cause.OUTAGE else True
        if is_suspect and cause is not Cause.CONNECTION and not mark:
            # A full disk must not end the pass that would empty it.
            with suppress(DeliveryError):
                self._outbox.mark(entry, "failed", str(failed.error))
        return is_tried

    def _is_lasting(self, conn_id: str, cause: Cause, since: float) -> bool:
        has_taken, is_old = self._has_taken(conn_id, since), time.time() - since > LASTING_SECONDS
        verdicts = {Cause.REFUSAL: has_taken or is_old, Cause.FAULT: has_taken, Cause.OUTAGE: has_taken and is_old}
        return verdicts.get(cause, False)

    def _has_taken(self, conn_id: str, since: float) -> bool:
        return self._catalogs.accepted_at.get(conn_id, 0) >= since

    def _set_aside(self, entry: Entry, reason: str) -> None:
        try:
            self._outbox.mark(entry, "aside", reason)
        except DeliveryError as error:
            self.drained.problems.append(f"{entry.name} keeps failing ({reason}), but {error}")
            return
        self._catalogs.count("set_aside", 1)
        self.drained.problems.append(f"set aside {entry.name}: {reason}")
        self.drained.set_aside += 1
        self.drained.aside += 1
        self.drained.waiting -= 1


def _take(queue: deque[Entry], size: int) -> list[Entry]:
    batch = [queue.popleft()]
    room = _MAX_BATCH_BYTES - batch[0].size_bytes
    while queue and len(batch) < size and (room := room - queue[0].size_bytes) >= 0:
        batch.append(queue.popleft())
    return sorted(batch)


def _bring_a_stranger_forward(queue: deque[Entry], in_a_row: int) -> None:
    """Neighbours tend to fail alike, so the newest is tried next, and then any."""
    if queue:
        place = len(queue) - 1 if in_a_row == 1 else random.randrange(len(queue))
        stranger = queue[place]
        del queue[place]
        queue.appendleft(stranger)
