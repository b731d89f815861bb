"""The fields of an entity. Each method takes the field's arguments; a URN that it returns becomes an entity."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from airflow_provider_metahub.model.catalogue import ENTITY_ASPECTS
from airflow_provider_metahub.model.urns import key_of
from airflow_provider_metahub.sandbox.access import User
from airflow_provider_metahub.sandbox.criteria import select_series
from airflow_provider_metahub.sandbox.graph import Graph
from airflow_provider_metahub.sandbox.search import Document
from airflow_provider_metahub.sandbox.store import Json, Store, entity_type_of
from airflow_provider_metahub.sandbox.writer import Writer

# The fields that show a whole aspect of another name.
_ASPECTS = {
    "info": "assertionInfo",
    "input": "dataHubExecutionRequestInput",
    "inputOutput": "dataJobInputOutput",
    "result": "dataHubExecutionRequestResult",
    "tags": "globalTags",
}


@dataclass
class Context:
    """One request's view. `index` is what search, the graph and timeseries see, which may lag behind `store`."""

    writer: Writer
    store: Store
    index: Store
    user: User
    release: tuple[int, int]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.index)

    def is_present(self, urn: str) -> bool:
        return self.store.exists(urn) and not self.store.is_removed(urn)


class Entity:
    def __init__(self, context: Context, urn: str) -> None:
        self.urn = urn
        self._context, self._store, self._index = context, context.store, context.index

    def stored(self, field: str) -> Any:
        """A field with no method: an aspect, a part of the URN, or one of the entity's properties."""
        if (aspect := _ASPECTS.get(field, field)) in ENTITY_ASPECTS[entity_type_of(self.urn)]:
            return stored.value if (stored := self._store.get(self.urn, aspect)) else None
        properties = Document(self._store, self.urn).properties
        return (properties | key_of(self.urn) | {"properties": properties or None}).get(field)

    def exists(self, _: Json) -> bool:
        return self._store.exists(self.urn)

    def privileges(self, _: Json) -> Json:
        return {"canViewDatasetOperations": self._context.user.may("dataset", "VIEW_DATASET_OPERATIONS")}

    def fine_grained_lineages(self, _: Json) -> Any:
        return self._store.value(self.urn, "upstreamLineage").get("fineGrainedLineages")

    def relationships(self, given: Json) -> Json:
        """As on DataHub, soft-deleted entities are listed whatever `includeSoftDelete` says."""
        related = self._context.graph.related(self.urn, given["types"], given["direction"])
        found = [{"type": kind, "entity": urn, "direction": given["direction"]} for urn, kind in related]
        return page("relationships", found, given, 100)

    def lineage(self, given: Json) -> Json:
        near = self._context.graph.lineage(self.urn, given["direction"])
        shown = [urn for urn in near if given.get("includeGhostEntities") or self._context.is_present(urn)]
        return page("relationships", [{"type": near[urn], "entity": urn} for urn in shown], given, 100)

    def runs(self, given: Json) -> Json:
        """A run with no event is left out."""
        runs = (urn for urn, _ in self._context.graph.related(self.urn, ["InstanceOf"], "INCOMING"))
        shown = [urn for urn in runs if self._index.series_names(urn) and not self._index.is_removed(urn)]
        created = {urn: Document(self._index, urn).properties.get("created", {}).get("time", 0) for urn in shown}
        return page("runs", sorted(shown, key=created.__getitem__, reverse=True), given, 20)

    def state(self, given: Json) -> list[Json]:
        return select_series(self._index, self.urn, "dataProcessInstanceRunEvent", given, None)

    def operations(self, given: Json) -> list[Json]:
        """By the time of the change, though the window is on the time of the report. Lack of privilege hides all."""
        if not self.privileges({})["canViewDatasetOperations"]:
            return []
        found = select_series(self._index, self.urn, "operation", given, _filter(given), "lastUpdatedTimestamp")
        return [value | {"partition": value.get("partitionSpec", {}).get("partition")} for value in found]

    def assertions(self, given: Json) -> Json:
        """An assertion belongs to a dataset through its `assertionInfo`. Deleted ones leave a page short."""
        urns = [urn for urn, _ in self._context.graph.related(self.urn, ["Asserts"], "INCOMING")]
        found = page("assertions", urns, given, 200)
        is_shown = self._store.exists if given.get("includeSoftDeleted") else self._context.is_present
        return found | {"assertions": list(filter(is_shown, found["assertions"]))}

    def run_events(self, given: Json) -> Json:
        events = select_series(self._index, self.urn, "assertionRunEvent", given, _filter(given))
        results = [event.get("result", {}).get("type") for event in events]
        counts = {"succeeded": results.count("SUCCESS"), "failed": results.count("FAILURE")}
        return {"runEvents": events, "total": len(events), "errored": results.count("ERROR"), **counts}


def page(field: str, items: Sequence[object], given: Json, default_count: int) -> Json:
    start = given.get("start", 0)
    shown = items[start : start + given.get("count", default_count)]
    return {field: shown, "start": start, "count": len(shown), "total": len(items)}


def _filter(given: Json) -> list[Json]:
    return [given.get("filter", {})]
