"""The tasks, tables and columns that a change of the DAG files adds and takes away."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple
from urllib.parse import unquote

from airflow_provider_metahub.lineage.proposals.job_aspect import ASPECT
from airflow_provider_metahub.lineage.proposals.script_lineage import schemas_in
from airflow_provider_metahub.lineage.sync.task_changes import TaskChange, TaskEdges
from airflow_provider_metahub.model.urns import Urn, make_schema_field_urn
from airflow_provider_metahub.sql.analysis.shapes import Shape
from airflow_provider_metahub.transport import MetahubClient

_NONE = TaskEdges()
# A field path of version 2 has the type of each part before its name.
_TYPES = re.compile(r"\[\w+=[^]]*\]\.")


class Item(NamedTuple):
    """A task, a table or a column, with the tasks that begin or cease to write it."""

    change: Literal["added", "removed"]
    urn: str
    by: tuple[str, ...] = ()


def column_of(field: str) -> tuple[str, str]:
    """The table and the column's name, in lower case as SQL compares it."""
    table, path = Urn.parse(field).parts
    return table, _TYPES.sub("", unquote(path)).lower()


def items_of(changes: Mapping[str, TaskChange], client: MetahubClient) -> Iterator[Item]:
    yield from (Item("added", urn) for urn, one in changes.items() if one.before is None)
    yield from (Item("removed", urn) for urn, one in changes.items() if one.after is None)
    writers: dict[str, list[TaskChange]] = defaultdict(list)
    for one in changes.values():
        dropped = one.prediction.dropped if one.prediction and one.is_edited else frozenset()
        for table in (one.before or _NONE).outputs | (one.after or _NONE).outputs | dropped:
            writers[table].append(one)
    touched = {table: own for table, own in sorted(writers.items()) if any(map(_is_changed, own))}
    stored = client.get_versioned(dict.fromkeys(touched, ("schemaMetadata",)))
    schemas = schemas_in([urn for urn, _ in stored], lambda *place: stored[place].value)
    for table, own in touched.items():
        yield from _Table(table, own, schemas.get(table, ()), changes, client).items()


class _Table:
    """`writers` are the tasks of the files that write it, or did."""

    def __init__(
        self,
        urn: str,
        writers: list[TaskChange],
        schema: Iterable[str],
        changes: Mapping[str, TaskChange],
        client: MetahubClient,
    ) -> None:
        self._urn, self._writers, self._changes, self._client = urn, writers, changes, client
        self._schema = {column_of(field := make_schema_field_urn(urn, path))[1]: field for path in schema}
        self._by = tuple(sorted(one.urn for one in writers if _is_changed(one)))
        self._remaining = [one for one in writers if urn in (one.after or _NONE).outputs]

    def items(self) -> Iterator[Item]:
        was_written = any(self._urn in (one.before or _NONE).outputs for one in self._writers)
        if not self._remaining:
            is_dropped = any(one.prediction and self._urn in one.prediction.dropped for one in self._writers)
            if is_dropped or not self._other_writers():
                yield Item("removed", self._urn, self._by)
            return
        if not was_written:
            yield Item("added", self._urn, self._by)
        before = self._filled(one.before for one in self._writers)
        after = self._filled(one.after for one in self._writers)
        shapes = [shape for one in self._remaining if one.is_edited and (shape := self._shape(one))]
        created = {name.lower(): name for one in shapes if not one.may_exist for name in one.created or ()}
        if was_written:
            new = {name: make_schema_field_urn(self._urn, own) for name, own in created.items() if self._schema}
            new = {name: field for name, field in new.items() if name not in self._schema} | after
            yield from (Item("added", new[name], self._by) for name in sorted(new.keys() - before.keys()))
        known = self._schema | before
        gone = {name for one in shapes for name in one.dropped}
        gone |= {name for name in known if created and name.partition(".")[0] not in created}
        altered = [shape for one in self._remaining if (shape := self._shape(one)) and shape.is_altered]
        gone -= {name for one in altered for name in one.filled or ()}
        unfilled = {
            name
            for name in before.keys() - after.keys()
            if not any(self._may_fill(one, name) for one in self._remaining)
        }
        if unfilled - gone:
            gone |= unfilled - self._filled(self._other_writers()).keys()
        for name in sorted(gone):
            yield Item("removed", known.get(name) or make_schema_field_urn(self._urn, name), self._by)

    def _shape(self, writer: TaskChange) -> Shape | None:
        return writer.prediction.shapes.get(self._urn) if writer.prediction else None

    def _may_fill(self, writer: TaskChange, column: str) -> bool:
        """With a constant, say, which gives no edge."""
        if (shape := self._shape(writer)) and shape.filled is not None:
            return column.partition(".")[0] in shape.filled
        return _is_changed(writer)

    def _filled(self, writers: Iterable[TaskEdges | None]) -> dict[str, str]:
        """The fields that edges lead to, by name."""
        fields = {downstream for edges in writers for _, downstream in (edges or _NONE).columns}
        return {column_of(field)[1]: field for field in sorted(fields) if column_of(field)[0] == self._urn}

    def _other_writers(self) -> list[TaskEdges]:
        """The jobs outside the files."""
        found = (one.urn for one in self._client.upstream(self._urn, depth=1))
        jobs = [urn for urn in found if urn.startswith("urn:li:dataJob:") and urn not in self._changes]
        stored = self._client.get_versioned(dict.fromkeys(jobs, (ASPECT,)))
        return [edges for one in stored.values() if self._urn in (edges := TaskEdges.of(one.value)).outputs]


def _is_changed(task: TaskChange) -> bool:
    return task.is_edited or task.before != task.after
