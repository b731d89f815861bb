"""The routes that read aspects and entities, in Rest.li and in OpenAPI v3."""

import json
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import convert
from airflow_provider_metahub.model.catalogue import ASPECT_TYPES, KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.sandbox.criteria import select_series
from airflow_provider_metahub.sandbox.indexing import Indexer
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, bad_request, json_reply
from airflow_provider_metahub.sandbox.search import Document, find, scroll, urns_of
from airflow_provider_metahub.sandbox.store import Json, Store, Stored, entity_type_of

ROOT = "/openapi/v3/entity"
ENTITY, ASPECT = rf"{ROOT}/\w+/([^/]+)", rf"{ROOT}/\w+/([^/]+)/(\w+)"


class _Entity(msgspec.Struct, rename="camel"):
    urn: str
    include_soft_delete: bool = True


class _Series(msgspec.Struct, rename="camel", omit_defaults=True):
    urn: str
    entity: str
    aspect: str
    limit: int | None = None
    start_time_millis: int | None = None
    end_time_millis: int | None = None
    filter: dict[str, list[Json]] | None = None


class _Scroll(msgspec.Struct, rename="camel"):
    entities: list[str]
    input: str
    count: int = 10
    filter: dict[str, list[Json]] = {}
    scroll_id: str | None = None
    search_flags: Json = {}


class Reads:
    def __init__(self, store: Store, indexer: Indexer) -> None:
        self._store, self._index = store, indexer.index

    def routes(self) -> list[Route]:
        return [
            ("POST", r"/aspects\?action=getTimeseriesAspectValues", self._timeseries),
            ("GET", r"/aspects/([^/]+)", self._aspect),
            ("POST", r"/entities\?action=exists", self._exists),
            ("POST", r"/entities\?action=scrollAcrossEntities", self._scroll),
            ("GET", r"/entitiesV2/([^/]+)", self._entity_v2),
            ("POST", rf"{ROOT}/\w+/batchGet", self._batch_get),
            ("GET", ENTITY, self._get_entity),
            ("GET", ASPECT, self._get_aspect),
            ("HEAD", ENTITY, self._has_entity),
            ("HEAD", ASPECT, lambda request, urn, name: Reply(204 if self._latest(urn, name) else 404)),
        ]

    def _exists(self, request: Request) -> Reply:
        body = request.parse(_Entity)
        hidden = not body.include_soft_delete and self._store.is_removed(body.urn)
        return json_reply({"value": self._store.exists(body.urn) and not hidden})

    def _scroll(self, request: Request) -> Reply:
        body, index = request.parse(_Scroll), self._index()
        documents = (Document(index, urn) for urn in urns_of(index, body.entities))
        found = find(documents, body.input, body.filter.get("or"), body.search_flags.get("includeSoftDeleted", False))
        page, next_id = scroll(found, body.scroll_id, body.count)
        shown = {"entities": [{"entity": urn} for urn in page], "numEntities": len(found), "pageSize": body.count}
        return json_reply({"value": shown | ({"scrollId": next_id} if next_id else {})})

    def _aspect(self, request: Request, urn: str) -> Reply:
        name, version = request.query.get("aspect", ""), request.number("version", 0)
        if (aspect := self._store.version(urn, name, version)) is None:
            raise HttpError(404, f"Did not find urn: {urn} aspect: {name} version: {version}")
        return json_reply({"version": version, "aspect": {ASPECT_TYPES.get(name, name): aspect.value}})

    def _entity_v2(self, request: Request, urn: str) -> Reply:
        entity_type = entity_type_of(urn)
        wanted = request.query.get("aspects", "").removeprefix("List(").removesuffix(")")
        aspects = {
            name: {"name": name, "type": "VERSIONED", "version": 0, "value": value, "systemMetadata": metadata}
            | {"created": metadata["aspectModified"]}
            for name, (value, metadata, _) in self._store.aspects(urn).items()
            if not wanted or name in wanted.split(",") or name == KEY_ASPECTS[entity_type]
        }
        return json_reply({"urn": urn, "entityName": entity_type, "aspects": aspects})

    def _timeseries(self, request: Request) -> Reply:
        body = request.parse(_Series)
        values = select_series(self._index(), body.urn, body.aspect, request.json(), (body.filter or {}).get("or"))
        found: dict[str, Any] = {"entityName": body.entity, "aspectName": body.aspect, "limit": body.limit or 10_000}
        found["values"] = [{"aspect": {"value": json.dumps(one), "contentType": "application/json"}} for one in values]
        return json_reply({"value": found})

    def _batch_get(self, request: Request) -> Reply:
        with bad_request():
            wanted = [(convert(entity.pop("urn", None), str), entity) for entity in request.parse(list[Json])]
        entities = (self._entity(request, urn, list(names)) for urn, names in wanted)
        return json_reply([entity for entity in entities if len(entity) > 1])

    def _get_entity(self, request: Request, urn: str) -> Reply:
        if len(entity := self._entity(request, urn, aspects_parameter(request))) == 1:
            raise HttpError(404, f"{urn} was not found")
        return json_reply(entity)

    def _get_aspect(self, request: Request, urn: str, name: str) -> Reply:
        version = request.number("version", 0)
        if not (aspect := self._store.version(urn, name, version) if version else self._latest(urn, name)):
            raise HttpError(404, f"{urn} has no {name}")
        return json_reply(shown(request, aspect))

    def _has_entity(self, request: Request, urn: str) -> Reply:
        hidden = not request.flag("includeSoftDelete", False) and self._store.is_removed(urn)
        return Reply(204 if self._store.exists(urn) and not hidden else 404)

    def _entity(self, request: Request, urn: str, names: list[str]) -> Json:
        aspects = {name: self._latest(urn, name) for name in names} or self._store.aspects(urn)
        return {"urn": urn} | {name: shown(request, aspect) for name, aspect in aspects.items() if aspect}

    def _latest(self, urn: str, name: str) -> Stored | None:
        if name in TIMESERIES_ASPECTS:
            return next(iter(self._index().series(urn, name)), None)
        return self._store.get(urn, name)


def shown(request: Request, aspect: Stored) -> Json:
    metadata = {"systemMetadata": aspect.metadata} if request.flag("systemMetadata", False) else {}
    return {"value": aspect.value, **metadata}


def aspects_parameter(request: Request) -> list[str]:
    return [name for name in request.query.get("aspects", "").split(",") if name]
