"""What has not been delivered: one immutable JSON Lines object per emission and connection.

The first line gives the format and its version, and the second is the emission. The name gives the time, an id and
the connection, and a small object beside it marks an entry that has failed or was set aside. So a listing tells what
waits without reading anything, and no two processes ever rewrite the same entry.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

import msgspec

from airflow_provider_metahub._decoders import NOT_JSON, decode, refusing
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.sending.outbox_stores import Store

# Version 1 has SQL with its literals, which is made safe when it is read.
_FORMAT, _VERSION = "metahub-outbox", 2
_NAME = re.compile(r"(\d{13})-\w+-(.+)\.jsonl")
_DROPS = "dropped.json"
# Listing for every entry of a burst would take quadratic time.
_LISTING_SECONDS = 2
_MAX_REASON_CHARACTERS = 1_000

State = Literal["failed", "aside"]
_STATES: tuple[State, ...] = ("aside", "failed")


class Entry(NamedTuple):
    """One that has `failed` still waits. One that is `aside` is not tried until a person asks."""

    name: str
    time_ms: int
    conn_id: str
    size_bytes: int
    state: State | None = None


class Mark(msgspec.Struct):
    version: int
    since_ms: int
    reason: str


class UnreadableError(DeliveryError):
    """This entry may be sound, for another user or a later release."""


class _Header(msgspec.Struct):
    format: Literal["metahub-outbox"]
    version: int


class _Drops(msgspec.Struct):
    version: int
    dropped: int


class Outbox:
    """Any number of processes may share one. Those that write at the same moment may each pass a limit by a little.

    The limits hold for the entries that wait, and again for those set aside. A failure of the storage is a
    DeliveryError.
    """

    def __init__(self, store: Store, location: str, *, max_entries: int, max_bytes: int) -> None:
        self._store = store
        self.location = location
        self._waiting, self._aside = _Room(max_entries, max_bytes), _Room(max_entries, max_bytes)
        self._sizes: dict[str, int] = {}
        self._listed_at = float("-inf")

    def entries(self) -> list[Entry]:
        """Those that wait, oldest first."""
        return [entry for entry in self.all_entries() if entry.state != "aside"]

    def all_entries(self) -> list[Entry]:
        sizes = self._list()
        entries = [
            Entry(name[0], int(name[1]), unquote(name[2]), sizes[name[0]], _state(name[0], sizes))
            for name in filter(None, map(_NAME.fullmatch, sorted(sizes)))
        ]
        self._waiting.sizes = {entry.name: entry.size_bytes for entry in entries if entry.state != "aside"}
        self._aside.sizes = {entry.name: entry.size_bytes for entry in entries if entry.state == "aside"}
        self._listed_at = time.monotonic()
        return entries

    def put(self, conn_id: str, report: Report) -> Entry:
        content = b"%b\n%b\n" % (msgspec.json.encode({"format": _FORMAT, "version": _VERSION}), report.encode())
        name = f"{report.time_ms:013d}-{report.id}-{quote(conn_id, safe='')}.jsonl"
        if time.monotonic() - self._listed_at > _LISTING_SECONDS:
            self.all_entries()
        if not self._waiting.has_room(len(content)):
            raise DeliveryError(
                f"the outbox at {self.location} is full, with {self._waiting}; "
                "raise [metahub] outbox_max_entries or outbox_max_bytes"
            )
        with self._storage("write to"):
            self._store.write(name, content)
        self._waiting.sizes[name] = len(content)
        return Entry(name, report.time_ms, conn_id, len(content))

    def try_writing(self) -> None:
        with self._storage("write to"):
            self._store.write(name := f".check-{os.urandom(8).hex()}", b"")
            self._store.delete(name)

    def read(self, entry: Entry) -> Report | None:
        """None if another process has delivered it meanwhile. A damaged one raises InvalidRecordError."""
        with self._storage("read"):
            try:
                header, _, emission = self._store.read(entry.name).partition(b"\n")
            except FileNotFoundError:
                return None
            except PermissionError:
                raise UnreadableError("it belongs to another user; let the folder's group write to it") from None
        with refusing("it is damaged", InvalidRecordError):
            if decode(header, _Header).version > _VERSION:
                raise UnreadableError("it was written by a newer release")
        return Report.decode(emission)

    def remove(self, entry: Entry) -> None:
        with self._storage("delete from"):
            self._store.delete(entry.name)
        self._waiting.sizes.pop(entry.name, None)
        self.unmark(entry)

    def mark(self, entry: Entry, state: State, reason: str) -> None:
        if state == "aside" and not self._aside.has_room(entry.size_bytes):
            raise DeliveryError(f"no more can be set aside, after {self._aside}; replay or discard them")
        mark = Mark(1, time.time_ns() // 1_000_000, reason[:_MAX_REASON_CHARACTERS])
        with self._storage("write to"):
            self._store.write(f"{entry.name}.{state}", msgspec.json.encode(mark))
        if state == "aside":
            self._aside.sizes[entry.name] = self._waiting.sizes.pop(entry.name, entry.size_bytes)

    def mark_of(self, entry: Entry) -> Mark | None:
        with self._storage("read"), suppress(FileNotFoundError, PermissionError, *NOT_JSON):
            return decode(self._store.read(f"{entry.name}.{entry.state}"), Mark) if entry.state else None
        return None

    def unmark(self, entry: Entry) -> None:
        with self._storage("delete from"):
            for state in _STATES[::-1] if entry.state else ():
                self._store.delete(f"{entry.name}.{state}")

    def remove_stray_marks(self) -> None:
        """Of the last listing. One is left when a process marks an entry that another has just delivered."""
        with self._storage("delete from"):
            for name in list(self._sizes):
                entry, _, state = name.rpartition(".")
                if state in _STATES and _NAME.fullmatch(entry) and entry not in self._sizes:
                    self._store.delete(name)

    def count_drop(self) -> int:
        """Returns the count so far. Drops at the same moment may count as one."""
        dropped = self.dropped() + 1
        with self._storage("write to"):
            try:
                self._store.write(_DROPS, msgspec.json.encode(_Drops(1, dropped)))
            except OSError:
                # A full disk still takes an empty file.
                self._store.write(f"{_DROPS}.{dropped}", b"")
            for name in [name for name in self._sizes if _count_in(name)]:
                self._store.delete(name)
        return dropped

    def dropped(self) -> int:
        """How many reports could not be kept."""
        counts = list(map(_count_in, self._list()))
        with self._storage("read"), suppress(FileNotFoundError, *NOT_JSON):
            counts.append(decode(self._store.read(_DROPS), _Drops).dropped)
        return max(counts, default=0)

    def _list(self) -> dict[str, int]:
        with self._storage("list"):
            sizes = self._sizes = self._store.sizes()
        return sizes

    @contextmanager
    def _storage(self, action: str) -> Iterator[None]:
        try:
            yield
        except DeliveryError:
            raise
        except Exception as error:  # noqa: BLE001 - each object storage has errors of its own
            raise DeliveryError(f"cannot {action} the outbox at {self.location}: {redact(str(error))}") from None


class _Room:
    def __init__(self, max_entries: int, max_bytes: int) -> None:
        self.sizes: dict[str, int] = {}
        self._max_entries, self._max_bytes = max_entries, max_bytes

    def has_room(self, size_bytes: int) -> bool:
        return len(self.sizes) < self._max_entries and sum(self.sizes.values()) + size_bytes <= self._max_bytes

    def __str__(self) -> str:
        return f"{len(self.sizes):,} entries of {sum(self.sizes.values()):,} bytes"


def _state(name: str, sizes: dict[str, int]) -> State | None:
    return next((state for state in _STATES if f"{name}.{state}" in sizes), None)


def _count_in(name: str) -> int:
    stem, _, count = name.rpartition(".")
    return int(count) if stem == _DROPS and count.isdecimal() else 0
