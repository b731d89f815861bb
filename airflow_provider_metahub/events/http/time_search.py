"""Finds a time in a topic of the poll route, which itself looks back only in whole days.

Events are nearly in the order of their times. A slow request appends its batch after later ones, and a lagging
partition of the change log does so with its entity changes. So a place counts only after a long run of earlier events.
"""

from collections.abc import Callable
from functools import partial

from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.http.poll import Page
from airflow_provider_metahub.events.offsets import Offset

RUN_EVENTS = 2_000
_LAG_OF_PARTITIONS_MS = 3_600_000
_EVERYTHING = EventFilter.of()


def place_near(since_ms: int, start: Offset, end: Offset, read: Callable[[Offset], Page]) -> Offset:
    before_ms = since_ms - (_LAG_OF_PARTITIONS_MS if len(end.partitions) > 1 else 0)

    def earlier_from(name: str, offset: int) -> int:
        page = read(Offset.of(end.partitions | {name: offset}))
        times = [one.time_ms for one in page.decode(_EVERYTHING) if isinstance(one, EventEnvelope)]
        is_earlier = page.is_unbroken and times and all(0 < time_ms < before_ms for time_ms in times)
        return page.end.partitions.get(name, offset) - offset if is_earlier else 0

    found = {
        name: _search(offset, end.partitions.get(name, offset), partial(earlier_from, name))
        for name, offset in start.partitions.items()
    }
    return start if found == start.partitions else Offset.of(found)


def _search(first: int, last: int, earlier_from: Callable[[int], int]) -> int:
    """`earlier_from` gives the length of the page at an offset if all of it is earlier, and otherwise 0."""
    while last - first > 3 * RUN_EVENTS:
        low, high = first, last
        while high - low > RUN_EVENTS // 2:
            middle = (low + high) // 2
            low, high = (middle, high) if earlier_from(middle) else (low, middle)
        last = low - RUN_EVENTS
        while first < last < low and (count := earlier_from(last)):
            last += count
        if last >= low:
            return low
    return first
