"""Plain copies of what Airflow knows at one moment. The outbox stores these, so their fields are a stored format.

A dataset is given as a reference: a URN, a URI, a plain asset name or the text of a `Dataset`. Times are epoch
milliseconds.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, json, structs

from airflow_provider_metahub._decoders import decode, refusing
from airflow_provider_metahub.errors import InvalidRecordError


class _Snapshot(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Dag(_Snapshot, frozen=True, kw_only=True):
    dag_id: str
    name: str | None = None
    description: str | None = None
    url: str | None = None
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    properties: dict[str, str] = {}


class Task(_Snapshot, frozen=True, kw_only=True):
    """A task as the DAG file declares it. Its inlets and outlets are only those known before it runs."""

    task_id: str
    name: str | None = None
    description: str | None = None
    url: str | None = None
    owners: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    upstream: tuple[str, ...] = ()
    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    properties: dict[str, str] = {}
    awaited: tuple[tuple[str, str], ...] | None = None
    """The last tasks of the DAG or group that it waits for, each with its DAG. None where that is not known."""
    triggered: tuple[tuple[str, str], ...] | None = None
    """The first tasks of the DAG that it triggers, likewise."""


class Run(_Snapshot, frozen=True, kw_only=True):
    """One attempt of a task instance or, with no task id, of the DAG run. `state` is Airflow's word for it."""

    task_id: str | None = None
    map_index: int = -1
    attempt: int = 1
    state: str = "running"
    started_ms: int | None = None
    ended_ms: int | None = None
    on_worker: bool = False
    url: str | None = None
    error: str | None = None


class Column(_Snapshot, frozen=True):
    upstream: str
    upstream_column: str
    downstream: str
    downstream_column: str


class Check(_Snapshot, frozen=True, kw_only=True):
    """The result of one check. A script's check has no `dataset`, and is of `table` or of all that is read."""

    name: str
    result: str
    dataset: str | None = None
    table: str | None = None
    column: str | None = None
    description: str | None = None
    failures: int | None = None
    time_ms: int | None = None
    dbt_test: str | None = None
    dbt_parent: str | None = None
    """Only of a test between several tables."""
    dbt_invocation: str | None = None


class Change(_Snapshot, frozen=True, kw_only=True):
    """What happened to the rows of a dataset. One with a time of its own holds also if the task then failed."""

    dataset: str
    effect: str | None
    time_ms: int | None = None
    rows: int | None = None


class Found(_Snapshot, frozen=True, kw_only=True):
    """What a script's SQL says, by URN. Most fields are those of `SqlLineage`."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    effects: dict[str, str | None] = {}
    wanted_schemas: tuple[str, ...] = ()
    rows: dict[str, int] = {}
    problems: tuple[str, ...] = ()
    calls: tuple[tuple[str, ...], ...] = ()
    """For each call of a procedure, the jobs that may stand for it, the likeliest first."""


class Script(_Snapshot, frozen=True, kw_only=True):
    """The statements that a task ran on one connection.

    Until `found` is set they are as the task ran them, and must not leave the process. Then they are as they are shown.
    """

    statements: tuple[str, ...]
    platform: str
    conn_id: str | None = None
    database: str | None = None
    schema: str | None = None
    address: str | None = None
    """The URI of the database or the dbt project, for the naming rules, where there is no connection."""
    search_path: tuple[str, ...] = ()
    temporary: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    destination: str | None = None
    """The table that receives the result of a query, where the operator and not the SQL names it."""
    row_counts: tuple[int | None, ...] = ()
    is_own: bool = False
    """It is the operator's own SQL, and so all that the task does."""
    is_fixed: bool = False
    """Every run has these statements, whatever their literals."""
    found: Found | None = None
    redacted: tuple[str, ...] | None = None
    """For finding more with the catalog's schemas, where the statements as they are shown do not serve."""
    parsed: Any = None
    """The `SqlLineage` of the statements as they ran. Never stored, like the fields below."""
    connect: Any = None
    """Opens a DB-API connection like the one that they ran on."""
    copied_to: Any = None
    """A `Script` that selects, on another connection, the columns which receive the result of this one."""


