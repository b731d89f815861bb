"""What depends on a task, a table or a column that goes away.

The catalog's graph says who reads a table. Of a reader that the DAG files have, the files say whether it still will.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from airflow_provider_metahub.lineage.proposals.evidence import Prediction
from airflow_provider_metahub.lineage.proposals.job_aspect import ASPECT, Column, columns_of
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.proposals.writes import Json
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.parsed_tasks import PARSE_SECONDS
from airflow_provider_metahub.lineage.sync.removals import column_of
from airflow_provider_metahub.lineage.sync.task_changes import TaskChange, TaskEdges
from airflow_provider_metahub.model.operations import COLUMNS
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sql.analysis.mentions import mentions
from airflow_provider_metahub.sql.lineage import statements_of
from airflow_provider_metahub.sql.steps import Statement
from airflow_provider_metahub.transport import MetahubClient

# Where each kind of reader says which columns it uses.
_USES = {"dataJob": ASPECT, "dataset": "upstreamLineage", "chart": "inputFields", "dashboard": "inputFields"}
# A run and a check come and go with what they are of.
_PASSED_OVER = ("dataProcessInstance", "assertion", "query")


@dataclass
class Impact:
    """`dependents` says of each URN whether it is sure to use what goes, or only reads the table of it.

    `updated` are the tasks that used it, and that the change edits or removes.
    """

    dependents: dict[str, bool] = field(default_factory=dict)
    updated: set[str] = field(default_factory=set)

    def add(self, urn: str, *, is_sure: bool) -> None:
        self.dependents[urn] = is_sure or self.dependents.get(urn, False)


class ImpactSearch:
    """`changes` has every task of the files, and those that are gone from them."""

    def __init__(
        self, changes: Mapping[str, TaskChange], client: MetahubClient, reader: ScriptReader, settings: Settings
    ) -> None:
        self._changes, self._client, self._reader, self._settings = changes, client, reader, settings
        self._readers_in_files: dict[str, list[str]] = defaultdict(list)
        for one in changes.values():
            for urn in {urn for edges in (one.before, one.after) if edges for urn in (*edges.inputs, *edges.jobs)}:
                self._readers_in_files[urn].append(one.urn)
        self._readers, self._downstream = cache(self._find_readers), cache(self._find_downstream)
        self._statements = cache(self._parse)

    def of(self, urn: str) -> Impact:
        impact, kind = Impact(), Urn.parse(urn).entity_type
        if kind == "schemaField":
            self._follow_column(urn, impact)
            impact.dependents.pop(column_of(urn)[0], None)
        else:
            for reader in self._readers(urn):
                change, still_needs = self._changes.get(reader), self._reads if kind == "dataset" else self._waits
                if change is None or still_needs(change, urn):
                    self._add_all(reader, impact, is_sure=True)
                elif change.before and (kind == "dataset" or _flow_of(reader) != _flow_of(urn)):
                    impact.updated.add(reader)
        impact.dependents.pop(urn, None)
        impact.updated -= impact.dependents.keys()
        return impact

    def _follow_column(self, start: str, impact: Impact) -> None:
        fields, seen = [start], {column_of(start)}
        for table, column in map(column_of, fields):
            for reader, uses in self._readers(table).items():
                for fed in self._fed_by(reader, uses, table, column, impact):
                    impact.add(fed, is_sure=True)
                    impact.add(column_of(fed)[0], is_sure=True)
                    if column_of(fed) not in seen:
                        seen.add(column_of(fed))
                        fields.append(fed)

    def _fed_by(self, reader: str, uses: frozenset[Column], table: str, column: str, impact: Impact) -> list[str]:
        """Adds the reader if it needs the column, and gives the columns that it fills from it."""
        of_table = [
            (column_of(upstream)[1], downstream) for upstream, downstream in uses if column_of(upstream)[0] == table
        ]
        fed = sorted(downstream for name, downstream in of_table if column in (name, name.partition(".")[0]))
        is_sure: bool | None = True if fed else None if of_table else False
        if change := self._changes.get(reader):
            is_sure, had_use = self._needs(change, table, column, is_sure), is_sure is not None
            if is_sure is None and had_use and change.is_edited and change.before:
                impact.updated.add(reader)
            predicted = change.prediction.lineage.columns if change.prediction and change.is_edited else ()
            fed = sorted(to for source, to in predicted if column_of(source) == (table, column)) or fed
        if is_sure is not None and any(fed):
            impact.add(reader, is_sure=is_sure)
            return fed
        if is_sure is not None:
            self._add_all(reader, impact, is_sure=is_sure)
        return []

    def _needs(self, change: TaskChange, table: str, column: str, as_stored: bool | None) -> bool | None:
        """True if the task of the files uses the column, False if it may, and None if it does not."""
        prediction = change.prediction
        if not (change.after and prediction):
            return None if change.after is None else as_stored
        if table in prediction.lineage.inputs and prediction.scripts:
            sources = {column_of(upstream) for upstream, _ in prediction.lineage.columns}
            if (table, column) in sources or self._mentions(change.urn, prediction, table, column):
                return True
        if not prediction.knows_tables:
            return None if change.has_same_code is False else as_stored
        if table not in prediction.lineage.inputs:
            return None
        # Under `*` it still takes whatever columns the table has.
        has_star = any("*" in text for script in prediction.scripts for text in script.statements)
        is_open = not prediction.knows_columns or (as_stored and not change.is_edited)
        return bool(as_stored) if has_star and is_open else None

    def _mentions(self, job: str, prediction: Prediction, table: str, column: str) -> bool:
        # A bare name that is known to be another table's column is not this one.
        sources = map(column_of, (upstream for upstream, _ in prediction.lineage.columns))
        is_others = any(name == column and source != table for source, name in sources)
        last_name = Urn.parse(table).parts[1].rpartition(".")[2]
        return mentions(self._statements(job), last_name, column, counts_bare=not is_others)

    def _reads(self, change: TaskChange, table: str) -> bool:
        if change.after is None or table not in change.after.inputs:
            return False
        return change.has_same_code is not False or bool(
            change.prediction and table in change.prediction.lineage.inputs
        )

    def _waits(self, change: TaskChange, job: str) -> bool:
        """Whether a task of another DAG still needs one that is gone."""
        if change.task is None or _flow_of(change.urn) == _flow_of(job):
            return False
        if change.task.awaited != ():
            awaited = change.task.awaited
            return awaited is None or job in {self._settings.job_urn(*one) for one in awaited}
        triggered = (one for other in self._changes.values() if other.task for one in other.task.triggered or ())
        return not change.is_edited and change.urn not in {self._settings.job_urn(*one) for one in triggered}

    def _add_all(self, urn: str, impact: Impact, *, is_sure: bool) -> None:
        for one in (urn, *self._downstream(urn)):
            if one not in self._changes or self._changes[one].after is not None:
                impact.add(one, is_sure=is_sure)

    def _find_downstream(self, urn: str) -> list[str]:
        return list(_lasting(one.urn for one in self._client.downstream(urn)))

    def _find_readers(self, urn: str) -> dict[str, frozenset[Column]]:
        """Each with its column edges. Those of a chart or a dashboard lead to nothing."""
        own = {job: self._changes[job].before or TaskEdges() for job in self._readers_in_files.get(urn, ())}
        # Ingestion may have recorded what such a task does as an edge between its tables too.
        covered = {table for edges in own.values() for table in edges.outputs}
        if urn in self._changes:
            covered |= (self._changes[urn].before or TaskEdges()).outputs
        found = _lasting(one.urn for one in self._client.downstream(urn, depth=1))
        others = sorted(set(found) - self._changes.keys() - covered)
        wanted = {one: [aspect] for one in others if (aspect := _USES.get(Urn.parse(one).entity_type))}
        stored = {one: _uses_in(aspect.value) for (one, _), aspect in self._client.get_versioned(wanted).items()}
        return {job: edges.columns for job, edges in own.items()} | {
            one: stored.get(one, frozenset()) for one in others
        }

    def _parse(self, job: str) -> list[Statement]:
        prediction = self._changes[job].prediction
        parsed = (
            self._reader.parse(one, one.statements, PARSE_SECONDS) for one in (prediction.scripts if prediction else ())
        )
        return [statement for one in parsed for statement in statements_of(one)]


def _uses_in(aspect: Json) -> frozenset[Column]:
    shown = ((one["schemaFieldUrn"], "") for one in aspect.get("fields", ()) if one.get("schemaFieldUrn"))
    edges = (column for entry in aspect.get(COLUMNS, ()) for column in columns_of(entry))
    return frozenset(one for one in (*shown, *edges) if one[0].startswith("urn:li:schemaField:"))


def _lasting(urns: Iterable[str]) -> Iterator[str]:
    return (urn for urn in urns if Urn.parse(urn).entity_type not in _PASSED_OVER)


def _flow_of(job: str) -> str:
    return Urn.parse(job).parts[0]
