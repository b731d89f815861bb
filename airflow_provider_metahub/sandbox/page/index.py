"""The catalog as the page looks things up in it. It is read lazily, and thrown away at the next write."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.urns import Urn, key_of
from airflow_provider_metahub.sandbox.relationships import LINEAGE_ASPECTS, column_edges, entity_edges
from airflow_provider_metahub.sandbox.search import Document
from airflow_provider_metahub.sandbox.store import Json, Store, entity_type_of

LISTED_TYPES = ("dataset", "dataFlow", "dataJob", "dashboard", "chart")
_RUN_ASPECTS = ("dataProcessInstanceInput", "dataProcessInstanceOutput")

T = TypeVar("T")


class Column(NamedTuple):
    urn: str
    name: str


class Links(Generic[T]):
    """Edges in the direction in which data flows."""

    def __init__(self) -> None:
        self.upstream: dict[T, set[T]] = defaultdict(set)
        self.downstream: dict[T, set[T]] = defaultdict(set)

    def add(self, source: T, target: T) -> None:
        self.upstream[target].add(source)
        self.downstream[source].add(target)


class Index:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.version = store.log_end()
        self._documents: dict[str, Document] = {}

    def document(self, urn: str) -> Document:
        if urn not in self._documents:
            self._documents[urn] = Document(self.store, urn)
        return self._documents[urn]

    def card(self, urn: str) -> Json:
        """What names an entity wherever it is mentioned."""
        if not is_known(urn):
            return {"urn": urn, "type": "", "name": urn, "platform": "", "scope": ""}
        document, key = self.document(urn), key_of(urn)
        platform = unquote((document.platform or "").rpartition(":")[2])
        scope = key_of(key["flow"])["flowId"] if is_known(key.get("flow", "")) else key.get("origin", "")
        return {"urn": urn, "type": document.entity_type, "name": document.name, "platform": platform, "scope": scope}

    @cached_property
    def removed(self) -> set[str]:
        return {urn for urn, status in self.store.values("status").items() if status.get("removed")}

    @cached_property
    def listed(self) -> list[str]:
        """The entities that search finds, with those that only an edge names."""
        stored = {urn for kind in LISTED_TYPES for urn in self.store.urns(kind)} - self.removed
        urns = stored.union(self.links.upstream, self.links.downstream)
        urns = {urn for urn in urns if entity_type_of(urn) in LISTED_TYPES and is_known(urn)}
        return sorted(urns, key=lambda urn: (LISTED_TYPES.index(entity_type_of(urn)), urn))

    @cached_property
    def column_names(self) -> dict[str, list[str]]:
        """Each dataset's columns: those of its schema, then any others that have lineage."""
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for urn, schema in self.store.values("schemaMetadata").items():
            names[urn] = dict.fromkeys(plain_path(field["fieldPath"]) for field in schema["fields"])
        for urn, name in sorted({*self.column_links.upstream, *self.column_links.downstream}):
            names[urn][name] = None
        return {urn: list(columns) for urn, columns in names.items()}

    @cached_property
    def links(self) -> Links[str]:
        links = Links[str]()
        for urn, name, value in self._lineage():
            for _, relationship, other in entity_edges(urn, name, value):
                if other not in self.removed:
                    links.add(*((urn, other) if relationship == "Produces" else (other, urn)))
        return links

    @cached_property
    def column_links(self) -> Links[Column]:
        links = Links[Column]()
        for _, _, value in self._lineage():
            for edge in column_edges(value):
                source, target = _column(edge.destination), _column(edge.source)
                if source and target and self.removed.isdisjoint((source.urn, target.urn)):
                    links.add(source, target)
        return links

    @cached_property
    def templates(self) -> dict[str, str]:
        """The task or DAG of each run."""
        relationships = self.store.values("dataProcessInstanceRelationships")
        return {run: value.get("parentTemplate", "") for run, value in relationships.items()}

    @cached_property
    def runs(self) -> dict[str, set[str]]:
        """The runs of each task and DAG, and those that read or wrote each dataset."""
        runs: dict[str, set[str]] = defaultdict(set)
        for run, template in self.templates.items():
            runs[template].add(run)
        for name in _RUN_ASPECTS:
            for run, value in self.store.values(name).items():
                for edge in entity_edges(run, name, value):
                    runs[edge.destination].add(run)
        return runs

    def _lineage(self) -> Iterator[tuple[str, str, Json]]:
        for name in LINEAGE_ASPECTS.difference(_RUN_ASPECTS):
            yield from ((urn, name, value) for urn, value in self.store.values(name).items() if urn not in self.removed)


def is_known(urn: str) -> bool:
    """An edge may name anything, since the server does not look at its far end."""
    try:
        return entity_type_of(urn) in KEY_ASPECTS and bool(Urn.parse(urn).parts)
    except ValueError:
        return False


def plain_path(path: str) -> str:
    """`[version=2.0].[type=string].a` is the column a."""
    return re.sub(r"\[(?:version|type|key)=[^\]]*\]\.?", "", path).rstrip(".") or path


def _column(urn: str) -> Column | None:
    parts = Urn.parse(urn).parts if entity_type_of(urn) == "schemaField" and is_known(urn) else ()
    return Column(parts[0], plain_path(unquote(parts[1]))) if len(parts) == 2 else None
