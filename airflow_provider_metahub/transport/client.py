"""Reads from DataHub."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Annotated, Any, NamedTuple, Self, TypeVar

import msgspec

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.model.records import Aspect
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.model.validation import parse_json
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import MAX_REASON_LENGTH, Expected, HttpSession
from airflow_provider_metahub.transport.lineage_search import Related, related
from airflow_provider_metahub.transport.routes import path_segment
from airflow_provider_metahub.transport.search import FOUND_BY_GRAPHQL, SCROLL_QUERY, equal, graphql_type, search_filter
from airflow_provider_metahub.transport.server import ServerInfo, check_token, entity_exists, inspect_server
from airflow_provider_metahub.transport.settings import HttpConfig, RestConfig

A = TypeVar("A", bound=Aspect)

URNS_PER_READ = 500


class StoredAspect(NamedTuple):
    value: dict[str, Any]
    system_metadata: dict[str, Any]


class _Versioned(msgspec.Struct, rename="camel"):
    value: dict[str, Any] | None = None
    system_metadata: dict[str, Any] | None = None


class _GraphQLReply(msgspec.Struct):
    data: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = None

    def __post_init__(self) -> None:
        if not (self.data or self.errors):
            raise ValueError("it has neither data nor errors")


class _Scroll(msgspec.Struct, rename="camel"):
    entities: list[dict[str, Any]]
    scroll_id: str | None = None


_ASPECT = Expected("an aspect", aspect=Annotated[dict[str, dict[str, Any]], msgspec.Meta(min_length=1)])
_ENTITIES = Expected("entities", list[dict[str, str | _Versioned | None]])
_TIMESERIES = Expected("timeseries values", value=dict[str, Any])
_SCROLL = Expected("search results", value=_Scroll)
_GRAPHQL = Expected("GraphQL's data or errors", _GraphQLReply)


class MetahubClient(Closing):
    """`options` are those of a `datahub-rest` sink's connection. Threads may share one client."""

    _server: ServerInfo | None = None

    def __init__(self, server: str, token: str | None = None, **options: Any) -> None:
        self.session = HttpSession(RestConfig.parse({"server": server, "token": token, **options}, "client"))

    @classmethod
    def from_config(cls, config: HttpConfig) -> Self:
        client = cls.__new__(cls)
        client.session = HttpSession(config)
        return client

    def close(self) -> None:
        self.session.close()

    def server_info(self, deadline: Deadline | None = None) -> ServerInfo:
        """Raises, with the remedy, if the address is the frontend or not DataHub."""
        return inspect_server(self.session, deadline)

    def check_token(self, deadline: Deadline | None = None) -> None:
        check_token(self.session, deadline)

    def exists(self, urn: str, include_soft_deleted: bool = True) -> bool:
        return entity_exists(
            self.session, {"urn": urn, **({} if include_soft_deleted else {"includeSoftDelete": False})}
        )

    def get_aspect(self, urn: str, aspect_type: type[A]) -> A | None:
        """The current value, or the latest of a timeseries; None if there is none."""
        if aspect_type.ASPECT_NAME in TIMESERIES_ASPECTS:
            return self.get_latest_timeseries(urn, aspect_type)
        query = {"aspect": aspect_type.ASPECT_NAME, "version": 0}
        try:
            reply = self.session.request("GET", f"/aspects/{path_segment(urn)}", params=query, expect=_ASPECT).value
        except RejectedError as error:
            if error.status != 404:
                raise
            # A wrong address answers 404 too.
            self._server = self._server or self.server_info()
            return None
        return aspect_type.from_obj(next(iter(reply.aspect.values())))

    def get_aspects(self, urns: Iterable[str], aspect_types: Sequence[type[Aspect]]) -> dict[str, dict[str, Any]]:
        """The aspects that exist, by URN and aspect name."""
        types = {aspect_type.ASPECT_NAME: aspect_type for aspect_type in aspect_types}
        found: dict[str, dict[str, Any]] = {}
        for (urn, name), stored in self.get_versioned(dict.fromkeys(urns, types)).items():
            found.setdefault(urn, {})[name] = types[name].from_obj(stored.value)
        return found

    def get_versioned(
        self, wanted: Mapping[str, Iterable[str]], deadline: Deadline | None = None
    ) -> dict[tuple[str, str], StoredAspect]:
        """Aspects as JSON with their system metadata, whose `version` serves conditional writes."""
        found = {}
        entities = ({"urn": urn, **{name: {} for name in names}} for urn, names in wanted.items())
        while page := list(islice(entities, URNS_PER_READ)):
            # The server reads each URN by its own type, whichever type the path names.
            path = f"/openapi/v3/entity/{Urn.parse(str(page[0]['urn'])).entity_type}/batchGet?systemMetadata=true"
            asked = {(entity["urn"], name) for entity in page for name in entity if name != "urn"}
            for entity in self.session.request("POST", path, json=page, deadline=deadline, expect=_ENTITIES).value:
                for name, aspect in entity.items():
                    if (entity.get("urn"), name) in asked and aspect and aspect.value is not None:
                        found[entity["urn"], name] = StoredAspect(aspect.value, aspect.system_metadata or {})
        return found

    def get_latest_timeseries(
        self, urn: str, aspect_type: type[A], filters: Mapping[str, str] | None = None
    ) -> A | None:
        """The newest value whose fields equal `filters`. It comes from the search index, which lags writes."""
        body = {"urn": urn, "entity": Urn.parse(urn).entity_type, "aspect": aspect_type.ASPECT_NAME, "limit": 1}
        query = body | {"filter": {"or": [{"and": equal(filters or {})}]}}
        reply = self.session.request(
            "POST", "/aspects?action=getTimeseriesAspectValues", json=query, expect=_TIMESERIES
        )
        values = reply.value.value.get("values")
        return aspect_type.from_obj(parse_json(values[0]["aspect"]["value"])) if values else None

    def search(
        self,
        entity_types: Iterable[str] = ("dataset",),
        query: str = "*",
        *,
        platform: str | None = None,
        platform_instance: str | None = None,
        env: str | None = None,
        page_size: int = 1000,
        include_soft_deleted: bool = False,
    ) -> Iterator[str]:
        """Yield the URNs that match, fetching pages as they are needed."""
        types = [entity_types] if isinstance(entity_types, str) else list(entity_types)
        alternatives = search_filter(platform, platform_instance, env, include_soft_deleted)
        flags = {"searchFlags": {"includeSoftDeleted": True, "fulltext": True}} if include_soft_deleted else {}
        others = [name for name in types if name in KEY_ASPECTS and name not in FOUND_BY_GRAPHQL]
        if (usual := [graphql_type(name) for name in types if name not in others]) or not others:
            yield from self._scroll(
                {"types": usual, "query": query, "orFilters": alternatives, "count": page_size} | flags
            )
        if others:
            body = {"entities": others, "input": query, "filter": {"or": alternatives}, "count": page_size}
            yield from self._scroll_by_restli(body | flags | {"keepAlive": "5m"})

    def upstream(
        self, urn: str, *, column: str | None = None, depth: int | None = None, page_size: int = 500
    ) -> Iterator[Related]:
        """Yield what a dataset, a task or a column is made from. The arguments are those of `downstream`."""
        return related(self.graphql, "UPSTREAM", urn, column, depth, page_size)

    def downstream(
        self, urn: str, *, column: str | None = None, depth: int | None = None, page_size: int = 500
    ) -> Iterator[Related]:
        """Yield what depends on a dataset, a task or a column, each with its `urn` and its `degree`, in no order.

        A column is a `schemaField` URN, or a dataset's URN and `column`, and leads to columns. `depth` is the most
        edges to follow. The answer comes from the graph index, which lags writes, and has nothing soft-deleted.
        """
        return related(self.graphql, "DOWNSTREAM", urn, column, depth, page_size)

    def graphql(
        self, query: str, variables: Mapping[str, Any] | None = None, deadline: Deadline | None = None
    ) -> dict[str, Any]:
        """The `data` of the reply. GraphQL reports failure with status 200, which raises here all the same."""
        body = {"query": query, "variables": variables or {}}
        reply = self.session.request("POST", "/api/graphql", json=body, deadline=deadline, expect=_GRAPHQL).value
        if errors := reply.errors:
            reasons = redact("; ".join(str(error.get("message")) for error in errors))
            raise RejectedError(f"the query failed: {reasons[:MAX_REASON_LENGTH]}")
        data: dict[str, Any] = reply.data
        return data

    def _scroll(self, given: dict[str, Any]) -> Iterator[str]:
        while given.get("scrollId", True):
            page = self.graphql(SCROLL_QUERY, {"input": given})["scrollAcrossEntities"]
            yield from (result["entity"]["urn"] for result in page["searchResults"])
            given["scrollId"] = page["nextScrollId"]

    def _scroll_by_restli(self, body: dict[str, Any]) -> Iterator[str]:
        while body.get("scrollId", True):
            page = self.session.request("POST", "/entities?action=scrollAcrossEntities", json=body, expect=_SCROLL)
            yield from (result["entity"] for result in page.value.value.entities)
            body["scrollId"] = page.value.value.scroll_id
