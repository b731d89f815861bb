"""The fields of `Query`."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial, partialmethod

from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sandbox.graphql.entities import Context, page
from airflow_provider_metahub.sandbox.graphql.entity_types import SEARCHED, entity_type_named
from airflow_provider_metahub.sandbox.messages import HttpError
from airflow_provider_metahub.sandbox.search import Document, find, scroll, urns_of
from airflow_provider_metahub.sandbox.store import Json, entity_type_of
from airflow_provider_metahub.transport.search import FOUND_BY_GRAPHQL


class Query:
    def __init__(self, context: Context) -> None:
        self._context, self._index, self._user = context, context.index, context.user

    def me(self, _: Json) -> Json:
        return {"corpUser": self._user.urn}

    def get_granted_privileges(self, given: Json) -> Json:
        if given["actorUrn"] != self._user.urn:
            raise HttpError(403, "The sandbox tells a user only their own privileges")
        resource = given.get("resourceSpec")
        return {"privileges": self._user.granted(entity_type_named(resource["resourceType"]) if resource else "")}

    def entity(self, given: Json, wanted: str | None = None) -> str:
        """An entity that does not exist is answered too."""
        if wanted not in (None, Urn.parse(given["urn"]).entity_type):
            raise HttpError(400, f"{given['urn']} is not the URN of a {wanted}")
        return str(given["urn"])

    dataset = partialmethod(entity, wanted="dataset")
    data_flow = partialmethod(entity, wanted="dataFlow")
    data_job = partialmethod(entity, wanted="dataJob")

    def search_across_entities(self, given: Json) -> Json:
        return page("searchResults", _results(self._search(given)), given, 10)

    def scroll_across_entities(self, given: Json) -> Json:
        found = self._search(given)
        shown, next_id = scroll(found, given.get("scrollId"), given.get("count") or 10)
        return {"searchResults": _results(shown), "nextScrollId": next_id, "count": len(shown), "total": len(found)}

    def search_across_lineage(self, given: Json) -> Json:
        return page("searchResults", list(self._search_lineage(given).values()), given, 10)

    def scroll_across_lineage(self, given: Json) -> Json:
        found = self._search_lineage(given)
        shown, next_id = scroll(sorted(found), given.get("scrollId"), given.get("count") or 10)
        results = [found[urn] for urn in shown]
        return {"searchResults": results, "nextScrollId": next_id, "count": len(shown), "total": len(found)}

    def _search_lineage(self, given: Json) -> dict[str, Json]:
        """A column is found as its dataset, and is named only at the end of a path."""
        results: dict[str, Json] = {}
        for path in self._context.graph.walk(given.get("urn", ""), given["direction"]):
            urn = Urn.parse(path[-1]).parts[0] if entity_type_of(path[-1]) == "schemaField" else path[-1]
            results.setdefault(urn, {"entity": urn, "degree": len(path) - 1, "paths": []})["paths"].append(
                {"path": path}
            )
        types = [entity_type_named(value) for value in given.get("types", ())]
        documents = (
            Document(self._index, urn, degree="3+" if result["degree"] > 2 else result["degree"])
            for urn, result in results.items()
            if self._index.exists(urn) and (not types or entity_type_of(urn) in types)
        )
        return {urn: results[urn] for urn in _find(documents, given)}

    def browse_v2(self, given: Json) -> Json:
        above = given.get("path", [])
        depths: dict[str, list[int]] = defaultdict(list)
        for urn in self._search(given):
            path = [step["id"] for step in self._index.value(urn, "browsePathsV2").get("path", ())]
            if path[: len(above)] == above and (below := path[len(above) :]):
                depths[below[0]].append(len(below))
        groups = [
            {"name": name, "count": len(each), "hasSubGroups": max(each) > 1}
            | ({"entity": name} if name.startswith("urn:li:") else {})
            for name, each in sorted(depths.items())
        ]
        return page("groups", groups, given, 10)

    def list_ingestion_sources(self, given: Json) -> Json:
        if not self._user.may("", "MANAGE_INGESTION"):
            raise HttpError(403, "Listing ingestion sources needs MANAGE_INGESTION")
        documents = map(partial(Document, self._index), self._index.urns("dataHubIngestionSource"))
        sources = [
            self._context.store.value(urn, "dataHubIngestionSourceInfo")
            | {"urn": urn, "executions": partial(self._executions, urn)}
            for urn in find(documents, given.get("query", ""), [{"and": given.get("filters")}])
        ]
        return page("ingestionSources", sources, given, 20)

    def _executions(self, source: str, given: Json) -> Json:
        inputs = self._index.values("dataHubExecutionRequestInput").items()
        times = {urn: one["requestedAt"] for urn, one in inputs if one["source"].get("ingestionSource") == source}
        return page("executionRequests", sorted(times, key=times.__getitem__, reverse=True), given, 10)

    def _search(self, given: Json) -> list[str]:
        types = [entity_type_named(value) for value in given.get("types", ())] or SEARCHED
        return _find(map(partial(Document, self._index), urns_of(self._index, types)), given)


def _find(documents: Iterable[Document], given: Json) -> list[str]:
    with_removed = given.get("searchFlags", {}).get("includeSoftDeleted", False)
    return find(documents, given.get("query", ""), given.get("orFilters"), with_removed)


def _results(urns: list[str]) -> list[Json]:
    if unknown := next((urn for urn in urns if entity_type_of(urn) not in FOUND_BY_GRAPHQL), None):
        raise HttpError(500, f"A search result cannot be of the type {entity_type_of(unknown)}")
    return [{"entity": urn, "extraProperties": []} for urn in urns]
