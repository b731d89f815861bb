"""The SQLite database: the latest aspects, timeseries values, and the log of changes."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from airflow_provider_metahub._decoders import decode
from airflow_provider_metahub.errors import ConfigError

Json = dict[str, Any]

FORMAT_VERSION = 1
_APPLICATION_ID = 0x4D487362
_SCHEMA = f"""
BEGIN;
CREATE TABLE aspects (urn TEXT, name TEXT, value BLOB, metadata BLOB, generated INTEGER, PRIMARY KEY (urn, name));
CREATE INDEX aspects_by_name ON aspects (name, urn);
CREATE TABLE timeseries (
    urn TEXT, name TEXT, timestamp INTEGER, identity BLOB, value BLOB, metadata BLOB,
    PRIMARY KEY (urn, name, timestamp, identity)
);
CREATE TABLE log (position INTEGER PRIMARY KEY, urn TEXT, entry BLOB);
CREATE TABLE events (
    topic TEXT, offset INTEGER, position INTEGER, time INTEGER, name TEXT, payload BLOB, PRIMARY KEY (topic, offset)
);
CREATE TABLE marks (name TEXT PRIMARY KEY, value INTEGER);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_encode = msgspec.json.encode
_decode = msgspec.json.decode


class Stored(NamedTuple):
    """An aspect's value and system metadata; `generated` marks one that the server added by itself."""

    value: Json
    metadata: Json
    generated: bool = False


class LogEntry(msgspec.Struct, omit_defaults=True):
    """One metadata change log record. `related` keeps what an event needs from another aspect as it was then."""

    time: int
    urn: str
    name: str
    topic: str
    change_type: str
    value: Json | None = None
    metadata: Json | None = None
    previous: Json | None = None
    previous_metadata: Json | None = None
    related: Json | None = None
    actor: str | None = None


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def entity_type_of(urn: str) -> str:
    return urn.split(":", 3)[2] if urn.count(":") > 2 else ""


