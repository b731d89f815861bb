"""Rejects messages on a few fields, read straight from the Avro bytes.

Most pipelines want one event in a hundred, and a full decode costs twenty times as much as this.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, decoder
from airflow_provider_metahub.events.decoding import PLATFORM_EVENTS
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.types import CHANGE_LOG, EVENT_CLASSES

# True for a framed message that cannot match. Anything unusual passes, so that the full decode reads or reports it.
Prefilter = Callable[[bytes], bool]

_REMEMBERED_VERDICTS = 4096
_CHANGE_LOG_LAYOUT = [
    ("auditHeader", ["null", "record"]),
    ("entityType", "string"),
    ("entityUrn", ["null", "string"]),
    ("entityKeyAspect", ["null", "record"]),
    ("changeType", "enum"),
    ("aspectName", ["null", "string"]),
]
_PLATFORM_LAYOUT = [("header", "record"), ("name", "string"), ("payload", "record")]
_PLATFORM_PARTS = [[("timestampMillis", "long")], [("value", "bytes"), ("contentType", "string")]]
# Avro writes a number n >= 0 as 2n, seven bits to a byte, with the top bit set on all bytes but the last.
_MORE, _NEGATIVE, _NULL, _PRESENT = 0x80, 0x01, 0, 2
_NOT_ONE_BYTE = _MORE | _NEGATIVE
_NUMBER = rb"[\x80-\xff]*+[\x00-\x7f]"


def make_prefilter(schema: Any, wanted: EventFilter) -> Prefilter | None:
    """None if the writer's layout is not one of DataHub's."""
    layout = _layout(schema)
    if layout[: len(_CHANGE_LOG_LAYOUT)] == _CHANGE_LOG_LAYOUT:
        return _for_change_log(schema["fields"][4]["type"]["symbols"], wanted)
    if layout == _PLATFORM_LAYOUT and [_layout(schema["fields"][n]["type"]) for n in (0, 2)] == _PLATFORM_PARTS:
        return _for_platform_events(wanted)
    return None


def _layout(record: Any) -> list[tuple[str, Any]]:
    return [(field["name"], _kind(field["type"])) for field in record.get("fields", [])]


def _kind(avro_type: Any) -> Any:
    if isinstance(avro_type, list):
        return [_kind(branch) for branch in avro_type]
    return avro_type["type"] if isinstance(avro_type, dict) else avro_type


def _for_change_log(change_types: list[str], wanted: EventFilter) -> Prefilter:
    def judge(entity_type: bytes, rest: bytes, urn: bytes | None = None) -> bool:
        key_branch, change_type, name_branch, size = rest[:4]
        usual = key_branch == _NULL and name_branch == _PRESENT and not (change_type | size) & _NOT_ONE_BYTE
        if not usual or len(rest) != 4 + (size >> 1):
            return False
        known = {
            "entityType": entity_type.decode(),
            "changeType": change_types[change_type >> 1],
            "aspectName": rest[4:].decode(),
        }
        return not wanted._may_match(CHANGE_LOG, known if urn is None else {**known, "entityUrn": urn.decode()})

    verdict, reads_urn = lru_cache(_REMEMBERED_VERDICTS)(judge), wanted._reads(CHANGE_LOG, "entityUrn")

    def rejects(data: bytes) -> bool:
        try:
            type_end = 7 + (data[6] >> 1)
            size, urn_start = data[type_end + 1], type_end + 2
            if size & _MORE:
                size, urn_start = size - _MORE + (data[urn_start] << 7), urn_start + 1
            usual = data[5] == _NULL and data[type_end] == _PRESENT and data[urn_start - 1] < _MORE
            if not usual or data[6] & _NOT_ONE_BYTE or size & _NEGATIVE:
                return False
            urn_end = urn_start + (size >> 1)
            entity_type, rest = data[7:type_end], data[urn_end : urn_end + 4 + (data[urn_end + 3] >> 1)]
            return verdict(entity_type, rest) or (reads_urn and judge(entity_type, rest, data[urn_start:urn_end]))
        except (IndexError, UnicodeDecodeError):
            return False

    return rejects


def _for_platform_events(wanted: EventFilter) -> Prefilter:
    bodies = {_avro_text(name): _for_body(event_type, wanted) for name, event_type in PLATFORM_EVENTS.items()}
    names, content_type = b"|".join(map(re.escape, bodies)), re.escape(_avro_text("application/json"))
    split = re.compile(rb".{5}%b(%b)%b(.*)%b" % (_NUMBER, names, _NUMBER, content_type), re.DOTALL).fullmatch

    def rejects(data: bytes) -> bool:
        try:
            return (parts := split(data)) is not None and bodies[parts[1]](parts[2])
        except (*NOT_JSON, ValueError):
            return False

    return rejects


def _for_body(event_type: str, wanted: EventFilter) -> Prefilter:
    """Judges a platform event's JSON by those of its text fields that the filter reads."""
    fields = msgspec.structs.fields(EVENT_CLASSES[event_type])
    names = [each.name for each in fields if each.type in (str, str | None) and wanted._reads(event_type, each.name)]
    names = names or ["operation"]
    decode, read = decoder(EVENT_CLASSES[event_type]).decode, attrgetter(*names)

    @lru_cache(_REMEMBERED_VERDICTS)
    def verdict(found: Any) -> bool:
        values = found if len(names) > 1 else [found]
        return not wanted._may_match(event_type, dict(zip(names, values, strict=True)))

    return lambda body: verdict(read(decode(body)))


def _avro_text(text: str) -> bytes:
    return bytes([2 * len(text)]) + text.encode()
