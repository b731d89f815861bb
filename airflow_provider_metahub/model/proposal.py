"""The one record type that everything below the edge sees."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Any, Literal, Self

import msgspec

from airflow_provider_metahub._decoders import convert, refusing
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.model.catalogue import ASPECT_TYPES, ENTITY_ASPECTS, TIMESERIES_ASPECTS, aspect_class
from airflow_provider_metahub.model.records import Aspect, encode_foreign
from airflow_provider_metahub.model.releases import OLDEST, first_release
from airflow_provider_metahub.model.urns import is_doubtful, validate_urn
from airflow_provider_metahub.model.validation import Json, check_aspect, parse_json

CHANGE_TYPES = ("UPSERT", "PATCH", "CREATE", "CREATE_ENTITY", "UPDATE", "DELETE")


class Proposal(msgspec.Struct, frozen=True, gc=False):
    """A checked change to one aspect of one entity. Make one with `of` or `from_json`.

    `value` is the aspect or the patch as UTF-8 JSON, and None for a delete.
    """

    urn: str
    entity_type: str
    aspect_name: str
    change_type: str
    value: bytes | None
    system_metadata: dict[str, Any] | None = None
    headers: dict[str, str] | None = None
    # False for custom or recent entities, aspects and fields, and for doubtful URNs, which only the server can judge.
    fully_checked: bool = True
    # For a patch: that it was made to fit whatever is stored, and the value to start from where nothing is.
    always_applies: bool = False
    first_value: bytes | None = None

    @classmethod
    def of(
        cls,
        urn: str,
        aspect: Aspect,
        change_type: str = "UPSERT",
        system_metadata: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        return cls.from_json(urn, aspect.ASPECT_NAME, aspect, change_type, system_metadata, headers)

    @classmethod
    def from_json(
        cls,
        urn: str,
        aspect_name: str,
        value: Any,
        change_type: str = "UPSERT",
        system_metadata: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Self:
        """Take `value` as JSON bytes or as parsed JSON. InvalidRecordError names the URN, aspect and bad field."""
        try:
            if not isinstance(urn, str) or not isinstance(aspect_name, str) or not aspect_name:
                raise InvalidRecordError("entityUrn and aspectName are required, as text")
            entity_type = validate_urn(urn).entity_type
            checked, is_known = _check_value(entity_type, aspect_name, change_type, value)
            metadata = None if system_metadata is None else _check_system_metadata(system_metadata)
            headers = _check_headers(headers) if headers else None
            if headers and change_type == "PATCH":
                _check_conditions(parse_json(checked or b""), headers)
            is_known = is_known and not is_doubtful(urn)
            return cls(urn, entity_type, aspect_name, change_type, checked, metadata, headers, is_known)
        except InvalidRecordError as error:
            message = f"{aspect_name or 'a record'!s:.100} of {urn!s:.600}: {error}"
            raise InvalidRecordError(message, urn=str(urn), aspect_name=str(aspect_name)) from None

    @property
    def content_type(self) -> str:
        return "application/json-patch+json" if self.change_type == "PATCH" else "application/json"

    @property
    def is_conditional(self) -> bool:
        """Whether the server compares the change with what it has stored, and may then refuse or skip it."""
        return self.change_type in ("CREATE", "CREATE_ENTITY") or bool(self.headers and _has_condition(self.headers))

    def json(self) -> Any:
        return None if self.value is None else msgspec.json.decode(self.value)

    def aspect(self) -> Any:
        """The value as its generated type; None for a patch, a delete or a custom aspect."""
        cls = aspect_class(self.aspect_name)
        return cls.from_obj(self.json()) if cls and self.change_type not in ("PATCH", "DELETE") else None

    def replace(self, **changes: Any) -> Self:
        """A copy with other fields, which are not checked again."""
        return msgspec.structs.replace(self, **changes)

    def to_obj(self) -> dict[str, Any]:
        """The proposal as a metadata file has it."""
        return self.envelope(None if self.value is None else {"json": self.json()})

    def envelope(self, aspect: object) -> dict[str, Any]:
        """DataHub's MetadataChangeProposal around `aspect`, whose form depends on where it goes."""
        obj: dict[str, Any] = {
            "entityType": self.entity_type,
            "entityUrn": self.urn,
            "changeType": self.change_type,
            "aspectName": self.aspect_name,
        }
        if aspect is not None:
            obj["aspect"] = aspect
        if self.system_metadata is not None:
            obj["systemMetadata"] = self.system_metadata
        if self.headers:
            obj["headers"] = self.headers
        return obj


