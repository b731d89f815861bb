"""Counts the values of JSON without building them. Built, `[]` takes twenty times the memory of its text."""

from array import array
from collections.abc import Iterator
from itertools import accumulate, compress
from operator import countOf

import msgspec

from airflow_provider_metahub.errors import InvalidRecordError

# Twice what the largest schema that DataHub takes would hold.
MAX_RECORD_VALUES = 2_000_000
#: A value and its comma take two bytes, so no shorter text needs counting.
ALWAYS_FITS_BYTES = 2 * MAX_RECORD_VALUES

_WINDOW_BYTES = 256 * 1024
_NO_STRUCTURE = bytes(set(range(256)) - set(b"[]{},"))
_DEPTH_CHANGES = bytes(1 if byte in b"[{" else 255 if byte in b"]}" else 0 for byte in range(256))
_COMMAS = bytes(byte == ord(",") for byte in range(256))


def check_value_count(text: bytes | str | msgspec.Raw) -> None:
    if has_too_many_values(text):
        raise InvalidRecordError(f"the record holds more than {MAX_RECORD_VALUES:,} values")


def has_too_many_values(text: bytes | str | msgspec.Raw) -> bool:
    if len(text) <= ALWAYS_FITS_BYTES:
        return False
    parts = _outside_strings(text.encode(errors="replace") if isinstance(text, str) else bytes(text))
    # Each value but the outermost follows a comma, or an opening bracket that is not closed at once.
    counts = (sum(map(part.count, b",[{")) - part.count(b"[]") - part.count(b"{}") for part in parts)
    return any(total >= MAX_RECORD_VALUES for total in accumulate(counts))


def has_too_many_entries(text: bytes) -> bool:
    """Whether a list has too many entries of its own, whatever each of them holds."""
    depth = commas = 0
    for part in _outside_strings(text):
        signs = part.translate(None, _NO_STRUCTURE)
        depths = list(accumulate(array("b", signs.translate(_DEPTH_CHANGES)), initial=depth))
        commas += countOf(compress(depths, signs.translate(_COMMAS)), 1)
        if commas >= MAX_RECORD_VALUES:
            return True
        depth = depths[-1]
    return False


def _outside_strings(text: bytes) -> Iterator[bytes]:
    """The text in parts, with one quote in place of each string."""
    is_inside, is_escaped = 0, False
    for start in range(0, len(text), _WINDOW_BYTES):
        part = text[start + is_escaped : start + _WINDOW_BYTES].replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = part.split(b'"')
        yield b'"'.join(pieces[is_inside::2])
        is_inside, is_escaped = (is_inside + len(pieces) - 1) % 2, part.endswith(b"\\")
