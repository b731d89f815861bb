"""A proposed change, and the checks that DataHub makes before it accepts one."""

from collections.abc import Callable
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
from airflow_provider_metahub.model.refusals import refusal_of
from airflow_provider_metahub.model.releases import OLDEST, Release, first_release
from airflow_provider_metahub.model.urns import has_raw_delimiter, validate_urn
from airflow_provider_metahub.sandbox.patching import Patch
from airflow_provider_metahub.sandbox.store import Json, Store, entity_type_of

_CHANGE_TYPES = frozenset({"UPSERT", "CREATE", "CREATE_ENTITY", "UPDATE", "PATCH"})
_UNSUPPORTED = "java.lang.UnsupportedOperationException"
_CONTENT_TYPES = ("application/json", "application/json-patch+json")


class WriteError(Exception):
    """A change that the server will not make. Rest.li and OpenAPI report the same cause with different statuses."""

    restli_status = 422
    openapi_status = 400


class BadUrnError(WriteError):
    """Rest.li drops such an item and answers 200, even if it is the only one."""


class BadContentError(WriteError):
    restli_status = 400


class CrashError(WriteError):
    """A change that DataHub does not check, and fails on. Only Rest.li says why."""

    restli_status = openapi_status = 500


class ExistsError(WriteError):
    """A CREATE of what exists. Like a failed precondition, it costs its neighbours in the queue nothing."""


class PreconditionError(ExistsError):
    openapi_status = 412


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
    on_failure: Callable[[str], None] | None = None
    value: Any = None
    outcome: Outcome = field(default_factory=Outcome)


class Checker:
    """`custom_aspects` are taken on every entity, and with any fields."""

    def __init__(self, store: Store, release: Release, custom_aspects: frozenset[str]) -> None:
        self.release = release
        self._store = store
        self._custom_aspects = custom_aspects

    def check(self, change: Change) -> None:
        """Parse the change's value, or raise `WriteError`."""
        self.admit(change)
        self.complete(change)

    def admit(self, change: Change) -> None:
        """The checks that come before the queue."""
        entity_type = entity_type_of(change.urn)
        if entity_type not in KEY_ASPECTS or first_release(entity_type) > self.release:
            raise WriteError(f"Failed to find entity with name {entity_type} in EntityRegistry")
        if (change.entity_type or entity_type).lower() != entity_type.lower():
            raise WriteError(f"URN entity type does not match MCP entity type {change.entity_type}")
        self._check_urn(change.urn)
        is_known = (
            change.name in ENTITY_ASPECTS[entity_type] and first_release(entity_type, change.name) <= self.release
        )
        if not (is_known or change.name in self._custom_aspects):
            raise WriteError(f"Unknown aspect {change.name} for entity {entity_type}")
        if change.change_type not in (("UPSERT",) if change.name in TIMESERIES_ASPECTS else _CHANGE_TYPES):
            raise CrashError(f"{_UNSUPPORTED}: ChangeType not supported: [{change.change_type}]")
        if change.content_type not in _CONTENT_TYPES[: 2 if change.change_type == "PATCH" else 1]:
            raise BadContentError(f"{change.content_type} content type is not supported")
        with refusing(f"ModelConversionException: Failed to deserialize {change.name}", CrashError):
            change.value = msgspec.json.decode(change.data)
        if change.name == "structuredProperties" and change.change_type != "PATCH":
            self._check_definitions(change.value)

    def complete(self, change: Change) -> None:
        """The checks that a queued change meets only when it is applied."""
        if change.change_type != "PATCH":
            return self.check_value(change.name, change.value)
        with refusing("Error performing JSON PATCH", CrashError):
            change.value = convert({"patch": change.value} if isinstance(change.value, list) else change.value, Patch)
        return None

    def check_value(self, name: str, value: Any) -> None:
        """Unknown fields are removed."""
        if not isinstance(value, dict):
            raise WriteError(f"The value of {name} is not a JSON object")
        cls = aspect_class(name)
        if cls is None or (name in self._custom_aspects and name not in TIMESERIES_ASPECTS):
            return
        try:
            _check_record(value, cls)
        except (InvalidRecordError, msgspec.ValidationError, LookupError) as error:
            raise WriteError(f"Failed to validate record with class {ASPECT_TYPES[name]}: {error}") from error
        if refusal := refusal_of(name, msgspec.json.encode(value)):
            raise WriteError(f"Invalid format for aspect {name}: {refusal}")

    def _check_urn(self, urn: str) -> None:
        try:
            validate_urn(urn)
        except InvalidRecordError as error:
            raise BadUrnError(f"Invalid urn: {error}") from error
        if has_raw_delimiter(urn) or (self.release == OLDEST and urn.endswith(",CERT)")):
            raise BadUrnError(f"Illegal characters or environment in URN {urn}")

    def _check_definitions(self, value: Any) -> None:
        assigned = value.get("properties") if isinstance(value, dict) else None
        for one in assigned if isinstance(assigned, list) else ():
            urn = one.get("propertyUrn") if isinstance(one, dict) else None
            if not self._store.get(str(urn), "propertyDefinition"):
                raise WriteError(f"Failed to validate MCP: the structured property {urn} has no definition")


def _check_record(value: Any, cls: type[Aspect]) -> None:
    try:
        convert(value, cls)
    except msgspec.ValidationError:
        for *parents, key in convert_record(value, cls)[1]:
            del reduce(getitem, parents, value)[key]
        # The model forgives Avro's names and wrappers, which the server does not.
        convert(value, cls)
