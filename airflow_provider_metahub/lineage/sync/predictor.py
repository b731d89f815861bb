"""The lineage of every task of the DAG files.

The columns of a table are taken from the first of these that has them: a task upstream that creates the table, the
database, the catalog, and any other task that creates it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from airflow_provider_metahub.lineage.proposals import job_aspect
from airflow_provider_metahub.lineage.proposals.evidence import Prediction
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, schemas_in
from airflow_provider_metahub.lineage.proposals.writes import Json
from airflow_provider_metahub.lineage.script_reading import lacks_columns
from airflow_provider_metahub.lineage.sync.parsed_tasks import ParsedScript, ParsedTask, Tools
from airflow_provider_metahub.lineage.sync.stated import DagFile, Progress
from airflow_provider_metahub.sql.lineage import questions_of
from airflow_provider_metahub.transport import MetahubClient

T = TypeVar("T")
# So many are parsed, or written, together. They share their requests, and bound the memory that syntax trees take.
_TASKS_AT_ONCE = 1_000
# How many DAGs in a row can hand columns on to one that is read before them.
_MAX_PASSES = 10

# The columns of tables, by URN. None stands for columns that a task has changed in a way that cannot be told.
_Made = dict[str, tuple[str, ...] | None]
Predictions = dict[str, dict[str, Prediction]]


def in_chunks(items: Iterable[T], tasks_in: Callable[[T], int]) -> Iterator[list[T]]:
    chunk, size = list[T](), 0
    for item in items:
        chunk.append(item)
        if (size := size + tasks_in(item)) >= _TASKS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


class Predictor:
    def __init__(self, tools: Tools, client: MetahubClient) -> None:
        self._tools, self._client = tools, client
        self._catalog: dict[str, Mapping[str, str] | None] = {}
        self._procedures: dict[str, Json] = {}
        self._elsewhere: _Made = {}
        self._missing: dict[str, set[str]] = {}

    def predict(self, files: Sequence[DagFile], progress: Progress) -> Predictions:
        """By DAG id and task id."""
        predictions: Predictions = {}
        for _ in range(_MAX_PASSES):
            done = 0
            for chunk in in_chunks(files, lambda file: len(file.tasks)):
                progress("reading SQL", done, len(files))
                predictions |= self._predict_chunk(chunk)
                done += len(chunk)
            known, self._elsewhere = self._elsewhere, _created_by(predictions)
            news = {urn for urn, columns in self._elsewhere.items() if columns and not known.get(urn)}
            files = [file for file in files if self._missing[file.report.dag.dag_id]]
            if not any(news & self._missing[file.report.dag.dag_id] for file in files):
                break
        return predictions

    def _predict_chunk(self, files: list[DagFile]) -> Predictions:
        parsed = [{name: ParsedTask(stated, self._tools) for name, stated in file.tasks.items()} for file in files]
        self._look_up([script for tasks in parsed for task in tasks.values() for script in task.scripts])
        return {
            file.report.dag.dag_id: self._predict_dag(file, tasks) for file, tasks in zip(files, parsed, strict=True)
        }

    def _look_up(self, scripts: list[ParsedScript]) -> None:
        tables = {urn for one in scripts for urn in one.parsed.wanted_schemas} - self._catalog.keys()
        jobs = {urn for one in scripts for candidates in one.calls for urn in candidates} - self._procedures.keys()
        wanted = dict.fromkeys(sorted(tables), ("schemaMetadata",)) | dict.fromkeys(
            jobs, ("dataJobInfo", job_aspect.ASPECT)
        )
        stored = {place: one.value for place, one in self._client.get_versioned(wanted).items()}
        self._catalog |= dict.fromkeys(tables) | dict(schemas_in(tables, lambda *place: stored.get(place, {})))
        self._procedures |= {
            job: stored.get((job, job_aspect.ASPECT), {}) for job in jobs if (job, "dataJobInfo") in stored
        }
        for one in scripts:
            if lacks_columns(one.parsed):
                one.database.want(questions_of(one.parsed).places)

    def _predict_dag(self, file: DagFile, tasks: dict[str, ParsedTask]) -> dict[str, Prediction]:
        upstream = {task.task_id: task.upstream for task in file.report.tasks}
        predictions, made = {}, dict[str, _Made]()
        for name, task in tasks.items():
            before = _agreed(made[one] for one in upstream[name])
            prediction = predictions[name] = task.predict(partial(self._describe, before), self._procedures)
            own = {
                urn: None if shape.is_altered else shape.created
                for urn, shape in prediction.shapes.items()
                if shape.is_altered or (shape.created and not shape.may_exist)
            }
            made[name] = before | own if own else before
        self._missing[file.report.dag.dag_id] = {urn for task in tasks.values() for urn in task.missing_schemas}
        return predictions

    def _describe(self, before: _Made, script: ParsedScript) -> Schemas:
        wanted, schemas = script.parsed.wanted_schemas, {}
        live = script.database.columns(wanted if lacks_columns(script.parsed) else ())
        for urn in wanted:
            existing = None if urn in before else live.get(urn) or self._catalog.get(urn)
            if columns := existing or dict.fromkeys(before.get(urn, self._elsewhere.get(urn)) or (), ""):
                schemas[urn] = columns
        return schemas


def _agreed(accounts: Iterable[_Made]) -> _Made:
    first, *others = [*accounts] or [{}]
    merged = dict(first) if others else first
    for urn, columns in (pair for other in others for pair in other.items()):
        merged[urn] = columns if merged.get(urn, columns) == columns else None
    return merged


def _created_by(predictions: Predictions) -> _Made:
    shapes = (pair for tasks in predictions.values() for one in tasks.values() for pair in one.shapes.items())
    return _agreed({urn: shape.created} for urn, shape in shapes if shape.created or shape.is_altered)