class Observed(_Snapshot, frozen=True, kw_only=True):
    """What one attempt of a task read and wrote."""

    inlets: tuple[str, ...] = ()
    outlets: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()
    scripts: tuple[Script, ...] = ()
    is_cut_off: bool = False
    """The task may have done more, which a limit or a failure hid."""
    definition: str | None = None
    """A digest of the task's code and arguments. Without one, each run counts as a new definition."""
    code: str = ""
    """The same without the values of params."""
    follows_conf: bool = False
    """The run's conf has set something that the task's templates name."""
    fixed: str = ""
    """A digest of more that every run of the task does, such as its dbt models."""
    checks: tuple[Check, ...] = ()
    changes: tuple[Change, ...] = ()
    rows: dict[str, int] = {}
    sources: tuple[str, ...] = ()
    """What told of all this, in words for people."""
    notes: tuple[str, ...] = ()
    """What else it did that the scheduler records, likewise."""
    gaps: tuple[str, ...] = ()
    """Why something may be missing. These hold no value of the task's."""

    def __add__(self, other: "Observed") -> "Observed":
        return Observed(
            inlets=self.inlets + other.inlets,
            outlets=self.outlets + other.outlets,
            columns=self.columns + other.columns,
            scripts=self.scripts + other.scripts,
            is_cut_off=self.is_cut_off or other.is_cut_off,
            definition=self.definition or other.definition,
            code=self.code or other.code,
            follows_conf=self.follows_conf or other.follows_conf,
            fixed=self.fixed + other.fixed,
            checks=self.checks + other.checks,
            changes=self.changes + other.changes,
            rows=self.rows | other.rows,
            sources=tuple(dict.fromkeys(self.sources + other.sources)),
            notes=self.notes + other.notes,
            gaps=tuple(dict.fromkeys(self.gaps + other.gaps)),
        )


class Report(_Snapshot, frozen=True, kw_only=True):
    """One emission: what a task's own process, or Airflow's database, says about a DAG run.

    A report from the DAG's `files` has no run, and is never stored.
    """

    id: str
    time_ms: int
    source: Literal["task", "airflow", "files"]
    dag: Dag
    run_id: str
    run_time_ms: int
    """Orders the runs of a DAG, and stays the same when an old run is cleared."""
    scheduled: bool = False
    tasks: tuple[Task, ...] = ()
    whole_dag: bool = False
    runs: Annotated[tuple[Run, ...], Meta(min_length=1)]
    observed: Observed | None = None

    @property
    def is_task_start(self) -> bool:
        return self.source == "task" and self.runs[0].ended_ms is None

    @property
    def is_task_success(self) -> bool:
        return self.observed is not None and self.runs[0].state == "success"

    @property
    def size(self) -> int:
        """About how many entities it tells of."""
        observed = self.observed or Observed()
        return sum(
            map(len, (self.tasks, self.runs, observed.inlets, observed.outlets, observed.checks, observed.changes))
        )

    @property
    def subject(self) -> str:
        run = self.runs[0]
        index = f"[{run.map_index}]" if run.map_index >= 0 else ""
        name = f"task {self.dag.dag_id}.{run.task_id}{index}" if run.task_id else f"DAG {self.dag.dag_id}"
        return f"The {'start' if run.ended_ms is None else 'end'} of {name} in run {self.run_id}"

    @classmethod
    def decode(cls, text: bytes) -> "Report":
        with refusing("it is damaged", InvalidRecordError):
            return decode(text, cls)

    def encode(self) -> bytes:
        if self.observed is None:
            return json.encode(self)
        unstored = dict.fromkeys(("parsed", "connect", "copied_to"))
        scripts = tuple(structs.replace(script, **unstored) for script in self.observed.scripts if script.found)
        return json.encode(structs.replace(self, observed=structs.replace(self.observed, scripts=scripts)))


# Building the report of a large DAG takes a while, so the scheduler leaves that to a thread.
Pending = Callable[[], Report]