class _Operation(msgspec.Struct):
    op: Literal["add", "remove", "replace", "move", "copy", "test"]
    path: str


class _GenericPatch(msgspec.Struct):
    patch: list[_Operation]
    arrayPrimaryKeys: dict[str, list[str]] = {}


def _check_value(entity_type: str, aspect_name: str, change_type: str, value: Any) -> tuple[bytes | None, bool]:
    if change_type not in CHANGE_TYPES:
        raise InvalidRecordError(f"changeType must be one of {', '.join(CHANGE_TYPES)}")
    is_known = _is_known_to_all_servers(entity_type, aspect_name)
    if change_type == "DELETE":
        return None, is_known
    if value is None:
        raise InvalidRecordError("aspect is required")
    if change_type != "UPSERT" and aspect_name in TIMESERIES_ASPECTS:
        raise InvalidRecordError("a timeseries aspect takes only UPSERT")
    text = value if isinstance(value, Json) else to_json(value)
    checked, is_covered = _check_patch(parse_json(text)) if change_type == "PATCH" else check_aspect(aspect_name, text)
    return checked, is_known and is_covered


@lru_cache(maxsize=256)
def _is_known_to_all_servers(entity_type: str, aspect_name: str) -> bool:
    is_known = entity_type in ENTITY_ASPECTS and aspect_name in ASPECT_TYPES
    if is_known and aspect_name not in ENTITY_ASPECTS[entity_type]:
        raise InvalidRecordError(f"a {entity_type} has no aspect {aspect_name}")
    return is_known and first_release(entity_type, aspect_name) == OLDEST


def _check_patch(patch: Any) -> tuple[bytes, bool]:
    with refusing("not a patch", InvalidRecordError):
        parsed: Any = convert(patch, list[_Operation] | _GenericPatch)  # type: ignore[arg-type]
    operations = parsed if isinstance(parsed, list) else parsed.patch
    # Current servers know only these two; whether this one knows more is for it to say.
    return to_json(patch), all(operation.op in ("add", "remove") for operation in operations)


def _has_condition(headers: Mapping[str, str]) -> bool:
    return any(name.lower().startswith("if-") for name in headers)


def _check_conditions(patch: Any, headers: Mapping[str, str]) -> None:
    is_generic = isinstance(patch, dict) and (patch.get("arrayPrimaryKeys") or patch.get("forceGenericPatch"))
    if is_generic and _has_condition(headers):
        raise InvalidRecordError("DataHub ignores the conditions of a generic patch; send a plain patch or an upsert")


def _check_system_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return aspects.SystemMetadata.from_obj(metadata).to_obj()
    except InvalidRecordError as error:
        raise InvalidRecordError(f"systemMetadata: {error}") from None


def _check_headers(headers: Mapping[str, str]) -> dict[str, str]:
    with refusing("headers", InvalidRecordError):
        return convert(headers, dict[str, str])


def to_json(value: Any) -> bytes:
    """Encode what a caller built, objects of the official SDK included."""
    try:
        # msgspec would write our record classes field by field, as it does any dataclass.
        plain = encode_foreign(value) if is_dataclass(value) else value
        return msgspec.json.encode(plain, enc_hook=encode_foreign)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InvalidRecordError(f"the value cannot be written as JSON: {error}") from None
