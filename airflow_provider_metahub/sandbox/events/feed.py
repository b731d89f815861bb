"""The three event topics, each with contiguous offsets. They are derived from the log when first read."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from airflow_provider_metahub._decoders import decode
from airflow_provider_metahub.sandbox.batch import ACTOR
from airflow_provider_metahub.sandbox.events.entity_changes import entity_changes
from airflow_provider_metahub.sandbox.options import Topic
from airflow_provider_metahub.sandbox.relationships import Edge, column_edges, entity_edges
from airflow_provider_metahub.sandbox.store import Json, LogEntry, Store, entity_type_of

EVENT_TOPICS: tuple[Topic, ...] = ("mcl", "mcl_timeseries", "pe")
_CHUNK = 500
_NO_RUN = "no-run-id-provided"


class Event(NamedTuple):
    """`record` fits the topic's Avro schema."""

    offset: int
    time: int
    key: str
    record: Json


class Feed:
    def __init__(self, store: Store, older: bool, release: tuple[int, int] = (1, 6)) -> None:
        self.store = store
        self._release = (1, 3) if older else release

    def playing(self, release: tuple[int, int]) -> "Feed":
        return Feed(self.store, False, release)

    def end(self, topic: Topic) -> int:
        """The offset that the topic's next event will get."""
        self._catch_up()
        return self.store.mark(f"end:{topic}")

    def start(self, topic: Topic) -> int:
        """The offset of the oldest event that has not expired."""
        return self.store.mark(f"start:{topic}")

    def offset_at(self, topic: Topic, time_ms: int) -> int:
        """The first event that is this new. If there is none, DataHub gives the oldest, and so does this."""
        self._catch_up()
        sql = "SELECT offset FROM events WHERE topic = ? AND time >= ? ORDER BY offset LIMIT 1"
        return next((offset for (offset,) in self.store.rows(sql, topic, time_ms)), self.start(topic))

    def read(self, topic: Topic, offset: int, limit: int) -> list[Event]:
        self._catch_up()
        sql = """
            SELECT offset, events.time, urn, name, coalesce(payload, entry) FROM events JOIN log USING (position)
            WHERE topic = ? AND offset >= ? ORDER BY offset LIMIT ?"""
        return [_event(*row) for row in self.store.rows(sql, topic, offset, limit)]

    def expire(self) -> None:
        with self.store.lock:
            ends = {topic: self.end(topic) for topic in EVENT_TOPICS}
            with self.store.transaction():
                self.store.rows("DELETE FROM events")
                for topic, end in ends.items():
                    self.store.set_mark(f"start:{topic}", end)

    def _catch_up(self) -> None:
        while self.store.mark("derived") + 1 < self.store.log_end():
            with self.store.transaction():
                self._derive(self.store.log_from(self.store.mark("derived") + 1, _CHUNK))

    def _derive(self, entries: list[tuple[int, LogEntry]]) -> None:
        ends: dict[str, int] = {topic: self.store.mark(f"end:{topic}") for topic in EVENT_TOPICS}
        for position, entry in entries:
            platform = (("pe", name, msgspec.json.encode(payload)) for name, payload in self.platform_events(entry))
            for topic, name, payload in ((entry.topic, None, None), *platform):
                row = (topic, ends[topic], position, entry.time, name, payload)
                self.store.rows("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", *row)
                ends[topic] += 1
            self.store.set_mark("derived", position)
        for topic, end in ends.items():
            self.store.set_mark(f"end:{topic}", end)

    def platform_events(self, entry: LogEntry) -> Iterator[tuple[str, Json]]:
        stamp = {"auditStamp": {"time": entry.time, "actor": entry.actor or ACTOR}}
        for urn, category, operation, modifier, parameters in entity_changes(entry, self._release):
            event = {"entityType": entity_type_of(urn), "entityUrn": urn, "category": category, "operation": operation}
            optional = {key: value for key, value in (("modifier", modifier), ("parameters", parameters)) if value}
            yield "entityChangeEvent", {**event, **optional, **stamp, "version": 0}
        if self._release > (1, 3):
            yield from (("relationshipChangeEvent", change | stamp) for change in _relationship_changes(entry))


def _relationship_changes(entry: LogEntry) -> Iterator[Json]:
    def edges(value: Json | None) -> dict[Edge, None]:
        columns = list(column_edges(value or {}))
        # A dataset is itself downstream of the columns that its own columns come from.
        own = [Edge(entry.urn, kind, upstream) for _, kind, upstream in columns if entry.name == "upstreamLineage"]
        return dict.fromkeys((*entity_edges(entry.urn, entry.name, value or {}), *own, *columns))

    old, new = edges(entry.previous), edges(entry.value)
    for operation, these, those in (("REMOVE", old, new), ("ADD", new, old)):
        for source, kind, destination in (edge for edge in these if edge not in those):
            yield {"sourceUrn": source, "destinationUrn": destination, "relationshipType": kind, "operation": operation}


def _event(offset: int, time: int, urn: str, name: str | None, data: bytes) -> Event:
    if name is None:
        return Event(offset, time, urn, _change_log(decode(data, LogEntry)))
    payload = {"value": data, "contentType": "application/json"}
    key = f"{name}-{msgspec.json.decode(data).get('entityUrn', urn)}"
    return Event(offset, time, key, {"header": {"timestampMillis": time}, "name": name, "payload": payload})


def _change_log(entry: LogEntry) -> Json:
    def aspect(value: Json | None) -> Json | None:
        return None if value is None else {"value": msgspec.json.encode(value), "contentType": "application/json"}

    def metadata(value: Json | None) -> Json | None:
        # DataHub writes null for a run id that was not sent, where the store and Avro have the schema's default.
        unsent = [name for name in ("runId", "lastRunId") if (value or {}).get(name, _NO_RUN) == _NO_RUN]
        return None if value is None else value | dict.fromkeys(unsent)

    return {
        "entityType": entity_type_of(entry.urn),
        "entityUrn": entry.urn,
        "changeType": entry.change_type,
        "aspectName": entry.name,
        "aspect": aspect(entry.value),
        "systemMetadata": metadata(entry.metadata),
        "previousAspectValue": aspect(entry.previous),
        "previousSystemMetadata": metadata(entry.previous_metadata),
        "created": {"time": entry.time, "actor": entry.actor or ACTOR},
    }
