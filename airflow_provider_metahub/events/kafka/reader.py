"""Reads Kafka from a time or a cursor by assigning partitions, so that no consumer group is ever made."""

import logging
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError

from airflow_provider_metahub.errors import MetahubError, UnavailableError
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.kafka.avro import AvroDecoder
from airflow_provider_metahub.events.kafka.consumer import KafkaConsumer, Partition, origin_of, topic_partitions
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import Cursor, Found, PlacingReader, expired
from airflow_provider_metahub.transport.kafka import KafkaConnection, SchemaRegistry

log = logging.getLogger(__name__)

DISCOVERY_SECONDS = 10.0
# The client insists on a group id, but the broker never hears of a group that neither joins nor commits.
_DEFAULTS = {"group.id": "metahub-reader"}
_FIXED = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
}


class KafkaReader(PlacingReader):
    def __init__(
        self, connection: KafkaConnection, wanted: EventFilter, topics: Mapping[str, str], cursor: Cursor
    ) -> None:
        super().__init__(cursor, wanted)
        self._connection = connection
        self._topics = topics
        self._registry = SchemaRegistry(connection)
        self._decoder = AvroDecoder(self._registry.schema, wanted)
        self._consumer: KafkaConsumer | None = None
        self._assigned: set[Partition] = set()
        self._first_ends: dict[Partition, int] | None = None
        self._next_discovery = 0.0
        self._backlog: deque[Any] = deque()

    @property
    def caught_up(self) -> bool:
        offsets, ends = self._cursor.partitions, self._first_ends
        return ends is not None and all(offsets[topic][number] >= end for (topic, number), end in ends.items())

    @property
    def _is_in_order(self) -> bool:
        return len(self._assigned) == 1

    def _want(self, wanted: EventFilter) -> None:
        self._decoder = AvroDecoder(self._registry.schema, wanted)

    def _read(self, timeout: float) -> list[Found]:
        if self._consumer is None:
            self._consumer = KafkaConsumer(self._connection, _DEFAULTS, _FIXED)
        if not self._backlog:
            self._discover(self._consumer)
            # A batch call waits out its whole timeout unless the batch fills, which would slow catching up.
            self._backlog.extend(self._consumer.batch(timeout if self.caught_up else min(timeout, 0.1)))
        events: list[Found] = []
        try:
            while self._backlog:
                events += self._take(self._consumer, self._backlog[0])
                self._backlog.popleft()
        except MetahubError:
            # The cursor has passed these events, so they must be returned. The next call meets the error again.
            if not events:
                raise
        return events

    def close(self) -> None:
        if self._consumer is not None:
            self._consumer.client.close()
            self._consumer = None
        self._registry.close()

    def _take(self, consumer: KafkaConsumer, message: Any) -> list[Found]:
        if message.error():
            self._on_error(consumer, message)
            return []
        found = None
        if message.timestamp()[1] >= self._cursor.since_ms and not self._decoder.rejects(message.value()):
            found = self._decoder.decode(self._topics[message.topic()], message.value(), origin_of(message))
        self._cursor.partitions[message.topic()][message.partition()] = message.offset() + 1
        if isinstance(found, Undecodable):
            log.warning("%s", found)
        if not isinstance(found, EventEnvelope):
            return []
        return [Found(found, message.timestamp()[1], {str(message.partition()): message.offset() + 1})]

    def _on_error(self, consumer: KafkaConsumer, message: Any) -> None:
        code = message.error().code()
        if code == KafkaError._PARTITION_EOF:  # Transaction markers take offsets, yet arrive as no message.
            self._cursor.partitions[message.topic()][message.partition()] = message.offset()
        elif code == KafkaError._AUTO_OFFSET_RESET:
            oldest = consumer.offsets_at([(message.topic(), message.partition())], OFFSET_BEGINNING)
            raise expired(f"unread events of {message.topic()} were deleted: {message.error().str()}", _offset(oldest))
        else:
            consumer.report(message.error())

    def _discover(self, consumer: KafkaConsumer) -> None:
        if time.monotonic() < self._next_discovery:
            return
        try:
            self._assign(consumer, set(consumer.partitions(self._topics)) - self._assigned)
        except UnavailableError as outage:
            if not self._assigned:
                raise consumer.explain(outage) from None
            raise
        self._next_discovery = time.monotonic() + DISCOVERY_SECONDS

    def _assign(self, consumer: KafkaConsumer, partitions: set[Partition]) -> None:
        # The ends come first: if nothing is as late as `since`, whatever arrives meanwhile lies after them.
        ends = consumer.offsets_at(partitions, OFFSET_END)
        starts = self._saved_offsets(consumer, ends)
        for partition, offset in consumer.offsets_at(partitions - set(starts), self._cursor.since_ms).items():
            starts[partition] = offset if offset >= 0 else ends[partition]
        with consumer.errors.translating():
            consumer.client.incremental_assign(topic_partitions(starts))
        for (topic, number), offset in starts.items():
            self._cursor.partitions.setdefault(topic, {})[number] = offset
        self._assigned |= partitions
        if self._first_ends is None:
            self._first_ends = ends

    def _saved_offsets(self, consumer: KafkaConsumer, ends: Mapping[Partition, int]) -> dict[Partition, int]:
        offsets = self._cursor.partitions
        saved = {(topic, number): offsets[topic][number] for topic, number in ends if number in offsets.get(topic, {})}
        oldest = consumer.offsets_at(saved, OFFSET_BEGINNING)
        for partition, first in oldest.items():
            if not first <= saved[partition] <= ends[partition]:
                place = f"offset {saved[partition]} of {partition[0]} partition {partition[1]}"
                raise expired(f"it is at {place}, which now runs from {first} to {ends[partition]}", _offset(oldest))
        return saved


def _offset(offsets: Mapping[Partition, int]) -> Offset:
    return Offset.of({str(number): offset for (_, number), offset in offsets.items()})
