"""A proposed change, and the checks that DataHub makes before it accepts one."""

from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import convert, refusing
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.catalogue import (
    ASPECT_TYPES,
    ENTITY_ASPECTS,
    KEY_ASPECTS,
    TIMESERIES_ASPECTS,
    aspect_class,
)
from airflow_provider_metahub.model.records import Aspect, convert_record
from airflow_provider_metahub.model.urns import validate_urn
from airflow_provider_metahub.sandbox.patching import Patch
from airflow_provider_metahub.sandbox.store import Json, entity_type_of

_CHANGE_TYPES = frozenset({"UPSERT", "CREATE", "CREATE_ENTITY", "UPDATE", "PATCH"})
_CONTENT_TYPES = ("application/json", "application/json-patch+json")


class WriteError(Exception):
    """A change that the server will not make. Rest.li and OpenAPI report the same cause with different statuses."""

    restli_status = 422
    openapi_status = 400


class MalformedError(WriteError):
    """A bad URN, change type, content type or patch. Every server drops such an item from a Rest.li batch."""


class NotJsonError(WriteError):
    restli_status = 500


class PreconditionError(WriteError):
    openapi_status = 412


class TooLargeError(WriteError):
    restli_status = openapi_status = 500


@dataclass(slots=True)
class Outcome:
    """How far a write got, in the words of the trace API."""

    status: str = "PENDING"
    version: str | None = None
    error: str | None = None


@dataclass(slots=True)
class Change:
    """`data` is what was sent; `Checker.check` parses it into `value`, which is a `Patch` for a PATCH."""

    urn: str
    name: str
    change_type: str
    data: bytes
    entity_type: str | None = None
    content_type: str = "application/json"
    metadata: Json | None = None
    headers: dict[str, str] | None = None
    value: Any = None
    outcome: Outcome = field(default_factory=Outcome)


class Checker:
    """`custom_aspects` are taken on every entity, and with any fields."""

    def __init__(self, custom_aspects: frozenset[str]) -> None:
        self._custom_aspects = custom_aspects

    def knows(self, entity_type: str, name: str) -> bool:
        return name in ENTITY_ASPECTS.get(entity_type, ()) or name in self._custom_aspects

    def check(self, change: Change, *, trim: bool = False) -> None:
        """Parse the change's value, or raise `WriteError`. Unknown fields are an error unless `trim` removes them."""
        _check_envelope(change)
        entity_type = entity_type_of(change.urn)
        if not self.knows(entity_type, change.name):
            raise WriteError(f"Unknown aspect {change.name} for entity {entity_type}")
        if change.change_type == "PATCH":
            change.value = _parse_patch(change.data)
            return
        with refusing(f"The value of {change.name} is not JSON", NotJsonError):
            change.value = msgspec.json.decode(change.data)
        self.check_value(change.name, change.value, trim=trim)

    def check_value(self, name: str, value: Any, *, trim: bool = False) -> None:
        if not isinstance(value, dict):
            raise WriteError(f"The value of {name} is not a JSON object")
        cls = aspect_class(name)
        if cls is None or (name in self._custom_aspects and name not in TIMESERIES_ASPECTS):
            return
        try:
            _check_record(value, cls, trim)
        except (InvalidRecordError, msgspec.ValidationError, LookupError) as error:
            raise WriteError(f"Failed to validate record with class {ASPECT_TYPES[name]}: {error}") from error


def _check_record(value: Any, cls: type[Aspect], trim: bool) -> None:
    try:
        convert(value, cls)
    except msgspec.ValidationError:
        for *parents, key in convert_record(value, cls)[1]:
            if not trim:
                path = "/".join(map(str, (*parents, key)))
                raise InvalidRecordError(f"/{path} :: unrecognized field found but not allowed") from None
            del reduce(getitem, parents, value)[key]
        # The model forgives Avro's names and wrappers, which the server does not.
        convert(value, cls)


def _check_envelope(change: Change) -> None:
    try:
        validate_urn(change.urn)
    except InvalidRecordError as error:
        raise MalformedError(f"Invalid urn: {error}") from error
    entity_type = entity_type_of(change.urn)
    if entity_type not in KEY_ASPECTS:
        raise MalformedError(f"Failed to find entity with name {entity_type} in EntityRegistry")
    if (change.entity_type or entity_type).lower() != entity_type.lower():
        raise MalformedError(f"URN entity type does not match MCP entity type {change.entity_type}")
    if change.change_type not in _CHANGE_TYPES:
        raise MalformedError(f"ChangeType not supported: {change.change_type}")
    if change.content_type not in _CONTENT_TYPES[: 2 if change.change_type == "PATCH" else 1]:
        raise MalformedError(f"{change.content_type} content type is not supported")


def _parse_patch(data: bytes) -> Patch:
    with refusing("Invalid JSON Patch", MalformedError):
        parsed = msgspec.json.decode(data)
        return convert({"patch": parsed} if isinstance(parsed, list) else parsed, Patch)
