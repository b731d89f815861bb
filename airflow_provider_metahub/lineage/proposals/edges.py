"""Which edges a task has.

Each edge of ours names the run that last saw it, or the sync that predicted it. That tells it from an edge that a
person added, and lets `History` say whether it still stands. It is also put into the aspect's older lists of URNs,
which are all that GraphQL shows of a task's inputs and outputs.
"""

from collections.abc import Iterable
from functools import reduce

from airflow_provider_metahub.lineage.proposals import column_stamps
from airflow_provider_metahub.lineage.proposals.evidence import UNSTATED, Prediction, code_in
from airflow_provider_metahub.lineage.proposals.history import History, Stamp
from airflow_provider_metahub.lineage.proposals.job_aspect import (
    ASPECT,
    INPUTS,
    JOBS,
    OUTPUTS,
    Column,
    JobAspect,
    Key,
    columns_of,
)
from airflow_provider_metahub.lineage.proposals.task_lineage import DECLARED, Lineage, digest, is_dataset
from airflow_provider_metahub.lineage.proposals.writes import ACTOR, Json, Writes
from airflow_provider_metahub.model.urns import Urn

_ORIGIN, _RUN_ID, _RUN_TIME, _ATTEMPT = "airflowOrigin", "airflowRunId", "airflowRunTime", "airflowAttempt"
# The second is the task's code at a later sync, on an edge that a run of other code saw.
_EVIDENCE, _SYNCED_CODE = "airflowEvidence", "airflowSyncedCode"
_DEFINITION, _OLDER_COLUMNS = "airflowDefinition", "airflowOlderColumns"
# Says that the lists have been taken over, so that whatever else they hold was added by others.
_VERSION = "airflowVersion"
# A task that names another dataset on each run would otherwise gather thousands. Its newest run's are all kept.
MAX_REMEMBERED_EDGES = 200


