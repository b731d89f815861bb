"""Writes and deletes in DataHub's order, whichever route or topic they came by."""

from collections import deque
from typing import NamedTuple

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.sandbox.batch import Batch, system_metadata
from airflow_provider_metahub.sandbox.changes import BadUrnError, Change, Checker, CrashError, ExistsError, WriteError
from airflow_provider_metahub.sandbox.options import Options
from airflow_provider_metahub.sandbox.store import LogEntry, Store, Stored, entity_type_of, now_ms

MAX_MESSAGE_BYTES = 5 * 2**20
_SYSTEM = "urn:li:corpuser:__datahub_system"
_MAX_DROPPED = 100_000


class Dropped(NamedTuple):
    """A change that was not stored although its sender saw no error."""

    urn: str
    aspect: str
    reason: str


class Writer:
    def __init__(self, store: Store, options: Options) -> None:
        self.store = store
        self.checker = Checker(store, options.release, options.custom_aspects)
        self.dropped: deque[Dropped] = deque(maxlen=_MAX_DROPPED)
        self._queue: deque[Change] = deque()
        self._paused = False
        # A change that cannot be applied costs all that the consumer took with it.
        self._poll_records = 500 if options.release >= (1, 6) else 1

    def write(self, changes: list[Change], *, asynchronous: bool) -> None:
        """Store checked changes, or queue admitted ones. Timeseries values go first, and stay if the others fail."""
        series = [change for change in changes if change.name in TIMESERIES_ASPECTS]
        versioned = [change for change in changes if change.name not in TIMESERIES_ASPECTS]
        with self.store.transaction():
            for change in series:
                self._write_series(change)
        if not asynchronous:
            with self.store.transaction():
                self._write_versioned(versioned)
            return
        self.enqueue([change for change in versioned if len(change.data) <= MAX_MESSAGE_BYTES])
        if any(len(change.data) > MAX_MESSAGE_BYTES for change in versioned):
            raise CrashError(f"RecordTooLargeException: the message is larger than {MAX_MESSAGE_BYTES} bytes")

    def take(self, changes: list[Change], *, asynchronous: bool) -> None:
        """Check and store admitted changes. A queued one is checked only when its turn comes."""
        for change in changes:
            if not asynchronous or change.name in TIMESERIES_ASPECTS:
                self.checker.complete(change)
        self.write(changes, asynchronous=asynchronous)

    def enqueue(self, changes: list[Change]) -> None:
        """Put changes on the queue, and apply it unless it is paused."""
        with self.store.lock:
            self._queue.extend(changes)
            while self._queue and not self._paused:
                poll = [self._queue.popleft() for _ in range(min(len(self._queue), self._poll_records))]
                try:
                    with self.store.transaction():
                        self._apply_poll(poll)
                except WriteError as error:
                    for change in poll:
                        self.drop(change, error)
                        if change.on_failure:
                            change.on_failure(str(error))

    def drop(self, change: Change, error: WriteError) -> None:
        change.outcome.status, change.outcome.error = "ERROR", str(error)
        self.dropped.append(Dropped(change.urn, change.name, str(error)))

    def pause(self, paused: bool) -> None:
        """Hold asynchronous writes in their queue, or let them go."""
        self._paused = paused
        self.enqueue([])

    def delete_entity(self, urn: str) -> tuple[int, int]:
        """Remove everything about the entity; returns the numbers of versioned and of timeseries rows."""
        with self.store.transaction():
            aspects = self.store.aspects(urn)
            for name, aspect in aspects.items():
                self.store.remove(urn, name)
                if name == KEY_ASPECTS[entity_type_of(urn)]:
                    self._log_delete(urn, name, aspect)
            return len(aspects), sum(self.store.remove_from_series(urn, name) for name in self.store.series_names(urn))

    def delete_aspect(self, urn: str, name: str) -> None:
        """Remove one aspect: for the key the whole entity, and for a timeseries its latest timestamp."""
        if name == KEY_ASPECTS.get(entity_type_of(urn)):
            self.delete_entity(urn)
            return
        with self.store.transaction():
            if aspect := self.store.get(urn, name):
                self.store.remove(urn, name)
                self._log_delete(urn, name, aspect, _SYSTEM)
            elif series := self.store.series(urn, name):
                self.store.remove_from_series(urn, name, series[0].value["timestampMillis"])

    def _apply_poll(self, changes: list[Change]) -> None:
        admitted, batch = [], Batch(self.store, self.checker)
        for change in changes:
            try:
                self.checker.check(change)
                admitted.append(change)
            except BadUrnError as error:
                self.drop(change, error)
        for change in admitted:
            try:
                self._write_series(change) if change.name in TIMESERIES_ASPECTS else batch.apply(change)
            except ExistsError as error:
                self.drop(change, error)
        batch.commit()

    def _write_versioned(self, changes: list[Change]) -> None:
        batch = Batch(self.store, self.checker)
        for change in changes:
            batch.apply(change)
        batch.commit()

    def _write_series(self, change: Change) -> None:
        aspect = Stored(change.value, system_metadata(change.metadata))
        Batch(self.store, self.checker).create_entity(change.urn, aspect.metadata)
        self.store.put_in_series(change.urn, change.name, aspect)
        entry = LogEntry(now_ms(), change.urn, change.name, "mcl_timeseries", "UPSERT", aspect.value, aspect.metadata)
        if change.name == "dataProcessInstanceRunEvent":
            entry.related = self.store.value(change.urn, "dataProcessInstanceRelationships")
        self.store.append(entry)
        change.outcome.status = "NO_OP"

    def _log_delete(self, urn: str, name: str, aspect: Stored, actor: str | None = None) -> None:
        self.store.append(LogEntry(now_ms(), urn, name, "mcl", "DELETE", None, None, *aspect[:2], actor=actor))
