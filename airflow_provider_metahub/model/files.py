"""Reads metadata files of any size in bounded memory, and writes our own JSON Lines."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from typing import IO, Any, TypeVar, cast

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, decoder
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.intake import FileRecord, Stray, from_file_record, from_text
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.model.value_counts import MAX_RECORD_VALUES, has_too_many_entries, has_too_many_values

RECORDS_FORMAT, RECORDS_VERSION = "metahub-records", 1
RECORDS_HEADER = msgspec.json.encode({"format": RECORDS_FORMAT, "version": RECORDS_VERSION}) + b"\n"

Outcome = list[Proposal] | InvalidRecordError
T = TypeVar("T")

# Room for the largest aspect that DataHub takes, escaped and indented.
MAX_RECORD_BYTES = 64 * 1024 * 1024
_CHUNK_BYTES = 256 * 1024
_RECORD_START = re.compile(rb',\s*\{\s*"(?:auditHeader|%b)"' % "|".join(FileRecord.__struct_fields__).encode())
_decode_together = decoder(list[FileRecord | Stray]).decode


def encode_line(proposal: Proposal, **notes: object) -> bytes:
    """One line of a records file. Readers ignore the `notes`, which are for people."""
    aspect = None if proposal.value is None else {"json": msgspec.Raw(proposal.value)}
    return msgspec.json.encode(proposal.envelope(aspect) | notes) + b"\n"


def read_records(stream: IO[bytes]) -> Iterator[Outcome]:
    """Yield the proposals of each record, or what is wrong with it, from a JSON list, one object or JSON Lines.

    Raises InvalidRecordError where the file itself cannot be read any further.
    """
    head = stream.read(_CHUNK_BYTES)
    chunks: Iterator[bytes] = chain([head], iter(lambda: stream.read(_CHUNK_BYTES), b""))
    if (encoding := json.detect_encoding(head)) != "utf-8":
        chunks = codecs.iterencode(codecs.iterdecode(chunks, encoding), "utf-8")
    try:
        head = next((chunk for chunk in chunks if chunk.strip()), b"")
        if not head:
            raise InvalidRecordError("the file is empty")
        yield from _read_list(head, chunks) if head.lstrip().startswith(b"[") else _read_objects(chain([head], chunks))
    except UnicodeError:
        raise InvalidRecordError(f"the file is not valid {encoding.upper()} text") from None


def _read_list(head: bytes, chunks: Iterator[bytes]) -> Iterator[Outcome]:
    pending, first_line, next_try = bytearray(head), 1, 0
    for chunk in chunks:
        pending += chunk
        if len(pending) < next_try:
            continue
        records, end = _decode_whole_records(pending)
        if end:
            first_line += pending.count(b"\n", 0, end)
            pending[: end + 1] = b"["
        elif len(pending) > MAX_RECORD_BYTES:
            raise _too_large(first_line)
        # Waiting for twice as much keeps the work linear when a record is huge or the file is malformed.
        next_try = 0 if end else min(2 * len(pending), MAX_RECORD_BYTES + 1)
        yield from _outcomes(records)
    try:
        records = _decode_list(bytes(pending))
    except NOT_JSON as error:
        raise _unreadable(error, pending, first_line) from None
    yield from _outcomes(records)


def _decode_list(text: bytes) -> list[Any]:
    """The entries are left as text if one of them may be too large to build, or holds a number out of range."""
    if has_too_many_values(text):
        decoder(msgspec.Raw).decode(text)
        if text.count(b",") >= MAX_RECORD_VALUES and has_too_many_entries(text):
            raise InvalidRecordError(f"the list holds more than {MAX_RECORD_VALUES:,} entries that are no records")
    else:
        with suppress(msgspec.ValidationError):
            return cast(list[Any], _decode_together(text))
    return cast(list[Any], decoder(list[msgspec.Raw]).decode(text))


def _outcomes(records: list[Any]) -> Iterator[Outcome]:
    read: Callable[[Any], list[Proposal]]
    read = from_text if records and isinstance(records[0], msgspec.Raw) else from_file_record
    return (_attempt(read, record) for record in records)


def _decode_whole_records(pending: bytearray) -> tuple[list[Any], int]:
    """Decode the list up to a comma near its end. Only a comma between two records leaves valid JSON before it."""
    for start in (len(pending) - len(pending) // 16, 0):
        commas = [found.start() for found in _RECORD_START.finditer(pending, start)]
        for comma in commas[:-4:-1]:
            try:
                return _decode_list(b"".join((memoryview(pending)[:comma], b"]"))), comma
            except NOT_JSON:
                continue
    return [], 0


def _read_objects(chunks: Iterator[bytes]) -> Iterator[Outcome]:
    lines = _lines(chunks)
    first = next(line for line in lines if line.strip())
    try:
        opening = decoder(msgspec.Raw if has_too_many_values(first) else Any).decode(first)
    except NOT_JSON as error:
        # A line that is closed, and wrong in itself, starts no longer object: it is the first of JSON Lines.
        if "truncated" in str(error) or not first.rstrip().endswith(b"}"):
            yield _read_one(chain([first], lines))
            return
        opening = None
    if isinstance(opening, dict) and opening.get("format") == RECORDS_FORMAT:
        if opening.get("version") != RECORDS_VERSION:
            raise InvalidRecordError(f"the file has format version {opening.get('version')!s:.100}; upgrade to read it")
    else:
        lines = chain([first], lines)
    del opening
    yield from (_attempt(from_text, line) for line in lines if line.strip())


def _read_one(lines: Iterator[bytes]) -> Outcome:
    whole = bytearray()
    for line in lines:
        whole += line
        if len(whole) > MAX_RECORD_BYTES:
            raise _too_large(1)
    text = bytes(whole)
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except NOT_JSON as error:
        raise _unreadable(error, text, 1) from None
    return _attempt(from_text, text)


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    unfinished, number = bytearray(), 1
    for chunk in chunks:
        for piece in BytesIO(chunk):
            unfinished += piece
            if len(unfinished) > MAX_RECORD_BYTES:
                raise _too_large(number)
            if piece.endswith(b"\n"):
                yield bytes(unfinished)
                unfinished.clear()
                number += 1
    yield bytes(unfinished)


def _too_large(line: int) -> InvalidRecordError:
    limit = f"{MAX_RECORD_BYTES / 1024**2:g} MiB"
    return InvalidRecordError(f"from line {line} on, a record is larger than {limit}, or the JSON is malformed")


def _attempt(read: Callable[[T], list[Proposal]], record: T) -> Outcome:
    try:
        return read(record)
    except InvalidRecordError as error:
        return error


def _unreadable(error: Exception, text: bytes | bytearray, first_line: int) -> InvalidRecordError:
    if isinstance(error, UnicodeError) or "UTF-8" in str(error):
        return InvalidRecordError("the file is not UTF-8 text; save it as UTF-8")
    if isinstance(error, RecursionError):
        return InvalidRecordError("the file is nested too deeply")
    reason, _, offset = str(error).partition(" (byte ")
    line = first_line + text.count(b"\n", 0, int(offset[:-1]) if offset else len(text))
    return InvalidRecordError(f"line {line}: {reason}")