class Edges:
    """Gathers the changes to one task's edges, which `write` sends. `lineage` is what the report knows of the task."""

    def __init__(self, writes: Writes, job_urn: str, lineage: Lineage, silence_ms: float) -> None:
        self._writes, self._urn, self._lineage, self._silence_ms = writes, job_urn, lineage, silence_ms
        self._aspect = JobAspect(writes, job_urn)
        self._edges = self._aspect.edges
        if self._has_official_lists():
            self._adopt()
        self._seen = {key: _stamp(self._edges[key]) for key in self._of_origin("run")}
        # Another writer's change of the aspect erases the note, and then the edges tell most of it.
        self._noted = History.from_note(writes.note(job_urn, ASPECT))
        self.history = reduce(History.with_run, self._seen.values(), self._noted or History())
        self._has_succeeded = self._noted is not None
        self._may_race = False
        lists = (self._edges[key]["properties"].get(_OLDER_COLUMNS, "") for key in self._seen)
        self._columns = column_stamps.read(self._aspect.columns, self._seen, lists, self.history.newest)

    def follow(self, upstream_jobs: Iterable[str]) -> None:
        """Set the tasks that come before this one in its DAG."""
        self._set("dag", {(JOBS, urn) for urn in upstream_jobs})

    def wait_for(self, jobs: Iterable[str]) -> None:
        """Set the tasks of another DAG or group that this sensor waits for."""
        self._set("sensor", {(JOBS, urn) for urn in jobs})

    def set_trigger(self, job: str, *, is_triggered: bool) -> None:
        """Say whether that task of another DAG triggers the DAG that this one begins."""
        if is_triggered:
            self._add({(JOBS, job)} - self._edges.keys(), {_ORIGIN: "trigger"})
        else:
            self._remove({(JOBS, job)} & self._of_origin("trigger"))

    def declare(self) -> bool:
        """Set the inlets and outlets of the DAG file, which stand until the task first succeeds.

        True if their datasets may not have been created yet.
        """
        if self._seen or self._has_succeeded:
            return False
        is_new = not self._edges.keys() >= _keys(self._lineage)
        self._set("declared", _keys(self._lineage))
        return is_new or self._writes.late

    def predict(self, prediction: Prediction) -> set[str]:
        """Add what the DAG file says, and remove what it rules out. Gives the datasets that are new to the task."""
        keys = _keys(self._lineage)
        if prediction.is_unplaced and _last_names(self._edges.keys() - keys) & _last_names(keys):
            return set()
        lacking = self._of_origin("run", "sync", "declared") - keys
        gone = {key for key in lacking if prediction.rules_out(_evidence(self._edges[key]))}
        self._drop(gone)
        self._columns = {
            column: stamp
            for column, stamp in self._columns.items()
            if column in self._lineage.columns or not self._is_ruled_out(column, prediction)
        }
        new, code = keys - self._edges.keys(), code_in(prediction.definition)
        for key in keys & (new | self._of_origin("sync", "declared")):
            properties = {_ORIGIN: "sync", _DEFINITION: prediction.definition} | self._told(key)
            if key in new or not properties.items() <= self._edges[key]["properties"].items():
                self._add({key}, properties)
        for key in keys & self._seen.keys():
            if code not in codes_of([edge := self._edges[key]]):
                self._edges[key] = edge | {"properties": edge["properties"] | {_SYNCED_CODE: code}}
        added = dict.fromkeys(self._lineage.columns, Stamp(*self.history.newest.place))
        self._columns = column_stamps.within_limits(added | self._columns)
        return {urn for _, urn in new if is_dataset(urn)}

    def add_run(self, stamp: Stamp, *, may_race: bool) -> None:
        """Add the lineage of a success. With `may_race`, other indexes of a mapped task are doing the same."""
        is_same_definition = stamp.definition in ("", self.history.newest.definition) or self.history == History()
        self._may_race = may_race and is_same_definition
        self.history, self._has_succeeded = self.history.with_run(stamp), True
        keys = _keys(self._lineage)
        self._remove(self._of_origin("declared") - keys)
        self._drop({key for key in self._of_origin("sync") - keys if self._is_overtaken(self._edges[key], stamp)})
        theirs = self._edges.keys() - self._of_origin("run", "declared", "sync")
        newer = {key for key in keys - theirs if key not in self._seen or self._seen[key] < stamp}
        run = {_RUN_ID: self._writes.report.run_id, _RUN_TIME: str(stamp.run_time_ms), _ATTEMPT: str(stamp.attempt)}
        for key in sorted(newer):
            self._add({key}, {_ORIGIN: "run", **run, _DEFINITION: stamp.definition} | self._told(key))
        self._seen |= dict.fromkeys(newer, stamp)
        self._aspect.listed |= keys
        for column in self._lineage.columns:
            self._columns[column] = max(Stamp(*stamp.place), self._columns.get(column, Stamp()))

    def write(self) -> None:
        if self._has_succeeded:
            self._forget()
        self._aspect.columns = set(self._columns)
        lists = column_stamps.lists_of(self._columns, self._seen)
        version = {} if self._writes.blind else {_VERSION: "2"}
        for key, edge in self._ours().items():
            properties = edge["properties"] | version | {_OLDER_COLUMNS: lists.get(key)}
            self._edges[key] = edge | {
                "properties": {name: text for name, text in properties.items() if text is not None}
            }
            self._aspect.listed.add(key)
        note = self.history.note if self._has_succeeded else ""
        is_news = self._has_succeeded and self.history != self._noted
        self._aspect.write(note, is_news=is_news, may_race=self._may_race)

    def _forget(self) -> None:
        gone = {key for key, stamp in self._seen.items() if not self.history.counts(stamp, self._silence_ms)}
        # Indexes that each removed an edge would have to take turns, so that is left to the end of the DAG run.
        if not self._may_race:
            by_age = sorted(self._seen.keys() - gone, key=lambda key: (self._seen[key].place, key), reverse=True)
            places = {key: self._seen[key].place for key in by_age}
            gone |= {key for key in by_age[MAX_REMEMBERED_EDGES:] if places[key] < places[by_age[0]]}
        self._drop(gone)
        predicted = self._of_origin("sync")
        self._columns = column_stamps.within_limits(
            {
                column: stamp
                for column, stamp in self._columns.items()
                if self.history.counts(stamp, self._silence_ms) or predicted.intersection(column_stamps.ends(column))
            }
        )

    def _told(self, key: Key) -> dict[str, str]:
        return {_EVIDENCE: kind} if (kind := self._lineage.evidence.get(key[1])) else {}

    def _is_overtaken(self, predicted: Json, stamp: Stamp) -> bool:
        """A later run of the very definition that was synced may only have skipped the table."""
        age_ms = self._writes.report.time_ms - predicted.get("lastModified", {}).get("time", 0)
        is_same = predicted["properties"].get(_DEFINITION) == stamp.definition
        return bool(stamp.definition and age_ms > (self._silence_ms if is_same else 0))

    def _is_ruled_out(self, column: Column, prediction: Prediction) -> bool:
        output = self._edges.get(column_stamps.ends(column)[1])
        return bool(output and _evidence(output) and prediction.rules_out_column(*column))

    def _has_official_lists(self) -> bool:
        """DataHub's own plugin writes the lists and the columns whole on every run, and marks nothing."""
        ours, writes = self._ours(), self._writes
        versions = [edge["properties"].get(_VERSION) for (field, _), edge in ours.items() if field != JOBS]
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
            origin = "dag" if field == JOBS and Urn.parse(urn).parts[0] == flow else "run"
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

    def _of_origin(self, *origins: str) -> set[Key]:
        return {key for key, edge in self._edges.items() if _origin(edge) in origins}

    def _set(self, origin: str, keys: set[Key]) -> None:
        self._remove(self._of_origin(origin) - keys)
        self._add(keys - self._edges.keys(), {_ORIGIN: origin})

    def _add(self, keys: set[Key], properties: dict[str, str]) -> None:
        modified = {"time": self._writes.report.time_ms, "actor": ACTOR}
        for key in sorted(keys):
            self._edges[key] = {"destinationUrn": key[1], "lastModified": modified, "properties": properties}

    def _drop(self, keys: set[Key]) -> None:
        """With their columns."""
        self._remove(keys)
        for column in [one for one in self._columns if keys.intersection(column_stamps.ends(one))] if keys else ():
            del self._columns[column]

    def _remove(self, keys: set[Key]) -> None:
        self._aspect.listed -= keys
        for key in keys:
            self._edges.pop(key, None)
            self._seen.pop(key, None)


