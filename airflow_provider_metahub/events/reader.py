"""The contract of a reader that owns its cursor: it joins no group and commits nothing."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple, Self

import msgspec

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub._decoders import convert, refusing
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.offsets import Offset

CURSOR_VERSION = 1


class CursorExpiredError(MetahubError):
    """Events after the cursor are no longer kept. Start again from a time, and reconcile what was missed."""

    # The first offsets that are kept, where that is the cause.
    _oldest: Offset | None = None


def expired(reason: str, oldest: Offset | None) -> CursorExpiredError:
    error = CursorExpiredError(f"The cursor has expired: {reason}")
    error._oldest = oldest
    return error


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

    def place_in(self, topic: str) -> Offset | None:
        if self.source == "http":
            return Offset.parse(self.offset_ids[topic]) if topic in self.offset_ids else None
        offsets = self.partitions.get(topic)
        return Offset.of({str(number): offset for number, offset in offsets.items()}) if offsets else None

    def move(self, topic: str, place: Offset) -> None:
        if self.source == "http":
            self.offset_ids[topic] = place.id
        else:
            self.partitions[topic] = {int(number): offset for number, offset in place.partitions.items()}


class Found(NamedTuple):
    """`time_ms` is what a cursor's `since_ms` is compared with. The event lies before the offsets of `end`."""

    event: EventEnvelope
    time_ms: int
    end: dict[str, int]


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


class PlacingReader(EventReader):
    """Also tells where each event lies, so that one reader can serve many cursors."""

    def __init__(self, cursor: Cursor, wanted: EventFilter) -> None:
        super().__init__(cursor)
        self._wanted = wanted

    @property
    @abstractmethod
    def _is_in_order(self) -> bool:
        """Whether it reads a single partition, so that its first match is the earliest."""

    def read(self, timeout: float = 1.0) -> list[EventEnvelope]:
        return [found.event for found in self._read(timeout)]

    @abstractmethod
    def _read(self, timeout: float) -> list[Found]: ...

    def _want(self, wanted: EventFilter) -> None:
        self._wanted = wanted
