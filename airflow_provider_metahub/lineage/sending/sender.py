"""Takes a report to every connection, and keeps it in the outbox for those that it did not reach."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Protocol

from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError, MetahubError, ServerFaultError
from airflow_provider_metahub.lineage.guards import begin, result_of, within
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter, Outcome
from airflow_provider_metahub.lineage.sending.outbox import Entry, Outbox
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.transport import Deadline

log = logging.getLogger(__name__)

# Airflow ends a task's process 20 s after the task, whatever its listeners are doing.
_PREPARING_SECONDS = 7
_KEEPING_SECONDS = 12
_PATIENCE_SECONDS, _PATIENCE_PER_ITEM_SECONDS = 30, 0.1
_LAST_WORD_SECONDS = 0.05


class Runtime(Protocol):
    """What only Airflow knows. The first three may look up a connection."""

    def find_catalog(self, conn_id: str) -> Callable[[], CatalogWriter]: ...

    def locate(self, conn_id: str) -> str | None: ...

    def open_outbox(self) -> Outbox: ...

    def count(self, metric: str, number: int) -> None: ...


class Unsent(dict[str, Exception]):
    """Why a report did not reach each connection. Whatever the cause, our own bug included, the report is kept."""

    @contextmanager
    def noting(self, *conn_ids: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.debug("A report was not delivered", exc_info=not isinstance(error, MetahubError))
            self.update(dict.fromkeys(conn_ids, error))


@dataclass
class Drained:
    """Counts of entries, but for `superseded` and `rejected`, which count aspects."""

    delivered: int = 0
    waiting: int = 0
    superseded: int = 0
    rejected: int = 0
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        entries = f"{self.delivered} entries delivered, {self.waiting} still waiting"
        aspects = f"{self.superseded} aspects were already newer, {self.rejected} rejected"
        return "; ".join([entries, aspects, *self.problems[:3]])


class Sender:
    """Remembers the connections that it has looked up, so make a new one to see changes."""

    def __init__(self, settings: Settings, runtime: Runtime) -> None:
        self._settings = settings
        self._count = runtime.count
        self._find_catalog = cache(runtime.find_catalog)
        self._outbox = cache(runtime.open_outbox)
        self._namer = DatasetNamer(settings, cache(runtime.locate))

    def send_at_once(self, report: Report, seconds: float) -> tuple[bool, float]:
        """Wait at most this long for the catalogs. Tells whether all took the report, and how long they took."""
        conn_ids, unsent, spent = self._settings.conn_ids, Unsent(), 0.0
        with unsent.noting(*conn_ids):
            plan, not_found = within(_PREPARING_SECONDS, "preparing it", partial(self._prepare, report))
            unsent |= not_found
            began, deadline = time.monotonic(), Deadline(seconds, max_attempts=1)
            # Side by side, so that one catalog that hangs costs the others nothing.
            sending = {
                one: begin(partial(self._send_now, one, plan, deadline)) for one in conn_ids if one not in unsent
            }
            for conn_id, future in sending.items():
                with unsent.noting(conn_id):
                    outcome = result_of(future, deadline.remaining + _LAST_WORD_SECONDS, "the request")
                    self._record(conn_id, report, outcome)
            spent = time.monotonic() - began
        self.keep(report, unsent)
        return not unsent, spent

    def send(self, report: Report, unreachable: dict[str, Exception]) -> None:
        """Send from a thread that can wait. Connections in `unreachable` are not tried, and those that fail join it."""
        plan, unsent = cache(partial(self._plan, report)), Unsent()
        for conn_id in [one for one in self._settings.conn_ids if one not in unreachable]:
            with unsent.noting(conn_id), self._find_catalog(conn_id)() as catalog:
                self._record(conn_id, report, catalog.send_guarded(plan(), _patience(report), late=False))
        unreachable |= unsent
        self.keep(report, unreachable)

    def keep(self, report: Report, reasons: dict[str, Exception]) -> None:
        """Put a report into the outbox, for each of these connections."""
        for conn_id, reason in reasons.items():
            unsent = f"{report.subject} was not sent to connection {conn_id!r} ({reason})"
            try:
                location = within(_KEEPING_SECONDS, "writing to the outbox", partial(self._put, conn_id, report))
            except MetahubError as error:
                self._count("dropped", 1)
                log.error("%s, and is dropped: %s", unsent, error)
            else:
                self._count("spooled", 1)
                # The end of the same task says it again.
                level = logging.INFO if report.is_task_start else logging.WARNING
                log.log(level, "%s; it waits in the outbox at %s", unsent, location)

    def drain(self, seconds: float = float("inf")) -> Drained:
        """Deliver the outbox, oldest first, starting no entry after this time. An outage stops its connection."""
        outbox, until = self._outbox(), time.monotonic() + seconds
        entries, stopped = outbox.entries(), set()
        drained = Drained(waiting=len(entries))
        with ExitStack() as stack:
            catalog_of = cache(lambda conn_id: stack.enter_context(self._find_catalog(conn_id)()))
            for entry in entries:
                if time.monotonic() > until:
                    break
                if entry.conn_id in stopped:
                    continue
                with (unsent := Unsent()).noting(entry.conn_id):
                    self._replay(entry, catalog_of(entry.conn_id), drained)
                if isinstance(error := unsent.get(entry.conn_id), DeliveryError):
                    raise error
                if isinstance(error, InvalidRecordError):
                    drained.problems.append(f"cannot read {entry.name}: {error}")
                elif error:
                    drained.problems.append(f"connection {entry.conn_id!r}: {error}")
                    # A 500 or a bug may be this entry's own doing, and then it must not hold up the rest for ever.
                    is_own = isinstance(error, ServerFaultError) or not isinstance(error, MetahubError)
                    if not is_own or len(drained.problems) > 2:
                        stopped.add(entry.conn_id)
        return drained

    def _replay(self, entry: Entry, catalog: CatalogWriter, drained: Drained) -> None:
        if emission := self._outbox().read(entry):
            report = Report.decode(emission)
            outcome = catalog.send_guarded(self._plan(report), _patience(report), late=True)
            self._record(entry.conn_id, report, outcome)
            self._outbox().remove(entry)
            drained.delivered += 1
            drained.superseded += outcome.superseded
            drained.rejected += len(outcome.rejected)
        drained.waiting -= 1

    def _plan(self, report: Report) -> Plan:
        return Plan(report, self._settings, self._namer)

    def _prepare(self, report: Report) -> tuple[Plan, Unsent]:
        not_found = Unsent()
        for conn_id in self._settings.conn_ids:
            with not_found.noting(conn_id):
                self._find_catalog(conn_id)
        self._namer.locate_connections()
        return self._plan(report), not_found

    def _send_now(self, conn_id: str, plan: Plan, deadline: Deadline) -> Outcome:
        with self._find_catalog(conn_id)() as catalog:
            return catalog.send_at_once(plan, deadline)

    def _put(self, conn_id: str, report: Report) -> str:
        self._outbox().put(conn_id, report.time_ms, report.id, report.encode())
        return self._outbox().location

    def _record(self, conn_id: str, report: Report, outcome: Outcome) -> None:
        self._count("sent", outcome.sent)
        if rejected := outcome.rejected:
            self._count("failed", len(rejected))
            log.error(
                "%s: connection %r rejected %d aspects, first %s", report.subject, conn_id, len(rejected), rejected[0]
            )


def _patience(report: Report) -> Deadline:
    return Deadline(_PATIENCE_SECONDS + _PATIENCE_PER_ITEM_SECONDS * (len(report.tasks) + len(report.runs)))
