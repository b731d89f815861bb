"""The edges of one task, as a patch of `dataJobInputOutput`.

Each edge of ours names the DAG run that last saw it. That tells it from an edge that a person added, and lets the
newest successful run win in whatever order reports arrive.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, is_dataset
from airflow_provider_metahub.lineage.proposals.writes import ACTOR, Json, Writes, add, remove
from airflow_provider_metahub.model.urns import Urn

ASPECT = "dataJobInputOutput"
_INPUTS, _OUTPUTS, _JOBS = "inputDatasetEdges", "outputDatasetEdges", "inputDatajobEdges"
_COLUMNS = "fineGrainedLineages"
_OUR_TRANSFORM = "AIRFLOW_TASK"
_ORIGIN, _RUN_ID, _RUN_TIME = "airflowOrigin", "airflowRunId", "airflowRunTime"

Key = tuple[str, str]


class _Stamp(NamedTuple):
    run_time_ms: int
    time_ms: int


class Edges:
    """Gathers the changes to one task's edges; `write` sends them as one patch."""

    def __init__(self, writes: Writes, job_urn: str) -> None:
        self._writes = writes
        self._urn = job_urn
        self._operations: list[Json] = []
        value = writes.value(job_urn, ASPECT)
        self._stored: dict[Key, Json] = {
            (field, edge["destinationUrn"]): edge
            for field in (_INPUTS, _OUTPUTS, _JOBS)
            for edge in value.get(field, ())
        }
        self._columns = set(_our_columns(value))
        self._seen = {key: _stamp(self._stored[key]) for key in self._of_origin("run")}

    def follow(self, upstream_jobs: Iterable[str]) -> None:
        """Set the tasks that come before this one in its DAG."""
        self._set("dag", {(_JOBS, urn) for urn in upstream_jobs})

    def declare(self, lineage: Lineage) -> bool:
        """Set the inlets and outlets of the DAG file, which stand until the task first succeeds. True if any is new."""
        if self._seen:
            return False
        self._set("declared", _keys(lineage))
        return not self._stored.keys() >= _keys(lineage)

    def replace(self, lineage: Lineage) -> bool:
        """Set the lineage of a successful task, unless a newer run has set its own."""
        if any(stamp > self._stamp for stamp in self._seen.values()):
            return False
        self._remove((self._seen.keys() | self._of_origin("declared")) - _keys(lineage))
        self._operations += _removals(self._columns - lineage.columns)
        self._add_seen(lineage)
        return True

    def extend(self, lineage: Lineage) -> bool:
        """Add the lineage of one map index, unless a newer run has set its own."""
        if any(stamp.run_time_ms > self._stamp.run_time_ms for stamp in self._seen.values()):
            return False
        if outdated := _removals(self._outdated_columns(lineage)):
            # Another index may be writing the same columns, and then this must not take them away.
            self._writes.patch(self._urn, ASPECT, outdated, guarded=True)
        self._add_seen(lineage)
        return True

    def settle(self) -> None:
        """Drop what earlier runs of a mapped task saw, now that every index of this run has succeeded."""
        older = {key for key, stamp in self._seen.items() if stamp.run_time_ms < self._stamp.run_time_ms}
        self._remove(older | (self._of_origin("declared") if self._seen else set()))
        self._operations += _removals(column for column in self._columns if older.intersection(_ends(column)))

    def write(self) -> None:
        self._writes.patch(self._urn, ASPECT, self._operations)

    @property
    def _stamp(self) -> _Stamp:
        return _Stamp(self._writes.report.run_time_ms, self._writes.report.time_ms)

    def _of_origin(self, origin: str) -> set[Key]:
        return {key for key, edge in self._stored.items() if _origin(edge) == origin}

    def _outdated_columns(self, lineage: Lineage) -> Iterator[tuple[str, str]]:
        """Columns between this index's datasets that only an earlier run can have written."""
        mine = _keys(lineage)
        older = {key for key, stamp in self._seen.items() if stamp.run_time_ms < self._stamp.run_time_ms}
        for column in self._columns - lineage.columns:
            if mine.issuperset(ends := _ends(column)) and older.intersection(ends):
                yield column

    def _set(self, origin: str, keys: set[Key]) -> None:
        self._remove(self._of_origin(origin) - keys)
        self._add(keys - self._stored.keys(), {_ORIGIN: origin})

    def _add_seen(self, lineage: Lineage) -> None:
        report = self._writes.report
        theirs = {key for key, edge in self._stored.items() if _origin(edge) in (None, "dag")}
        self._add(_keys(lineage) - theirs, {_ORIGIN: "run", _RUN_ID: report.run_id, _RUN_TIME: str(report.run_time_ms)})
        # Stored columns are added again, since a concurrent patch may have removed them since they were read.
        self._operations += [add(*_path(column), value={"confidenceScore": 1.0}) for column in sorted(lineage.columns)]

    def _add(self, keys: set[Key], properties: dict[str, str]) -> None:
        modified = {"time": self._writes.report.time_ms, "actor": ACTOR}
        for field, urn in sorted(keys):
            edge = {"destinationUrn": urn, "lastModified": modified, "properties": properties}
            self._operations.append(add(field, urn, value=edge))

    def _remove(self, keys: set[Key]) -> None:
        self._operations += [remove(*key) for key in sorted(keys)]


def _origin(edge: Json) -> str | None:
    properties: dict[str, str] = edge.get("properties") or {}
    return properties.get(_ORIGIN)


def _stamp(edge: Json) -> _Stamp:
    return _Stamp(int(edge["properties"].get(_RUN_TIME, 0)), edge.get("lastModified", {}).get("time", 0))


def _keys(lineage: Lineage) -> set[Key]:
    inputs = {(_INPUTS if is_dataset(urn) else _JOBS, urn) for urn in lineage.inputs}
    return inputs | {(_OUTPUTS, urn) for urn in lineage.outputs}


def _our_columns(value: Json) -> Iterator[tuple[str, str]]:
    for entry in value.get(_COLUMNS, ()):
        if entry.get("transformOperation") == _OUR_TRANSFORM:
            yield from ((up, down) for up in entry.get("upstreams", ()) for down in entry.get("downstreams", ()))


def _ends(column: tuple[str, str]) -> tuple[Key, Key]:
    upstream, downstream = (Urn.parse(field).parts[0] for field in column)
    return (_INPUTS, upstream), (_OUTPUTS, downstream)


def _path(column: tuple[str, str]) -> tuple[str, ...]:
    upstream, downstream = column
    return _COLUMNS, _OUR_TRANSFORM, downstream, "NONE", upstream


def _removals(columns: Iterable[tuple[str, str]]) -> list[Json]:
    return [remove(*_path(column)) for column in sorted(columns)]
