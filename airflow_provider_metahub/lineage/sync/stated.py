"""What DAG files say, as plain values."""

from collections.abc import Callable
from typing import NamedTuple

from airflow_provider_metahub.lineage.report import Observed, Report

BY_VALUES = "values that only a run has, such as XCom, or a Variable that is not set here"
BY_DATE = "what changes from one run to the next"

# Is given what is being done, how much of it is, and how much there is.
Progress = Callable[[str, int, int], None]


class Stated(NamedTuple):
    """One task. `renderings` are those of two stand-in runs, or one if they agree. `unknown` says what they lack."""

    renderings: tuple[Observed, ...]
    unknown: tuple[str, ...] = ()
    has_columns: bool = True
    """No unknown value stands where it could add or move a column."""
    session: str = ""
    """Differs between tasks that open one connection with other options."""


class DagFile(NamedTuple):
    """Each task comes after those upstream of it."""

    report: Report
    tasks: dict[str, Stated]


class Files(NamedTuple):
    """`problems` name what could not be read. `is_all` says that they were not picked from more."""

    dags: list[DagFile]
    problems: list[str]
    is_all: bool
    time_ms: int
