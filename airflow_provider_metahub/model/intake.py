"""Turns every kind of record that callers and files hold into proposals."""

from collections.abc import Mapping
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, convert, decode, refusing
from airflow_provider_metahub.errors import InvalidRecordError, ObsoleteRecordError
from airflow_provider_metahub.model.catalogue import ASPECT_NAMES
from airflow_provider_metahub.model.generated.index import KEY_FIELDS
from airflow_provider_metahub.model.patches import Patch
from airflow_provider_metahub.model.proposal import Proposal, to_json
from airflow_provider_metahub.model.records import wire_name
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.model.validation import Json, parse_json
from airflow_provider_metahub.model.value_counts import ALWAYS_FITS_BYTES, check_value_count

_SHAPES = (
    "a record must be a proposal, with entityUrn, aspectName and aspect ({'json': ...} or {'value': '...'}), "
    "or a snapshot, with proposedSnapshot"
)
_MAX_COPIED_BYTES = 16_000_000

# Whatever is not an object. Decoding it too lets one such value fail alone, rather than the file around it.
Stray = list[Any] | str | float | bool | None


class Payload(msgspec.Struct, omit_defaults=True, gc=False):
    json: msgspec.Raw = msgspec.Raw()
    value: Any = None
    contentType: Any = None


class FileRecord(msgspec.Struct, omit_defaults=True, gc=False):
    """A record in any of the forms of a metadata file, with its aspect still unparsed."""

    entityType: Any = None
    entityUrn: Any = None
    entityKeyAspect: Payload | Stray = None
    changeType: Any = None
    aspectName: Any = None
    aspect: Payload | Stray = None
    proposedSnapshot: Any = None
    systemMetadata: Any = None
    headers: Any = None
    bucket: Any = None


def to_proposals(record: object) -> list[Proposal]:
    """Check a record of ours, of the official SDK or in the form of a metadata file. A snapshot gives several."""
    if isinstance(record, Proposal):
        return [record]
    if isinstance(record, Patch):
        return record._proposals()
    if hasattr(record, "build"):
        built = record.build()
        return [built] if isinstance(built, Proposal) else [one for item in built for one in to_proposals(item)]
    if not (isinstance(record, Mapping) or hasattr(record, "to_obj")):
        raise InvalidRecordError(f"cannot emit a {type(record).__name__}: {_SHAPES}")
    return from_text(to_json(record))


def from_text(text: Json) -> list[Proposal]:
    if len(text) > ALWAYS_FITS_BYTES:
        check_value_count(text)
    try:
        record = decode(text, FileRecord)
    except NOT_JSON as error:
        raise InvalidRecordError(f"{error}; {_SHAPES}") from None
    return from_file_record(record)


def from_file_record(record: FileRecord | Stray) -> list[Proposal]:
    if not isinstance(record, FileRecord):
        raise InvalidRecordError(_SHAPES)
    if record.bucket is not None:
        raise ObsoleteRecordError("usage aggregations are no longer stored by DataHub")
    if record.proposedSnapshot is None and record.aspect is None and record.entityUrn is None:
        raise InvalidRecordError(_SHAPES)
    try:
        return [_from_proposal(record)] if record.proposedSnapshot is None else _from_snapshot(record)
    except InvalidRecordError as error:
        error.record = msgspec.json.format(msgspec.json.encode(record), indent=-1)
        raise


def _from_proposal(record: FileRecord) -> Proposal:
    urn = _urn_from_key(record) if record.entityUrn is None and record.entityKeyAspect else record.entityUrn
    change_type = record.changeType or "UPSERT"
    proposal = Proposal.from_json(
        urn, record.aspectName, _content(record.aspect), change_type, record.systemMetadata, record.headers
    )
    # The server finds an entity type in any case.
    if record.entityType not in (None, proposal.entity_type) and (
        str(record.entityType).lower() != proposal.entity_type.lower()
    ):
        message = f"{proposal.aspect_name} of {urn}: entityType {record.entityType!r:.100} does not match the URN"
        raise InvalidRecordError(message, urn=urn, aspect_name=proposal.aspect_name)
    return proposal


def _content(payload: Payload | Stray) -> Json | None:
    if payload is None:
        return None
    if isinstance(payload, Payload) and payload.json:
        return payload.json
    if isinstance(payload, Payload) and isinstance(payload.value, str):
        return payload.value.encode()
    raise InvalidRecordError(_SHAPES)


def _urn_from_key(record: FileRecord) -> str:
    key, names = parse_json(_content(record.entityKeyAspect) or b""), KEY_FIELDS.get(str(record.entityType))
    if not names or not isinstance(key, dict) or not all(isinstance(key.get(name), str) for name in names):
        raise InvalidRecordError(f"entityKeyAspect is not the key of a {record.entityType!s:.100}")
    return str(Urn(record.entityType, tuple(key[name] for name in names)))


class _Snapshot(msgspec.Struct):
    urn: str
    aspects: list[dict[str, dict[str, Any]]]


def _from_snapshot(record: FileRecord) -> list[Proposal]:
    with refusing("proposedSnapshot", InvalidRecordError):
        snapshots = convert(record.proposedSnapshot, dict[str, _Snapshot]).values()
    if record.systemMetadata:
        copies = sum(len(aspect) for snapshot in snapshots for aspect in snapshot.aspects)
        if copies * len(to_json(record.systemMetadata)) > _MAX_COPIED_BYTES:
            raise InvalidRecordError(f"systemMetadata, copied to each aspect, is over {_MAX_COPIED_BYTES:,} bytes")
    return [
        Proposal.from_json(snapshot.urn, _aspect_name(name, snapshot.urn), value, "UPSERT", record.systemMetadata)
        for snapshot in snapshots
        for aspect in snapshot.aspects
        for name, value in aspect.items()
    ]


def _aspect_name(full_name: str, urn: str) -> str:
    if name := ASPECT_NAMES.get(wire_name(full_name)):
        return name
    raise InvalidRecordError(f"snapshot of {urn:.600}: {full_name:.200} is not an aspect", urn=urn)
