"""Takes a task's reports to every connection at once, and keeps them in the outbox for those that it did not reach."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.guards import begin, result_of, within
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending import keeping
from airflow_provider_metahub.lineage.sending.catalogs import Catalogs, Runtime
from airflow_provider_metahub.lineage.sending.failures import Cause, Unsent, cause_of, refusal_in
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.transport import Deadline
from airflow_provider_metahub.transport.retries import is_outage

_LAST_WORD_SECONDS = 0.05
_DESCRIBING_SHARE = 0.25
DELIVERED, KEPT, DROPPED = "delivered to", "left in the outbox for", "dropped for"


class Sent(NamedTuple):
    """What became of a report, by connection, and how long the catalogs took."""

    fates: dict[str, str]
    seconds: float
    plan: Callable[[], Plan]

    @property
    def is_delivered(self) -> bool:
        return set(self.fates.values()) == {DELIVERED}


class TaskSender:
    """For one attempt of a task."""

    def __init__(self, settings: Settings, runtime: Runtime) -> None:
        self._conn_ids = settings.conn_ids
        self._catalogs = Catalogs(settings, runtime)
        # A task's start has little time, so a catalog that missed it gets the chance of its end.
        self._tried: set[str] = set()
        self._describing_seconds = 0.0
        self._has_found_all = False

    def send(self, report: Report, seconds: float, budget: Budget) -> Sent:
        """Wait at most this long for the catalogs."""
        self._describing_seconds = 0.0
        report = self._catalogs.made_safe(report, budget.parsing, partial(self._describe, seconds * _DESCRIBING_SHARE))
        conn_ids, unsent, spared, spent = self._conn_ids, Unsent(), [], self._describing_seconds
        if not self._has_found_all:
            with unsent.noting(*conn_ids):
                unsent |= within(budget.sending.remaining, "looking up its connection", self._find)
            self._has_found_all = not unsent
        for conn_id in conn_ids:
            if conn_id not in unsent and self._spares(conn_id, report, budget):
                spared.append(conn_id)
        plan = cache(partial(self._catalogs.plan, report))
        if due := [one for one in conn_ids if one not in unsent and one not in spared]:
            began = time.monotonic()
            with unsent.noting(*due):
                unsent |= self._send(due, plan(), Deadline(seconds - spent, 1, within=budget.sending))
            spent += time.monotonic() - began
        kept = {
            one: keeping.keep(self._catalogs, one, report, reason, budget.keeping) for one, reason in unsent.items()
        }
        fates = {
            one: DELIVERED if one not in (*unsent, *spared) else KEPT if kept.get(one, True) else DROPPED
            for one in conn_ids
        }
        return Sent(fates, spent, plan)

    def _describe(self, seconds: float, urns: Sequence[str]) -> Schemas:
        """Nothing unless there is one catalog, and that answers at once."""
        (conn_id, *others), began = self._conn_ids, time.monotonic()
        try:
            if not others and (conn_id in self._tried or not self._catalogs.pause(conn_id).holds()):
                with self._catalogs.find(conn_id).open() as writer:
                    return writer.read_schemas(urns, Deadline(seconds, 1))
        except MetahubError:
            return {}
        finally:
            self._describing_seconds += time.monotonic() - began
        return {}

    def _find(self) -> Unsent:
        not_found = Unsent()
        for conn_id in self._conn_ids:
            with not_found.noting(conn_id):
                self._catalogs.find(conn_id)
        self._catalogs.namer.locate_connections()
        return not_found

    def _spares(self, conn_id: str, report: Report, budget: Budget) -> bool:
        """Whether the report went straight to the outbox. If that has no room, a slow catalog is the better place."""
        if conn_id not in self._tried and self._catalogs.pause(conn_id).holds():
            with suppress(MetahubError):
                keeping.put(self._catalogs, conn_id, report, Deadline(budget.sending.remaining / 2))
                keeping.tell_of_kept(self._catalogs, conn_id, report, "a task has just found it slow or down")
                return True
        return False

    def _send(self, conn_ids: list[str], plan: Plan, deadline: Deadline) -> Unsent:
        unsent = Unsent()
        self._tried.update(conn_ids)
        # Side by side, so that one catalog that hangs costs the others nothing.
        sending = {one: begin(partial(self._catalogs.send_at_once, one, plan, deadline)) for one in conn_ids}
        for conn_id, future in sending.items():
            with unsent.noting(conn_id):
                if refusal := refusal_in(result_of(future, deadline.remaining + _LAST_WORD_SECONDS, "the request")):
                    raise refusal
            error, pause = unsent.get(conn_id), self._catalogs.pause(conn_id)
            if error and is_outage(error) and cause_of(error) is not Cause.FAULT:
                pause.begin()
            else:
                pause.end()
        return unsent