class Store:
    """One connection that every thread shares. Holding `lock` gives a consistent view over several reads."""

    def __init__(self, path: Path | None) -> None:
        self.lock = threading.RLock()
        try:
            self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
            self._prepare()
        except sqlite3.Error as error:
            raise ConfigError(f"cannot use {path} as the sandbox's database: {error}") from error

    def _prepare(self) -> None:
        owner, version = self.rows("SELECT * FROM pragma_application_id, pragma_user_version")[0]
        if not self.rows("SELECT 1 FROM sqlite_master"):
            self._db.executescript(_SCHEMA)
        elif owner != _APPLICATION_ID or version > FORMAT_VERSION:
            self._db.close()
            newer = f"its format is {version} and this release reads up to {FORMAT_VERSION}; upgrade the package"
            raise sqlite3.DatabaseError(newer if owner == _APPLICATION_ID else "it belongs to another program")
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        """Close a database file. One in memory stays readable, so a test can look at it after its `with` block."""
        with self.lock:
            if self.rows("PRAGMA database_list")[0][2]:
                self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.lock, self._db:
            yield

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        with self.lock:
            return self._db.execute(sql, parameters).fetchall()

    def get(self, urn: str, name: str) -> Stored | None:
        rows = self.rows("SELECT value, metadata, generated FROM aspects WHERE urn = ? AND name = ?", urn, name)
        return _stored(*rows[0]) if rows else None

    def version(self, urn: str, name: str, version: int) -> Stored | None:
        """The aspect as DataHub numbers it: 0 is the latest, and 1 the oldest of those that were replaced."""
        latest = self.get(urn, name)
        if latest is None or version == 0:
            return latest
        for entry in (entry for _, entry in self.log_of(urn) if (entry.name, entry.change_type) == (name, "UPSERT")):
            if not entry.previous_metadata:
                # The aspect began anew here, so whatever came before was erased.
                break
            if entry.previous != entry.value and entry.previous_metadata["version"] == str(version):
                return Stored(entry.previous or {}, entry.previous_metadata)
        return None

    def value(self, urn: str, name: str) -> Json:
        """The aspect's value, empty if there is none."""
        rows = self.rows("SELECT value FROM aspects WHERE urn = ? AND name = ?", urn, name)
        return _decode(rows[0][0], type=dict) if rows else {}

    def aspects(self, urn: str) -> dict[str, Stored]:
        rows = self.rows("SELECT name, value, metadata, generated FROM aspects WHERE urn = ?", urn)
        return {name: _stored(*columns) for name, *columns in rows}

    def values(self, name: str) -> dict[str, Json]:
        """One aspect of every entity that has it, by URN."""
        return {urn: _decode(value) for urn, value in self.rows("SELECT urn, value FROM aspects WHERE name = ?", name)}

    def urns(self, entity_type: str | None = None) -> list[str]:
        prefix = f"urn:li:{entity_type}" if entity_type else "urn"
        sql = "SELECT DISTINCT urn FROM aspects WHERE urn > ? AND urn < ? ORDER BY urn"
        return [urn for (urn,) in self.rows(sql, f"{prefix}:", f"{prefix};")]

    def exists(self, urn: str) -> bool:
        return bool(self.rows("SELECT 1 FROM aspects WHERE urn = ? LIMIT 1", urn))

    def is_removed(self, urn: str) -> bool:
        return bool(self.value(urn, "status").get("removed"))

    def put(self, urn: str, name: str, aspect: Stored) -> None:
        row = (urn, name, _encode(aspect.value), _encode(aspect.metadata), aspect.generated)
        self.rows("INSERT OR REPLACE INTO aspects VALUES (?, ?, ?, ?, ?)", *row)

    def remove(self, urn: str, name: str) -> None:
        self.rows("DELETE FROM aspects WHERE urn = ? AND name = ?", urn, name)

    def series(self, urn: str, name: str) -> list[Stored]:
        """The values of a timeseries aspect, newest first."""
        sql = "SELECT value, metadata, 0 FROM timeseries WHERE urn = ? AND name = ? ORDER BY timestamp DESC, rowid DESC"
        return [_stored(*row) for row in self.rows(sql, urn, name)]

    def series_names(self, urn: str) -> list[str]:
        return [name for (name,) in self.rows("SELECT DISTINCT name FROM timeseries WHERE urn = ?", urn)]

    def put_in_series(self, urn: str, name: str, aspect: Stored) -> None:
        """Add a value. As on DataHub it replaces one with the same time, granularity, message id and partition."""
        parts = [aspect.value.get(key) for key in ("eventGranularity", "messageId", "partitionSpec")]
        key = (urn, name, aspect.value["timestampMillis"], _encode(parts, order="sorted"))
        row = (*key, _encode(aspect.value), _encode(aspect.metadata))
        self.rows("INSERT OR REPLACE INTO timeseries VALUES (?, ?, ?, ?, ?, ?)", *row)

    def remove_from_series(self, urn: str, name: str, start_ms: int = -(2**63), end_ms: int = 2**63 - 1) -> int:
        sql = "DELETE FROM timeseries WHERE urn = ? AND name = ? AND timestamp BETWEEN ? AND ?"
        with self.lock:
            return self._db.execute(sql, (urn, name, start_ms, end_ms)).rowcount

    def append(self, entry: LogEntry) -> None:
        self.rows("INSERT INTO log VALUES (NULL, ?, ?)", entry.urn, _encode(entry))

    def log_end(self) -> int:
        """The position that the next log entry will get."""
        return int(self.rows("SELECT coalesce(max(position), 0) + 1 FROM log")[0][0])

    def log_from(self, position: int, limit: int) -> list[tuple[int, LogEntry]]:
        return self._entries("WHERE position >= ? ORDER BY position LIMIT ?", position, limit)

    def log_of(self, urn: str | None, limit: int = -1) -> list[tuple[int, LogEntry]]:
        """The entries of one entity, or of all, newest first."""
        return self._entries("WHERE urn = coalesce(?, urn) ORDER BY position DESC LIMIT ?", urn, limit)

    def mark(self, name: str) -> int:
        """A reader's place in the log or in a topic; 0 until it is set."""
        return next((value for (value,) in self.rows("SELECT value FROM marks WHERE name = ?", name)), 0)

    def set_mark(self, name: str, value: int) -> None:
        self.rows("INSERT OR REPLACE INTO marks VALUES (?, ?)", name, value)

    def _entries(self, clause: str, *parameters: object) -> list[tuple[int, LogEntry]]:
        rows = self.rows(f"SELECT position, entry FROM log {clause}", *parameters)
        return [(position, decode(entry, LogEntry)) for position, entry in rows]


def _stored(value: bytes, metadata: bytes, generated: int) -> Stored:
    return Stored(_decode(value), _decode(metadata), bool(generated))
