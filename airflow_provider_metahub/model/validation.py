"""Checks an aspect against its schema and brings it into the server's JSON.

Input that is already in that form takes one typed decode. Only the rest is walked in Python: nulls, Avro's
names and wrappers, and fields from a newer schema than ours.
"""

from functools import reduce
from operator import getitem
from typing import Any

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, decoder
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.catalogue import aspect_class
from airflow_provider_metahub.model.records import convert_record
from airflow_provider_metahub.model.value_counts import ALWAYS_FITS_BYTES, check_value_count

Json = bytes | msgspec.Raw

_encode = msgspec.json.Encoder().encode


def check_aspect(aspect_name: str, value: Json) -> tuple[bytes, bool]:
    """Compact JSON with defaults filled in and nulls left out, and whether our schemas cover all of it.

    Custom aspects and unknown fields pass through.
    """
    cls = aspect_class(aspect_name)
    if cls is None:
        return _encode(_parse_object(value)), False
    if len(value) > ALWAYS_FITS_BYTES:
        check_value_count(value)
    try:
        return _encode(decoder(cls).decode(value)), True
    except NOT_JSON:
        record, unknown = convert_record(_parse_object(value), cls)
    obj = record.to_obj()
    for (*parents, key), item in unknown.items():
        parent: Any = reduce(getitem, parents, obj)  # type: ignore[arg-type]
        parent[key] = item
    return _encode(obj), not unknown


def parse_json(value: Json | str) -> Any:
    check_value_count(value)
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise InvalidRecordError(f"the value is not JSON: {error}") from None
    except RecursionError:
        raise InvalidRecordError("the value is nested too deeply") from None


def _parse_object(value: Json) -> dict[str, Any]:
    obj = parse_json(value)
    if not isinstance(obj, dict):
        raise InvalidRecordError("an aspect must be a JSON object")
    return obj
