"""From a topic's record, read as Avro binary or as Avro's JSON encoding, to an envelope."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, convert
from airflow_provider_metahub.config import redact
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.types import (
    ASPECT_FIELDS,
    CHANGE_LOG,
    ENTITY_CHANGE,
    EVENT_CLASSES,
    PLATFORM_ROUTE,
    RELATIONSHIP_CHANGE,
)

PLATFORM_EVENTS = {"entityChangeEvent": ENTITY_CHANGE, "relationshipChangeEvent": RELATIONSHIP_CHANGE}
# The only fields of an event whose default in DataHub's schemas is not null.
_METADATA_DEFAULTS = {"lastObserved": 0, "runId": "no-run-id-provided", "lastRunId": "no-run-id-provided"}
_METADATA_FIELDS = ("systemMetadata", "previousSystemMetadata")
_BRANCHES = frozenset({"string", "long", "int", "boolean", "double", "float", "bytes", "array"})

# What reading a record of the wrong shape can raise, in fastavro, msgspec or below.
MALFORMED = (*NOT_JSON, ValueError, LookupError, TypeError, AttributeError, EOFError, OverflowError, MemoryError)


@dataclass(frozen=True)
class Undecodable:
    """A message that holds no event. `meta` has one key, `kafka` or `http`, and says where it was read."""

    route: str
    value: bytes | None
    meta: dict[str, Any]
    reason: str

    @classmethod
    def of(cls, route: str, value: bytes | None, meta: dict[str, Any], error: Exception) -> "Undecodable":
        if isinstance(error, KeyError):
            return cls(route, value, meta, f"it is not an event of this topic, as it has no field {error}")
        return cls(route, value, meta, redact(str(error) or type(error).__name__)[:500])

    def __str__(self) -> str:
        place = ", ".join(f"{key} {value}" for origin in self.meta.values() for key, value in origin.items())
        return f"Cannot decode the message at {place}: {self.reason}"


def matching_event(route: str, record: Any, wanted: EventFilter, meta: dict[str, Any]) -> EventEnvelope | None:
    """The record's event if it is wanted. Raises one of MALFORMED if the record holds none."""
    if route != PLATFORM_ROUTE:
        event_type, body = CHANGE_LOG, _change_log_body(record)
    elif record["name"] in PLATFORM_EVENTS:
        event_type, body = PLATFORM_EVENTS[record["name"]], _platform_body(record["payload"]["value"])
    else:
        return None
    event = convert(body, EVENT_CLASSES[event_type])
    present = [name for name in _METADATA_FIELDS if name in body] if event_type == CHANGE_LOG else ()
    filled = {name: _METADATA_DEFAULTS | body[name] for name in present}
    if not wanted._matches_body(event_type, body | filled if filled else body):
        return None
    # The id is that of the event as the server wrote it, so that ids stored by earlier releases still apply.
    envelope = EventEnvelope(event_type, event, meta)
    return replace(envelope, event=msgspec.structs.replace(event, **filled)) if filled else envelope


def from_avro_json(route: str, text: str | bytes, wanted: EventFilter, meta: dict[str, Any]) -> EventEnvelope | None:
    return matching_event(route, _unwrap(msgspec.json.decode(text)), wanted, meta)


def _change_log_body(record: dict[str, Any]) -> dict[str, Any]:
    body = _without_nulls(record)
    for name in ASPECT_FIELDS:
        if name in body:
            body[name]["value"] = _bytes(body[name]["value"]).decode()
    return body


def _platform_body(payload: bytes | str) -> dict[str, Any]:
    body = msgspec.json.decode(_bytes(payload), type=dict[str, Any])
    if not body.get("parameters"):
        body.pop("parameters", None)
    return body


def _bytes(value: bytes | str) -> bytes:
    # Avro's JSON encoding writes each byte as one character.
    return value if isinstance(value, bytes) else value.encode("latin-1")


def _without_nulls(record: dict[str, Any]) -> dict[str, Any]:
    return {k: _without_nulls(v) if type(v) is dict else v for k, v in record.items() if v is not None}


def _unwrap(value: Any) -> Any:
    """Drop the one-key objects in which Avro's JSON encoding names the branch of a union."""
    if not isinstance(value, dict):
        return value
    if len(value) == 1:
        [(branch, inner)] = value.items()
        if branch == "map":  # The maps of events hold strings, under keys that could look like branches.
            return inner
        if branch in _BRANCHES or "." in branch:
            return _unwrap(inner)
    return {key: _unwrap(inner) for key, inner in value.items()}
