"""The OpenAPI v3 routes that write and delete."""

from typing import Any

import msgspec

from airflow_provider_metahub._decoders import convert
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.sandbox.changes import Change, CrashError, WriteError
from airflow_provider_metahub.sandbox.envelopes import SystemMetadata, without_nulls
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, bad_request, json_reply
from airflow_provider_metahub.sandbox.routes.reads import ASPECT, ENTITY, ROOT, aspects_parameter, shown
from airflow_provider_metahub.sandbox.routes.tracing import Tracing
from airflow_provider_metahub.sandbox.store import Json, Stored, entity_type_of
from airflow_provider_metahub.sandbox.writer import Writer

_ENTITY_TYPES = {name.lower(): name for name in KEY_ASPECTS}


class _Item(msgspec.Struct, rename="camel"):
    value: Json
    system_metadata: SystemMetadata | None = None
    headers: dict[str, str] | None = None


class OpenApi:
    def __init__(self, writer: Writer, tracing: Tracing) -> None:
        self._writer = writer
        self._store = writer.store
        self._tracing = tracing

    def routes(self) -> list[Route]:
        return [
            *((method, rf"{ROOT}/(\w+)", self._write_batch) for method in ("POST", "PATCH")),
            *((method, ASPECT, self._write_aspect) for method in ("POST", "PATCH")),
            ("DELETE", ENTITY, self._delete_entity),
            ("DELETE", ASPECT, self._delete_aspect),
        ]

    def _write_batch(self, request: Request, entity_type: str) -> Reply:
        asynchronous, generic = request.flag("async", True), entity_type == "generic"
        batches = request.parse(dict[str, Any]) if generic else {entity_type: request.json()}
        written = {name: self._write_entities(request, name, body, asynchronous) for name, body in batches.items()}
        echoes = {name: self._echo(request, changes, asynchronous) for name, changes in written.items()}
        reply = json_reply(echoes if generic else echoes[entity_type], 202 if asynchronous else 200)
        if asynchronous and request.method == "PATCH":
            reply.body = b""
        return self._tracing.traced(reply, [change for changes in written.values() for change in changes])

    def _write_entities(self, request: Request, entity_type: str, body: Any, asynchronous: bool) -> list[Change]:
        if entity_type.lower() not in _ENTITY_TYPES:
            raise HttpError(400, f"Failed to find entity with name {entity_type} in EntityRegistry")
        entities = _convert(body, list[Json]) if isinstance(body, list) else []
        changes = [
            _change(_convert(entity.get("urn"), str), name, "PATCH" if request.method == "PATCH" else "UPSERT", item)
            for entity in entities
            for name, item in entity.items()
            if name != "urn"
        ]
        self._write(changes, asynchronous)
        return changes

    def _write_aspect(self, request: Request, urn: str, name: str) -> Reply:
        if request.method == "PATCH":
            change, asynchronous = _change(urn, name, "PATCH", {"value": request.json()}), False
        else:
            create = request.flag("createIfNotExists", True) and name not in TIMESERIES_ASPECTS
            kind = "CREATE_ENTITY" if request.flag("createIfEntityNotExists", False) else "CREATE" if create else None
            change, asynchronous = _change(urn, name, kind or "UPSERT", request.json()), request.flag("async", False)
        self._write([change], asynchronous)
        reply = json_reply(self._echo(request, [change], asynchronous)[0], 202 if asynchronous else 200)
        return self._tracing.traced(reply, [change])

    def _write(self, changes: list[Change], asynchronous: bool) -> None:
        try:
            for change in changes:
                self._writer.checker.admit(change)
            self._writer.take(changes, asynchronous=asynchronous)
        except CrashError as error:
            raise HttpError(500, "Internal server error occurred") from error
        except WriteError as error:
            raise HttpError(error.openapi_status, str(error)) from error

    def _echo(self, request: Request, changes: list[Change], asynchronous: bool) -> list[Json]:
        entities: dict[str, Json] = {}
        for change in changes:
            stored = None if asynchronous else self._store.get(change.urn, change.name)
            aspect = stored or Stored(change.value, change.metadata or {})
            entities.setdefault(change.urn, {"urn": change.urn})[change.name] = shown(request, aspect)
        return list(entities.values())

    def _delete_entity(self, request: Request, urn: str) -> Reply:
        key = KEY_ASPECTS.get(entity_type_of(urn), "")
        cleared = [name for name in self._store.aspects(urn) if name != key]
        for name in cleared if request.flag("clear", False) else aspects_parameter(request) or [key]:
            self._writer.delete_aspect(urn, name)
        return self._tracing.traced(Reply(), [])

    def _delete_aspect(self, request: Request, urn: str, name: str) -> Reply:
        self._writer.delete_aspect(urn, name)
        return self._tracing.traced(Reply(), [])


def _change(urn: str, name: str, change_type: str, body: Any) -> Change:
    item = _convert(body, _Item)
    data, metadata = msgspec.json.encode(item.value), without_nulls(item.system_metadata)
    return Change(urn, name, change_type, data, metadata=metadata, headers=item.headers)


def _convert(value: Any, shape: Any) -> Any:
    with bad_request():
        return convert(value, shape)
