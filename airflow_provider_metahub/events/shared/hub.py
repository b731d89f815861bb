"""Reads one topic for all the waiters of a process, on one thread.

Waiters at the topic's end share one reader. Those behind get another, which takes turns with it and is closed when it
has caught up. So each keeps a place of its own, and a late one holds nobody back.
"""

import logging
import threading
import time
from collections.abc import Callable

from airflow_provider_metahub.errors import MetahubError, UnavailableError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import CursorExpiredError, Found, PlacingReader
from airflow_provider_metahub.events.shared.filter_set import FilterSet
from airflow_provider_metahub.events.shared.waiter import Group, Waiter
from airflow_provider_metahub.transport.retries import is_outage

log = logging.getLogger(__name__)

MAX_GROUPS = 4
# A waiter that is further behind than this catches up apart from those that are only a moment late.
FAR_EVENTS, FAR_SECONDS = 5_000, 300
# A waiter that has not taken so many leaves its group, and catches up later.
MAX_WAITING_EVENTS = 500
# A waiter that is still ahead of the topic's end by then has a cursor from before the topic was made anew.
AHEAD_SECONDS = 5.0
OUTAGE_SECONDS = (0.2, 5.0)
_ALONE_SECONDS, _TURN_SECONDS = 0.2, 0.02


