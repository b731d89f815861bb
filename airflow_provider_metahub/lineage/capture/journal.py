"""What the task of this process has done so far. There is none while lineage is off."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.lineage.capture.statements import StatementLog

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.report import Check, Column, Observed

MAX_ITEMS = 10_000

current: "Journal | None" = None


class Journal:
    """Datasets are references, as in a report. `inputs` and `outputs` say which source told of each."""

    def __init__(self) -> None:
        self.statements = StatementLog()
        self.inputs: dict[str, str] = {}
        self.outputs: dict[str, str] = {}
        self.rows: dict[str, int] = {}
        self.columns: dict[Column, None] = {}
        self.checks: dict[tuple[str | None, str], Check] = {}
        self.dbt_runs: dict[str, Observed] = {}
        self.frames: set[str] = set()
        """The names under which DuckDB has read DataFrames."""
        self.gaps: dict[str, None] = {}
        self.is_cut_off = self.hears_cursors = False
        on_fork(self._leave_parent)

    def put(self, items: dict[Any, Any], key: Any, value: Any = None) -> None:
        """Into one of the attributes, within the limit."""
        if len(items) < MAX_ITEMS or key in items:
            items[key] = value
        else:
            self.miss(f"only {MAX_ITEMS:,} datasets, column edges or checks of a task are kept")

    def miss(self, reason: str) -> None:
        """Note that something the task did was not seen, so that this run removes no edge."""
        self.is_cut_off = True
        if len(self.gaps) < MAX_ITEMS:
            self.gaps[reason] = None

    def _leave_parent(self) -> None:
        if current is self:
            begin()


@contextmanager
def set_aside() -> Iterator[None]:
    """For work within a task that is no part of its lineage, and may begin journals of its own."""
    global current
    own, current = current, None
    try:
        yield
    finally:
        current = own


def begin() -> Journal:
    global current
    current = Journal()
    return current


def end() -> Journal | None:
    global current
    ended, current = current, None
    return ended
