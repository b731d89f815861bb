"""One waiter on one topic, and the reader that it shares with those at about the same place."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import Found, PlacingReader
from airflow_provider_metahub.events.shared.filter_set import FilterSet


@dataclass(eq=False)
class Waiter:
    """It has had all before `start`, and all that its group has read. With neither, it starts at `since_ms`.

    `wake` is called, on the hub's thread, when there are events or an error to take.
    """

    wanted: EventFilter
    since_ms: int
    start: Offset | None
    wake: Callable[[], None]
    group: "Group | None" = None
    joined: float = 0
    events: list[EventEnvelope] = field(default_factory=list)
    error: MetahubError | None = None
    has_heard_of_outage: bool = False

    @property
    def place(self) -> Offset | None:
        read = self.group.place if self.group else None
        if read is None or self.start is None or not read.partitions:
            return read or self.start
        return self.start.moved_up_to(read)

    def is_owed(self, found: Found) -> bool:
        had = self.start.partitions if self.start else {}
        is_later = not found.end or any(end > had.get(name, 0) for name, end in found.end.items())
        return is_later and found.time_ms >= self.since_ms

    def tell(self, error: MetahubError) -> None:
        self.error = error
        self.wake()


class Group:
    """`place` is None until a reader that starts by time has found it. `is_far` says that it began far behind."""

    def __init__(self, reader: PlacingReader, place: Offset | None, *, is_far: bool) -> None:
        self.reader, self.place, self.is_far = reader, place, is_far
        self.has_read = self.has_caught_up = False
        self.waiters: dict[Waiter, None] = {}
        self._filters: FilterSet[Waiter] | None = None

    def add(self, waiter: Waiter) -> None:
        waiter.group, waiter.joined, self.waiters[waiter], self._filters = self, time.monotonic(), None, None

    def remove(self, waiter: Waiter) -> None:
        """It keeps its place."""
        waiter.start, waiter.group, self._filters = waiter.place, None, None
        del self.waiters[waiter]

    def filters(self) -> FilterSet[Waiter]:
        """Those of its waiters, which the reader then uses."""
        if self._filters is None:
            self._filters = FilterSet({waiter: waiter.wanted for waiter in self.waiters})
            self.reader._want(self._filters)
        return self._filters
