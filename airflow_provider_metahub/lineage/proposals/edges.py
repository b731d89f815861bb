"""Which edges a task has.

Each edge of ours names the DAG run that last saw it. That tells it from an edge that a person added, and lets the
newest successful run win in whatever order reports arrive. It is also put into the aspect's older lists of URNs, which
are all that GraphQL shows of a task's inputs and outputs.
"""

from collections.abc import Iterable
from typing import NamedTuple

from airflow_provider_metahub.lineage.proposals.job_aspect import Column, JobAspect, Key, columns_of
from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, is_dataset
from airflow_provider_metahub.lineage.proposals.writes import ACTOR, Json, Writes
from airflow_provider_metahub.model.urns import Urn

_INPUTS, _OUTPUTS, _JOBS = "inputDatasetEdges", "outputDatasetEdges", "inputDatajobEdges"
_ORIGIN, _RUN_ID, _RUN_TIME = "airflowOrigin", "airflowRunId", "airflowRunTime"
# Says that the lists have been taken over, so that whatever else they hold was added by others.
_VERSION = "airflowVersion"


class _Stamp(NamedTuple):
    run_time_ms: int
    time_ms: int


class Edges:
    """Gathers the changes to one task's edges, which `write` sends. `lineage` is what the report knows of the task."""

    def __init__(self, writes: Writes, job_urn: str, lineage: Lineage) -> None:
        self._writes, self._urn, self._lineage = writes, job_urn, lineage
        self._aspect = JobAspect(writes, job_urn)
        self._edges = self._aspect.edges
        self._added_columns: frozenset[Column] = frozenset()
        self._guarded = False
        if self._has_official_lists():
            self._adopt()
        self._seen = {key: _stamp(self._edges[key]) for key in self._of_origin("run")}

    def follow(self, upstream_jobs: Iterable[str]) -> None:
        """Set the tasks that come before this one in its DAG."""
        self._set("dag", {(_JOBS, urn) for urn in upstream_jobs})

    def declare(self) -> bool:
        """Set the inlets and outlets of the DAG file, which stand until the task first succeeds. True if any is new."""
        if self._seen:
            return False
        is_new = not self._edges.keys() >= _keys(self._lineage)
        self._set("declared", _keys(self._lineage))
        return is_new

    def replace(self) -> bool:
        """Set the lineage of a successful task, unless a newer run has set its own."""
        if any(stamp > self._stamp for stamp in self._seen.values()):
            return False
        self._remove((self._seen.keys() | self._of_origin("declared")) - _keys(self._lineage))
        self._aspect.columns.clear()
        self._add_seen()
        return True

    def extend(self) -> bool:
        """Add the lineage of one map index, unless a newer run has set its own."""
        if any(stamp.run_time_ms > self._stamp.run_time_ms for stamp in self._seen.values()):
            return False
        # Columns between this index's datasets that only an earlier run can have written.
        mine, older = _keys(self._lineage), self._older()
        others = self._aspect.columns - self._lineage.columns
        outdated = {one for one in others if mine.issuperset(_ends(one)) and older.intersection(_ends(one))}
        self._aspect.columns -= outdated
        # Another index may be writing the same columns, and then this must not take them away.
        self._guarded = bool(outdated)
        self._add_seen()
        return True

    def settle(self) -> None:
        """Drop what earlier runs of a mapped task saw, now that every index of this run has succeeded."""
        older = self._older()
        self._remove(older | (self._of_origin("declared") if self._seen else set()))
        self._aspect.columns -= {column for column in self._aspect.columns if older.intersection(_ends(column))}

    def write(self) -> None:
        version = {} if self._writes.blind else {_VERSION: "2"}
        for key, edge in self._ours().items():
            self._edges[key] = edge | {"properties": edge["properties"] | version}
            self._aspect.listed.add(key)
        self._aspect.write(self._added_columns, guarded=self._guarded)

    @property
    def _stamp(self) -> _Stamp:
        return _Stamp(self._writes.report.run_time_ms, self._writes.report.time_ms)

    def _has_official_lists(self) -> bool:
        """DataHub's own plugin writes the lists and the columns whole on every run, and marks nothing."""
        ours, writes = self._ours(), self._writes
        versions = [edge["properties"].get(_VERSION) for (field, _), edge in ours.items() if field != _JOBS]
        if any(versions):
            return False
        if "depends_on_past" in writes.value(self._urn, "dataJobInfo").get("customProperties", {}):
            return True
        # The server keeps the name of an aspect's first writer for ever, also through writes of edges with no version.
        began_official = "clientId" in (writes.metadata(self._urn, "dataJobInfo").get("properties") or {})
        if began_official and any(_VERSION not in edge["properties"] for edge in ours.values()):
            return True
        # Of a task in which we see no datasets, the lists may well be a person's.
        return not versions and bool(self._lineage.datasets)

    def _adopt(self) -> None:
        """Count them as ours from a run long ago, so that they stand until the task next succeeds."""
        aspect, flow = self._aspect, Urn.parse(self._urn).parts[0]
        for field, urn in sorted(aspect.listed - self._edges.keys()):
            origin = "dag" if field == _JOBS and Urn.parse(urn).parts[0] == flow else "run"
            self._edges[field, urn] = {"destinationUrn": urn, "properties": {_ORIGIN: origin}}
        listed = {urn for _, urn in aspect.listed}
        for entry in list(aspect.other_columns):
            fields = [*entry.get("upstreams", ()), *entry.get("downstreams", ())]
            is_plain = entry.get("transformOperation", "NONE") == "NONE"
            if is_plain and all(Urn.parse(field).parts[0] in listed for field in fields):
                aspect.other_columns.remove(entry)
                aspect.columns.update(columns_of(entry))

    def _ours(self) -> dict[Key, Json]:
        return {key: edge for key, edge in self._edges.items() if _origin(edge)}

    def _of_origin(self, origin: str) -> set[Key]:
        return {key for key, edge in self._edges.items() if _origin(edge) == origin}

    def _older(self) -> set[Key]:
        return {key for key, stamp in self._seen.items() if stamp.run_time_ms < self._stamp.run_time_ms}

    def _set(self, origin: str, keys: set[Key]) -> None:
        self._remove(self._of_origin(origin) - keys)
        self._add(keys - self._edges.keys(), {_ORIGIN: origin})

    def _add_seen(self) -> None:
        report, keys = self._writes.report, _keys(self._lineage)
        theirs = {key for key, edge in self._edges.items() if _origin(edge) in (None, "dag")}
        self._add(keys - theirs, {_ORIGIN: "run", _RUN_ID: report.run_id, _RUN_TIME: str(report.run_time_ms)})
        self._aspect.listed |= keys
        self._aspect.columns |= self._lineage.columns
        self._added_columns = self._lineage.columns

    def _add(self, keys: set[Key], properties: dict[str, str]) -> None:
        modified = {"time": self._writes.report.time_ms, "actor": ACTOR}
        for key in sorted(keys):
            self._edges[key] = {"destinationUrn": key[1], "lastModified": modified, "properties": properties}

    def _remove(self, keys: set[Key]) -> None:
        self._aspect.listed -= keys
        for key in keys:
            self._edges.pop(key, None)


def _origin(edge: Json) -> str | None:
    properties: dict[str, str] = edge.get("properties") or {}
    return properties.get(_ORIGIN)


def _stamp(edge: Json) -> _Stamp:
    return _Stamp(int(edge["properties"].get(_RUN_TIME, 0)), edge.get("lastModified", {}).get("time", 0))


def _keys(lineage: Lineage) -> set[Key]:
    inputs = {(_INPUTS if is_dataset(urn) else _JOBS, urn) for urn in lineage.inputs}
    return inputs | {(_OUTPUTS, urn) for urn in lineage.outputs}


def _ends(column: Column) -> tuple[Key, Key]:
    upstream, downstream = (Urn.parse(field).parts[0] for field in column)
    return (_INPUTS, upstream), (_OUTPUTS, downstream)
