"""The parts of dbt's `run_results.json` and `manifest.json` that lineage needs."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from airflow_provider_metahub._decoders import convert, decode, refusing
from airflow_provider_metahub.errors import InvalidRecordError

RESULTS, MANIFEST = "run_results.json", "manifest.json"
MAX_BYTES = 2**30
# The other commands, such as `compile` and `docs generate`, write results too, and change nothing.
COMMANDS = ("build", "clone", "retry", "run", "seed", "snapshot", "test")
# Up to this many, nodes are searched for one by one, which leaves the rest of a large manifest unread.
_FEW_NODES = 24
_OBJECT = re.compile(rb":\s*\{")


class Metadata(Struct):
    invocation_id: str
    generated_at: datetime
    adapter_type: str | None = None
    project_name: str | None = None


class Timing(Struct):
    name: str
    started_at: datetime | None = None
    completed_at: datetime | None = None


class Result(Struct):
    unique_id: str
    status: str
    timing: list[Timing] = []
    adapter_response: dict[str, Any] = {}
    failures: int | None = None
    compiled_code: str | None = None


class RunResults(Struct):
    metadata: Metadata
    results: list[Result]
    args: dict[str, Any] = {}


class DependsOn(Struct):
    nodes: list[str] = []


class NodeConfig(Struct):
    materialized: str | None = None


class TestMetadata(Struct):
    name: str
    namespace: str | None = None


class Node(Struct):
    """A model, seed, snapshot, source or test."""

    unique_id: str
    resource_type: str
    name: str
    relation_name: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    language: str = "sql"
    compiled_code: str | None = None
    config: NodeConfig | None = None
    depends_on: DependsOn | None = None
    checksum: dict[str, str] = {}
    column_name: str | None = None
    test_metadata: TestMetadata | None = None

    @property
    def parents(self) -> list[str]:
        return list(dict.fromkeys(self.depends_on.nodes)) if self.depends_on else []

    @property
    def materialized(self) -> str | None:
        return self.config.materialized if self.config else None


class _Whole(Struct):
    metadata: Metadata
    nodes: dict[str, Raw]
    sources: dict[str, Raw] = {}


class Manifest:
    """Reads only the nodes that are asked for."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._nodes: dict[str, Node | None] = {}
        self._whole: _Whole | None = None
        found = self._search("metadata")
        self.metadata = convert(found, Metadata) if found else self._read_whole().metadata

    def expect(self, count: int) -> None:
        if count > _FEW_NODES:
            self._read_whole()

    def node(self, unique_id: str) -> Node | None:
        if unique_id not in self._nodes:
            if self._whole is None and len(self._nodes) < 2 * _FEW_NODES and (found := self._search(unique_id)):
                self._nodes[unique_id] = convert(found, Node) if "resource_type" in found else None
            else:
                whole = self._read_whole()
                raw = whole.nodes.get(unique_id) or whole.sources.get(unique_id)
                self._nodes[unique_id] = decode(raw, Node) if raw else None
        return self._nodes[unique_id]

    def _read_whole(self) -> _Whole:
        self._whole = self._whole or decode(self._data, _Whole)
        return self._whole

    def _search(self, name: str) -> dict[str, Any] | None:
        """The first object under this key. Inside a text the key's quotes would be escaped."""
        key, at = json.dumps(name).encode(), 0
        while (at := self._data.find(key, at)) >= 0:
            at += len(key)
            if opening := _OBJECT.match(self._data, at):
                return self._object_at(opening.end() - 1)
        return None

    def _object_at(self, start: int) -> dict[str, Any] | None:
        for size in (2**15, 2**19, 2**23):
            try:
                found, _ = json.JSONDecoder().raw_decode(self._data[start : start + size].decode(errors="ignore"))
            except ValueError:
                continue
            return dict(found)
        return None


def read_results(folder: Path) -> RunResults:
    with _reading(folder / RESULTS) as data:
        return decode(data, RunResults)


@contextmanager
def open_manifest(folder: Path) -> Iterator[Manifest]:
    with _reading(folder / MANIFEST) as data:
        yield Manifest(data)


def target_in(folder: str | os.PathLike[str]) -> Path:
    """The folder that has the results: this one, or the one that dbt makes in a project."""
    path = Path(folder).expanduser()
    path = path.parent if path.name in (RESULTS, MANIFEST) else path
    return path if (path / RESULTS).exists() or not (path / "target").is_dir() else path / "target"


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    """No memory map, since dbt may empty the file meanwhile, and that would kill the process."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidRecordError(f"{path.name} is over 1 GiB")
        data = path.read_bytes()
    except OSError as error:
        raise InvalidRecordError(f"{path.name} cannot be read: {error.strerror}") from None
    with refusing(f"{path.name} is not as dbt writes it", InvalidRecordError):
        yield data