def codes_of(edges: Iterable[Json]) -> set[str]:
    """The digests of the task's code that its edges were recorded with, as far as they tell."""
    properties = [edge.get("properties") or {} for edge in edges]
    return {code for one in properties for code in (code_in(one.get(_DEFINITION, "")), one.get(_SYNCED_CODE)) if code}


def _evidence(edge: Json) -> str | None:
    properties: dict[str, str] = edge.get("properties") or {}
    if _origin(edge) == "declared":
        return DECLARED
    return properties.get(_EVIDENCE) if _DEFINITION in properties else UNSTATED


def _last_names(keys: Iterable[Key]) -> set[str]:
    return {Urn.parse(urn).parts[1].rpartition(".")[2] for field, urn in keys if field != JOBS}


def _origin(edge: Json) -> str | None:
    properties: dict[str, str] = edge.get("properties") or {}
    return properties.get(_ORIGIN)


def _stamp(edge: Json) -> Stamp:
    """An edge that names no definition is taken to be from a run that had one of its own."""
    properties = edge["properties"]
    definition = properties.get(_DEFINITION, digest(properties.get(_RUN_ID)))
    return Stamp(int(properties.get(_RUN_TIME, 0)), int(properties.get(_ATTEMPT, 0)), definition)


def _keys(lineage: Lineage) -> set[Key]:
    inputs = {(INPUTS if is_dataset(urn) else JOBS, urn) for urn in lineage.inputs}
    return inputs | {(OUTPUTS, urn) for urn in lineage.outputs}
