"""The failed-events log: JSON Lines, one event or undecodable message to a line."""

import codecs
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import quote

import msgspec

from airflow_provider_metahub._decoders import convert, decode
from airflow_provider_metahub._files import append_lines, locked
from airflow_provider_metahub.errors import ConfigError, DeliveryError, InvalidRecordError, MetahubError
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope

VERSION = 1


class FailedEventsLog:
    """Processes of one name may append while another replays."""

    def __init__(self, parent: Path, pipeline_name: str) -> None:
        self._folder = Path(os.path.expanduser(parent), quote(pipeline_name, safe="").replace(".", "%2E"))
        self.path = self._folder / "failed_events.log"

    def prepare(self) -> None:
        """Find out now, and not at the first failure, that nothing can be saved."""
        try:
            append_lines(self.path, [])
        except OSError as error:
            raise ConfigError(f"Cannot write {self.path}: {error.strerror}. Set options.failed_events_dir") from None

    def save(self, failed: EventEnvelope | Undecodable, error: str) -> None:
        content = failed.to_dict() if isinstance(failed, EventEnvelope) else {"undecodable": failed}
        printable = error.encode(errors="backslashreplace").decode()
        entry = {"version": VERSION, "failed_at_ms": int(time.time() * 1000), "error": printable, **content}
        self.keep(msgspec.json.encode(entry))

    def keep(self, line: bytes) -> None:
        try:
            append_lines(self.path, [line])
        except OSError as error:
            raise DeliveryError(f"Cannot write {self.path}: {error.strerror}; the event will come again") from None

    def count(self) -> int:
        return sum(1 for _ in _lines(self.path))

    def drain(self, handle: Callable[[bytes], None], stopping: Event) -> None:
        """Take each line out of the log and pass it on. A line stays if `handle` raises or is never called."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._folder / "replay.lock", wait=False))
            except BlockingIOError:
                raise MetahubError(f"Another replay of {self.path} is running") from None
            for file in self._set_aside():
                self._drain_file(file, handle, stopping)

    def _set_aside(self) -> list[Path]:
        """The log is moved, to tell old failures from new. What a killed replay had moved comes first."""
        for file in [*self._folder.glob("replaying-*.log"), self.path]:
            _refuse_newer(file)
        with locked(self.path):
            self.path.rename(self._folder / f"replaying-{time.time_ns()}.log")
        return sorted(self._folder.glob("replaying-*.log"))

    def _drain_file(self, file: Path, handle: Callable[[bytes], None], stopping: Event) -> None:
        lines, unhandled = _lines(file), []
        try:
            for line in lines:
                unhandled = [line]
                if stopping.is_set():
                    break
                handle(line)
                unhandled = []
        finally:
            append_lines(self.path, chain(unhandled, lines))
            file.unlink()


def parse_entry(line: bytes) -> EventEnvelope | Undecodable:
    """Also reads the official runner's lines, which have no version. Raises InvalidRecordError."""
    try:
        entry = decode(line, dict[str, Any])
        if "undecodable" in entry:
            return convert(entry["undecodable"], Undecodable)
    except (ValueError, RecursionError) as error:
        raise InvalidRecordError(f"Not an entry of the failed-events log: {error}") from None
    return EventEnvelope.from_dict(entry)


class _Versioned(msgspec.Struct):
    version: int = VERSION


def _refuse_newer(file: Path) -> None:
    for line in _lines(file):
        try:
            version = decode(line, _Versioned).version
        except (ValueError, RecursionError):
            continue  # Replay reports such a line, and keeps it.
        if version > VERSION:
            raise ConfigError(f"{file} has format version {version}; upgrade airflow-provider-metahub to replay it")


def _lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        yield from filter(None, (line.removeprefix(codecs.BOM_UTF8).strip() for line in lines))
