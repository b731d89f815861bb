"""The contract of a reader that owns its cursor: it joins no group and commits nothing."""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

import msgspec

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub._decoders import convert, refusing
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.events.envelope import EventEnvelope

CURSOR_VERSION = 1


class CursorExpiredError(MetahubError):
    """Events after the cursor are no longer kept. Start again from a time, and reconcile what was missed."""


class Cursor(msgspec.Struct):
    """A position in the topics. Whatever has no offset here starts at `since_ms`."""

    version: int
    source: Literal["kafka", "http"]
    since_ms: int
    partitions: dict[str, dict[int, int]] = {}
    offset_ids: dict[str, str] = {}

    @classmethod
    def load(cls, data: Any, source: str) -> Self:
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > CURSOR_VERSION:
            raise ConfigError(f"The cursor has format version {version}; upgrade airflow-provider-metahub to read it")
        with refusing("Not an event cursor", ConfigError):
            cursor = convert(data, cls, str_keys=True)
        if cursor.source != source:
            raise ConfigError(f"The cursor was made by reading {cursor.source} and means nothing to {source}")
        return cursor


class EventReader(Closing, ABC):
    """Reads matching events in batches. Calls block, and only one thread may use a reader at a time."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor

    @abstractmethod
    def read(self, timeout: float = 1.0) -> list[EventEnvelope]:
        """The matches of the next batch, often none. Waits about `timeout` seconds when there is nothing to read.

        Undecodable messages are logged and passed. UnavailableError skips nothing, so the call can be repeated.
        A throttled poll route gives no events after a short pause. Raises CursorExpiredError rather than jump over
        deleted events.
        """

    @property
    @abstractmethod
    def caught_up(self) -> bool:
        """Whether everything that existed at the first `read` has been returned."""

    @property
    def cursor(self) -> dict[str, Any]:
        """The position after the last `read`, as JSON, for `open_reader(cursor=...)`."""
        saved: dict[str, Any] = msgspec.to_builtins(self._cursor, str_keys=True)
        return saved
