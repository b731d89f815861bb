"""What could not be sent: one immutable JSON Lines object per emission and connection.

The first line gives the format and its version, and the second is the emission. The name gives the time, an id and
the connection, so a listing tells what waits without reading anything.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from airflow_provider_metahub._decoders import decode
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError
from airflow_provider_metahub.lineage.sending.outbox_stores import Store

_HEADER = {"format": "metahub-outbox", "version": 1}
_NAME = re.compile(r"(\d{13})-\w+-(.+)\.jsonl")
_DROPS = "dropped.json"
# Listing for every entry of a burst would take quadratic time.
_LISTING_SECONDS = 2


class Entry(NamedTuple):
    name: str
    time_ms: int
    conn_id: str
    size_bytes: int


class _Drops(msgspec.Struct):
    version: int
    dropped: int


class Outbox:
    """Any number of processes may share one. Those that write at the same moment may each pass a limit by a little.

    A failure of the storage is a DeliveryError.
    """

    def __init__(self, store: Store, location: str, *, max_entries: int, max_bytes: int) -> None:
        self._store = store
        self.location = location
        self._max_entries = max_entries
        self._max_bytes = max_bytes
        self._entries = self._bytes = 0
        self._listed_at = float("-inf")

    def entries(self) -> list[Entry]:
        """Oldest first."""
        with self._storage("list"):
            sizes = self._store.sizes()
        names = filter(None, map(_NAME.fullmatch, sorted(sizes)))
        entries = [Entry(name[0], int(name[1]), unquote(name[2]), sizes[name[0]]) for name in names]
        self._entries, self._bytes = len(entries), sum(entry.size_bytes for entry in entries)
        self._listed_at = time.monotonic()
        return entries

    def put(self, conn_id: str, time_ms: int, emission_id: str, emission: bytes) -> None:
        """Keep one line of JSON. A full outbox counts it as dropped, and raises."""
        content = b"%b\n%b\n" % (msgspec.json.encode(_HEADER), emission)
        if time.monotonic() - self._listed_at > _LISTING_SECONDS:
            self.entries()
        with self._storage("write to"):
            if self._entries < self._max_entries and self._bytes + len(content) <= self._max_bytes:
                self._store.write(f"{time_ms:013d}-{emission_id}-{quote(conn_id, safe='')}.jsonl", content)
                self._entries += 1
                self._bytes += len(content)
                return
            dropped = self.dropped() + 1
            self._store.write(_DROPS, msgspec.json.encode(_Drops(1, dropped)))
        raise DeliveryError(
            f"the outbox at {self.location} is full, with {self._entries:,} entries of {self._bytes:,} bytes, and has "
            f"dropped {dropped:,} so far; raise [metahub] outbox_max_entries or outbox_max_bytes"
        )

    def try_writing(self) -> None:
        with self._storage("write to"):
            self._store.write(name := f".check-{os.urandom(8).hex()}", b"")
            self._store.delete(name)

    def read(self, entry: Entry) -> bytes | None:
        """The emission, or None if another process has delivered it meanwhile."""
        with self._storage("read"):
            try:
                header, _, emission = self._store.read(entry.name).partition(b"\n")
            except FileNotFoundError:
                return None
        if header != msgspec.json.encode(_HEADER):
            raise InvalidRecordError("it is damaged, or was written by a newer release")
        return emission

    def remove(self, entry: Entry) -> None:
        with self._storage("delete from"):
            self._store.delete(entry.name)
        self._listed_at = float("-inf")

    def dropped(self) -> int:
        """How many entries found the outbox full. Drops at the same moment may count as one."""
        with self._storage("read"):
            try:
                return decode(self._store.read(_DROPS), _Drops).dropped
            except (FileNotFoundError, msgspec.DecodeError):
                return 0

    @contextmanager
    def _storage(self, action: str) -> Iterator[None]:
        try:
            yield
        except DeliveryError:
            raise
        except Exception as error:  # noqa: BLE001 - each object storage has errors of its own
            raise DeliveryError(f"cannot {action} the outbox at {self.location}: {redact(str(error))}") from None
