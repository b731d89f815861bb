"""The catalogs that the settings name, as one process finds and uses them."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.safety import Safety
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter, Outcome
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.pause import Pause
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.transport import Deadline

PATIENCE_SECONDS, _PATIENCE_PER_ITEM_SECONDS = 30, 0.1
# A retry after a 500 only has to tell the writes that fail from the others.
RETRYING_SECONDS = 10


class Catalog(NamedTuple):
    address: str
    open: Callable[[], CatalogWriter]


class Runtime(Protocol):
    """What only Airflow knows. The first three methods may look up a connection."""

    @property
    def pause_folder(self) -> Path: ...

    def find_catalog(self, conn_id: str) -> Catalog: ...

    def locate(self, conn_id: str) -> str | None: ...

    def open_outbox(self) -> Outbox: ...

    def hide(self, text: str) -> str: ...

    def count(self, metric: str, number: int) -> None: ...


class Catalogs:
    """Remembers the connections that it has looked up, so make a new one to see changes.

    `accepted_at` has, for each connection, when the last call began of which the catalog took a write.
    """

    def __init__(self, settings: Settings, runtime: Runtime) -> None:
        self.find = cache(runtime.find_catalog)
        self.outbox = cache(runtime.open_outbox)
        self.count = runtime.count
        self.namer = DatasetNamer(settings, cache(runtime.locate))
        self.accepted_at: dict[str, float] = {}
        self._settings = settings
        self._pause_folder = runtime.pause_folder
        self._reader = ScriptReader(self.namer, runtime.hide)
        self.made_safe = Safety(settings, self._reader, runtime.hide).made_safe

    def plan(self, report: Report) -> Plan:
        return Plan(report, self._settings, self.namer, self._reader)

    def pause(self, conn_id: str) -> Pause:
        return Pause(self._pause_folder, f"{conn_id} {self.find(conn_id).address}")

    def send_at_once(self, conn_id: str, plan: Plan, deadline: Deadline) -> Outcome:
        with self.find(conn_id).open() as writer:
            return self._counted(writer.send_at_once(plan, deadline))

    def send_guarded(
        self, conn_id: str, reports: Sequence[Report], *, late: bool, may_retry: bool = False
    ) -> list[Outcome]:
        """From a thread that can wait."""
        began, seconds = time.time(), _PATIENCE_PER_ITEM_SECONDS * sum(one.size for one in reports)
        plans = list(map(self.plan, reports))
        deadline = Deadline(RETRYING_SECONDS + seconds) if may_retry else Deadline(PATIENCE_SECONDS + seconds, 1)
        with self.find(conn_id).open() as writer:
            outcomes = list(map(self._counted, writer.send_guarded(plans, deadline, late=late)))
        if any(outcome.sent for outcome in outcomes):
            self.accepted_at[conn_id] = began
            if time.time() - began < self._settings.timeout_seconds / 2:
                self.pause(conn_id).end()
        return outcomes

    def _counted(self, outcome: Outcome) -> Outcome:
        self.count("sent", outcome.sent)
        self.count("failed", len(outcome.rejected))
        return outcome
