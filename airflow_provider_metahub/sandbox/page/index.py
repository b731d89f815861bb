"""The catalog as the page looks things up in it. It is read lazily, and again where a write has changed it."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

from airflow_provider_metahub.model.generated.index import KEY_FIELDS
from airflow_provider_metahub.model.urns import Urn, key_of
from airflow_provider_metahub.sandbox.relationships import LINEAGE_ASPECTS, column_edges, entity_edges
from airflow_provider_metahub.sandbox.search import Document
from airflow_provider_metahub.sandbox.store import Json, Store, entity_type_of

LISTED_TYPES = ("dataset", "dataFlow", "dataJob", "dashboard", "chart")
_RUN_ASPECTS = ("dataProcessInstanceInput", "dataProcessInstanceOutput")
_EDGE_ASPECTS = LINEAGE_ASPECTS.difference(_RUN_ASPECTS)
_MOST_WRITES_TO_FOLLOW = 1000
_REMEMBERED_URNS = 100_000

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

    def current(self) -> "Index":
        """The index after the writes since this one was made. It keeps what is costly, unless they touch it."""
        if self.version == self.store.log_end():
            return self
        fresh = Index(self.store)
        entries = [entry for _, entry in self.store.log_from(self.version, _MOST_WRITES_TO_FOLLOW)]
        if len(entries) == _MOST_WRITES_TO_FOLLOW or any(entry.change_type == "DELETE" for entry in entries):
            return fresh
        written = {entry.urn for entry in entries}
        fresh._documents = {urn: document for urn, document in self._documents.items() if urn not in written}
        changed = {entry.name for entry in entries if entry.value is None or entry.value != entry.previous}
        if changed.isdisjoint({"schemaMetadata", *_EDGE_ASPECTS}) and fresh.removed == self.removed:
            fresh.links, fresh.column_links, fresh.column_names = self.links, self.column_links, self.column_names
        return fresh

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
        card = {"urn": urn, "type": document.entity_type, "name": _name(document), "platform": platform}
        if is_known(flow := key.get("flow", "")):
            return card | {"scope": key_of(flow)["flowId"], "dag": self.card(flow)}
        return card | {"scope": key.get("origin") or key.get("cluster", "")}

    def tasks_of(self, flow: str) -> list[str]:
        prefix = f"urn:li:dataJob:({flow},"
        return [job for job in self.listed if job.startswith(prefix)] if entity_type_of(flow) == "dataFlow" else []

    @cached_property
    def removed(self) -> set[str]:
        return {urn for urn, status in self.store.values("status").items() if status.get("removed")}

    @cached_property
    def listed(self) -> list[str]:
        """The entities that can have lineage, with those that only an edge or a task's URN names."""
        stored = {urn for kind in LISTED_TYPES for urn in self.store.urns(kind)} - self.removed
        urns = stored.union(self.links.upstream, self.links.downstream)
        urns = {urn for urn in urns if entity_type_of(urn) in LISTED_TYPES and is_known(urn)}
        flows = {key_of(urn)["flow"] for urn in urns if entity_type_of(urn) == "dataJob"} - self.removed
        urns |= {urn for urn in flows if entity_type_of(urn) == "dataFlow" and is_known(urn)}
        return sorted(urns, key=lambda urn: (LISTED_TYPES.index(entity_type_of(urn)), urn))

    @cached_property
    def unlisted(self) -> list[str]:
        """The stored entities of all other types, such as containers, terms and runs."""
        return [urn for urn in self.store.urns() if entity_type_of(urn) not in LISTED_TYPES and urn not in self.removed]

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
        for urn, name, value in self._lineage:
            for _, relationship, other in entity_edges(urn, name, value):
                if other not in self.removed:
                    links.add(*((urn, other) if relationship == "Produces" else (other, urn)))
        return links

    @cached_property
    def column_links(self) -> Links[Column]:
        links = Links[Column]()
        for _, _, value in self._lineage:
            for edge in column_edges(value):
                source, target = _column(edge.destination), _column(edge.source)
                if source and target and self.removed.isdisjoint((source.urn, target.urn)):
                    links.add(source, target)
        return links

    @cached_property
    def run_parents(self) -> dict[str, Json]:
        """For each run, its task or DAG (`parentTemplate`) and the DAG run that it is part of (`parentInstance`)."""
        return self.store.values("dataProcessInstanceRelationships")

    @cached_property
    def runs(self) -> dict[str, set[str]]:
        """The runs of each task and DAG, and those that read or wrote each dataset."""
        runs: dict[str, set[str]] = defaultdict(set)
        for run, parents in self.run_parents.items():
            runs[parents.get("parentTemplate", "")].add(run)
        for name in _RUN_ASPECTS:
            for run, value in self.store.values(name).items():
                for edge in entity_edges(run, name, value):
                    runs[edge.destination].add(run)
        return runs

    @cached_property
    def checks(self) -> dict[str, list[str]]:
        """The assertions about each dataset."""
        checks: dict[str, list[str]] = defaultdict(list)
        for urn, info in self.store.values("assertionInfo").items():
            details = details_of(info)
            if urn not in self.removed:
                checks[details.get("dataset") or details.get("entity", "")].append(urn)
        return checks

    @cached_property
    def _lineage(self) -> list[tuple[str, str, Json]]:
        aspects = ((name, self.store.values(name)) for name in _EDGE_ASPECTS)
        return [(urn, name, values[urn]) for name, values in aspects for urn in values.keys() - self.removed]


# A big catalog asks this of the same URNs after each write.
@lru_cache(maxsize=_REMEMBERED_URNS)
def is_known(urn: str) -> bool:
    """An edge may name anything, since the server does not look at its far end."""
    try:
        return entity_type_of(urn) in KEY_FIELDS and len(Urn.parse(urn).parts) == len(KEY_FIELDS[entity_type_of(urn)])
    except ValueError:
        return False


def plain_path(path: str) -> str:
    """`[version=2.0].[type=string].a` is the column a."""
    return re.sub(r"\[(?:version|type|key)=[^\]]*\]\.?", "", path).rstrip(".") or path


def details_of(assertion_info: Json) -> Json:
    """Each type of assertion keeps its details under a key of its own, such as `datasetAssertion`."""
    return next((part for name, part in assertion_info.items() if name.endswith("Assertion")), {})


def _name(document: Document) -> str:
    is_titled = document.entity_type in ("dashboard", "chart")
    return str((is_titled and document.properties.get("title")) or document.name)


@lru_cache(maxsize=_REMEMBERED_URNS)
def _column(urn: str) -> Column | None:
    parts = Urn.parse(urn).parts if entity_type_of(urn) == "schemaField" and is_known(urn) else ()
    return Column(parts[0], plain_path(unquote(parts[1]))) if len(parts) == 2 else None