class Hub:
    """`open_reader` does no I/O, and gives one that starts at a place, or else at a time. The thread ends when idle."""

    def __init__(self, topic: str, open_reader: Callable[[Offset | None, int], PlacingReader]) -> None:
        self._topic, self._open_reader = topic, open_reader
        self._lock = threading.Lock()
        self._pending: dict[Waiter, None] = {}
        self._groups: list[Group] = []
        self._is_running = False
        self._pause_seconds = 0.0
        self._next_check = 0.0

    def join(self, waiter: Waiter) -> None:
        with self._lock:
            self._enqueue(waiter)

    def leave(self, waiter: Waiter) -> None:
        with self._lock:
            self._pending.pop(waiter, None)
            if waiter.group:
                waiter.group.remove(waiter)

    def take(self, waiter: Waiter) -> tuple[list[EventEnvelope], Offset | None]:
        """The events that have come, and the place after them."""
        with self._lock:
            events, waiter.events = waiter.events, []
            if len(events) >= MAX_WAITING_EVENTS:
                self._enqueue(waiter)
            return events, waiter.place

    def _enqueue(self, waiter: Waiter) -> None:
        self._pending[waiter] = None
        if not self._is_running:
            self._is_running = True
            threading.Thread(target=self._run, name="metahub-events", daemon=True).start()

    def _run(self) -> None:
        while True:
            with self._lock:
                self._merge()
                self._admit()
                empty = [group for group in self._groups if not group.waiters]
                groups = self._groups = [group for group in self._groups if group.waiters]
                is_running = self._is_running = bool(groups or self._pending)
            for group in empty:
                group.reader.close()
            if not is_running:
                return
            for group in groups:
                self._advance(group, _ALONE_SECONDS if len(groups) == 1 else _TURN_SECONDS)

    def _advance(self, group: Group, seconds: float) -> None:
        try:
            with self._lock:
                filters = group.filters()
            self._hand_out(group, filters, group.reader._read(seconds))
        except MetahubError as error:
            self._fail(group, error)
        except Exception as error:
            log.exception("Reading %s failed", self._topic)
            self._fail(group, MetahubError(f"reading {self._topic} failed ({type(error).__name__})"))

    def _hand_out(self, group: Group, filters: FilterSet[Waiter], batch: list[Found]) -> None:
        owed = [(one, found.event) for found in batch for one in filters.owners(found.event) if one.is_owed(found)]
        cursor = group.reader._cursor
        place, had_caught_up = cursor.place_in(self._topic), group.has_caught_up
        with self._lock:
            for waiter, event in owed:
                if waiter.group is group:
                    waiter.events.append(event)
            group.place, group.has_caught_up = place, group.reader.caught_up
            group.has_read = place is not None or group.has_caught_up
            woken = {waiter for waiter, _ in owed if waiter.group is group}
            for waiter in woken:
                if len(waiter.events) >= MAX_WAITING_EVENTS:
                    group.remove(waiter)
            if group.has_caught_up and not had_caught_up:
                woken.update(group.waiters)
            for waiter in group.waiters if self._pause_seconds else ():
                waiter.has_heard_of_outage = False
        if group.has_read:
            # Whoever joins may want earlier times than the first waiters did.
            cursor.since_ms = 0
        self._pause_seconds = 0
        for waiter in woken:
            waiter.wake()

    def _fail(self, group: Group, error: MetahubError) -> None:
        with self._lock:
            waiters = list(group.waiters)
            if isinstance(error, UnavailableError) and is_outage(error):
                for waiter in (one for one in waiters if not one.has_heard_of_outage):
                    waiter.has_heard_of_outage = True
                    waiter.tell(error)
            else:
                oldest = error._oldest if isinstance(error, CursorExpiredError) else None
                lost = {one for one in waiters if oldest and (place := one.place) and place.until(oldest)} or {*waiters}
                for waiter in waiters:
                    group.remove(waiter)
                    if waiter in lost:
                        waiter.tell(error)
                    else:
                        self._pending[waiter] = None
                return
        self._pause_seconds = min(max(2 * self._pause_seconds, OUTAGE_SECONDS[0]), OUTAGE_SECONDS[1])
        time.sleep(self._pause_seconds)

    def _merge(self) -> None:
        """A group that has reached another moves over to it, and its waiters pass over what they have had."""
        placed = [group for group in self._groups if group.has_read]
        for index, group in enumerate(placed):
            if other := next((one for one in placed[:index] if one.waiters and _has_joined(group, one)), None):
                for waiter in list(group.waiters):
                    group.remove(waiter)
                    other.add(waiter)

    def _admit(self) -> None:
        self._check_those_ahead()
        groups = [group for group in self._groups if group.waiters]
        places = [one for one in (*(g.place for g in groups), *(w.start for w in self._pending)) if one]
        front = max(places, key=lambda place: sum(place.partitions.values()), default=None) if self._pending else None
        late: dict[tuple[bool, object], list[Waiter]] = {}
        for waiter in list(self._pending):
            is_far = _is_far(waiter, front)
            if group := next((one for one in groups if _can_join(waiter, one, is_far=is_far)), None):
                del self._pending[waiter]
                group.add(waiter)
            else:
                start = waiter.start
                late.setdefault((is_far, start and (frozenset(start.partitions) or start.id)), []).append(waiter)
        for (is_far, kind), waiters in sorted(late.items(), key=lambda pair: pair[0][0]):
            groups = [group for group in self._groups if group.waiters]
            is_taken = is_far and any(group.is_far and not group.has_caught_up for group in groups)
            # Places that cannot be compared can only be read apart.
            if isinstance(kind, str) or (len(groups) < MAX_GROUPS and not is_taken):
                self._open(waiters, is_far=is_far)

    def _check_those_ahead(self) -> None:
        """A reader of their own compares their cursors with the topic."""
        if (now := time.monotonic()) < self._next_check:
            return
        self._next_check = now + AHEAD_SECONDS
        waiters = (one for group in self._groups if group.has_caught_up for one in group.waiters)
        old = (one for one in waiters if one.joined < now - AHEAD_SECONDS)
        ahead = [one for one in old if one.start and one.group and one.group.place and one.group.place.until(one.start)]
        for waiter in ahead:
            if waiter.group:
                waiter.group.remove(waiter)
        if ahead:
            self._open(ahead, is_far=False)

    def _open(self, waiters: list[Waiter], *, is_far: bool) -> None:
        starts = [waiter.start for waiter in waiters if waiter.start]
        place = _earliest(starts) if starts else None
        try:
            group = Group(self._open_reader(place, min(one.since_ms for one in waiters)), place, is_far=is_far)
        except MetahubError as error:
            for waiter in waiters:
                self._pending.pop(waiter, None)
                waiter.tell(error)
            return
        self._groups.append(group)
        for waiter in waiters:
            self._pending.pop(waiter, None)
            group.add(waiter)


def _is_far(waiter: Waiter, front: Offset | None) -> bool:
    if waiter.start and front:
        return (waiter.start.until(front) or 0) > FAR_EVENTS
    return waiter.since_ms < (time.time() - FAR_SECONDS) * 1000


def _can_join(waiter: Waiter, group: Group, *, is_far: bool) -> bool:
    start, place = waiter.start, group.place
    if not (group.has_read and start and place and start.partitions.keys() == place.partitions.keys()):
        return False
    is_close = (place.until(start) or 0) <= FAR_EVENTS or is_far
    return start.has_reached(place) and is_close


def _has_joined(group: Group, other: Group) -> bool:
    """A topic that does not exist yet has no places."""
    if group.place is None or other.place is None:
        return group.place is other.place
    if group.place.partitions.keys() != other.place.partitions.keys() or not group.place.has_reached(other.place):
        return False
    return (other.place.until(group.place) or 0) <= FAR_EVENTS and group.has_caught_up


def _earliest(places: list[Offset]) -> Offset:
    names = places[0].partitions
    if all(place == places[0] for place in places):
        return places[0]
    return Offset.of({name: min(place.partitions.get(name, 0) for place in places) for name in names})
