"""The three types of event, with DataHub's field names, and the topics that carry them, by DataHub's route names.

Categories and operations are strings, as their lists grow.
"""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec

from airflow_provider_metahub.errors import ConfigError

ENTITY_CHANGE = "EntityChangeEvent_v1"
CHANGE_LOG = "MetadataChangeLogEvent_v1"
RELATIONSHIP_CHANGE = "RelationshipChangeEvent_v1"


class AuditStamp(msgspec.Struct, frozen=True, omit_defaults=True):
    time: int
    actor: str
    impersonator: str | None = None
    message: str | None = None


class SerializedAspect(msgspec.Struct, frozen=True):
    """An aspect as the change log carries it: JSON text."""

    value: str
    contentType: str

    def json(self) -> Any:
        return msgspec.json.decode(self.value)


class EntityChangeEvent(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A change in the catalog's own terms, such as a tag added or a column removed."""

    entityType: str
    entityUrn: str
    category: str
    operation: str
    modifier: str | None = None
    parameters: dict[str, Any] | None = None
    auditStamp: AuditStamp
    version: int


class MetadataChangeLogEvent(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One aspect written or deleted, versioned or timeseries."""

    entityType: str
    entityUrn: str | None = None
    entityKeyAspect: SerializedAspect | None = None
    changeType: str
    aspectName: str | None = None
    aspect: SerializedAspect | None = None
    systemMetadata: dict[str, Any] | None = None
    headers: dict[str, str] | None = None
    previousAspectValue: SerializedAspect | None = None
    previousSystemMetadata: dict[str, Any] | None = None
    created: AuditStamp | None = None


class RelationshipChangeEvent(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """An edge of the catalog's graph added or removed."""

    sourceUrn: str
    destinationUrn: str
    operation: str
    relationshipType: str
    lifecycleOwner: str | None = None
    via: str | None = None
    properties: dict[str, str] | None = None
    auditStamp: AuditStamp


Event = EntityChangeEvent | MetadataChangeLogEvent | RelationshipChangeEvent

EVENT_CLASSES: dict[str, type[Event]] = {
    ENTITY_CHANGE: EntityChangeEvent,
    CHANGE_LOG: MetadataChangeLogEvent,
    RELATIONSHIP_CHANGE: RelationshipChangeEvent,
}
EVENT_TYPES = frozenset(EVENT_CLASSES)
ASPECT_FIELDS = ("entityKeyAspect", "aspect", "previousAspectValue")


def check_name(name: object, known: Iterable[str], what: str) -> None:
    """Raise ConfigError, with the likely meaning, unless the name is one of the known ones."""
    choices = sorted(known)
    if name not in choices:
        guess = "".join(f" Did you mean {close!r}?" for close in get_close_matches(str(name), choices, n=1))
        raise ConfigError(f"Unknown {what} {name!r}.{guess} The choices are: {', '.join(choices)}")


PLATFORM_ROUTE = "pe"
STANDARD_TOPICS = {
    "mcl": "MetadataChangeLog_Versioned_v1",
    "mcl_timeseries": "MetadataChangeLog_Timeseries_v1",
    PLATFORM_ROUTE: "PlatformEvent_v1",
}


def types_on(route: str) -> frozenset[str]:
    check_name(route, STANDARD_TOPICS, "topic route")
    return frozenset({ENTITY_CHANGE, RELATIONSHIP_CHANGE} if route == PLATFORM_ROUTE else {CHANGE_LOG})


def topics_for(event_types: Collection[str], routes: Mapping[str, str]) -> dict[str, str]:
    """The topics among the routes that carry any of these types, each with its route."""
    topics = {topic: route for route, topic in routes.items() if not types_on(route).isdisjoint(event_types)}
    if not topics:
        wanted = ", ".join(sorted(event_types)) or "an event that all the filters match"
        raise ConfigError(f"None of the topics {', '.join(routes.values())} carries {wanted}")
    return topics
