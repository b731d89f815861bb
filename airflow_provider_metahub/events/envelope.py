"""An event together with its identity and origin."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, convert
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.events.types import ASPECT_FIELDS, EVENT_CLASSES, Event, MetadataChangeLogEvent


@dataclass(frozen=True)
class EventEnvelope:
    """An event of one of the three types. `meta` says where it was read.

    `id` is a hash of the event as it was read, so a repeat has the same id on any transport. It survives
    `dataclasses.replace` and `to_dict`, so a transformed or stored event is still recognised.
    """

    event_type: str
    event: Event
    meta: dict[str, Any] = field(default_factory=dict)
    id: str = ""

    def __post_init__(self) -> None:
        if not self.id:
            content = msgspec.json.encode([self.event_type, self.event], order="sorted")
            object.__setattr__(self, "id", hashlib.blake2b(content, digest_size=16).hexdigest())

    @property
    def time_ms(self) -> int:
        """When the catalog made the change, in epoch milliseconds; 0 if the event does not say."""
        if not isinstance(self.event, MetadataChangeLogEvent):
            return self.event.auditStamp.time
        if self.event.created:
            return self.event.created.time
        observed = (self.event.systemMetadata or {}).get("lastObserved")
        return observed if isinstance(observed, int) else 0

    def to_dict(self) -> dict[str, Any]:
        """The envelope in plain JSON types, with each aspect's `value` parsed."""
        body = msgspec.to_builtins(self.event)
        for name in ASPECT_FIELDS:
            if name in body:
                body[name]["value"] = parse_object(body[name]["value"])
        return {"id": self.id, "event_type": self.event_type, "time_ms": self.time_ms, "event": body, "meta": self.meta}

    def as_json(self) -> str:
        return msgspec.json.encode(self.to_dict()).decode()

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Raises InvalidRecordError for anything else."""
        try:
            body = {k: _serialize(v) if k in ASPECT_FIELDS else v for k, v in data["event"].items()}
            event = convert(body, EVENT_CLASSES[data["event_type"]])
            return cls(data["event_type"], event, dict(data.get("meta") or {}), str(data.get("id") or ""))
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InvalidRecordError(f"Not an event: {type(error).__name__}: {error}") from None


def parse_object(text: str) -> Any:
    """The object or list that the text holds as JSON, or else the text itself."""
    try:
        parsed = msgspec.json.decode(text)
    except NOT_JSON:
        return text
    return parsed if isinstance(parsed, dict | list) else text


def _serialize(aspect: Any) -> Any:
    if aspect is None or isinstance(aspect["value"], str):
        return aspect
    return {**aspect, "value": msgspec.json.encode(aspect["value"]).decode()}
