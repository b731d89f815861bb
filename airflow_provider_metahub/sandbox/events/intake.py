"""Reads the proposal and snapshot topics, as DataHub's consumers do."""

import json
import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from confluent_kafka import Consumer, TopicPartition

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model import to_proposals
from airflow_provider_metahub.sandbox.changes import Change
from airflow_provider_metahub.sandbox.envelopes import without_nulls
from airflow_provider_metahub.sandbox.events.schemas import TOPICS_BY_ID, from_binary, to_avro_json
from airflow_provider_metahub.sandbox.options import Topic
from airflow_provider_metahub.sandbox.store import Json
from airflow_provider_metahub.sandbox.writer import Dropped, Writer
from airflow_provider_metahub.transport.kafka.framing import unframe

log = logging.getLogger(__name__)


class Intake:
    """Joins no group: its offsets are in the sandbox's database, so a new database reads the topics from the start."""

    def __init__(
        self, settings: Json, topics: dict[Topic, str], writer: Writer, on_failure: Callable[[Json, str], None]
    ) -> None:
        self._topics = {name: topic for topic, name in topics.items() if topic in ("mcp", "mce")}
        self._writer = writer
        self._on_failure = on_failure
        self._halted = not self._topics
        reading = {"enable.auto.commit": False, "auto.offset.reset": "earliest", "fetch.wait.max.ms": 100}
        self._consumer = Consumer({**settings, **reading, "group.id": "metahub-sandbox"})

    def step(self) -> bool:
        """Apply the messages that are ready; false when there is nothing to wait for."""
        if self._halted or not (self._consumer.assignment() or self._assign()):
            return False
        polled: list[Change] = []
        ends: dict[str, int] = {}
        for message in self._consumer.consume(500, 0.1):
            if not (message.error() or self._halted) and (changes := self._changes(message)) is not None:
                polled += changes
                ends[_mark(message.topic() or "", message.partition() or 0)] = (message.offset() or 0) + 1
        self._writer.enqueue(polled)
        with self._writer.store.transaction():
            for mark, offset in ends.items():
                self._writer.store.set_mark(mark, offset)
        return True

    def close(self) -> None:
        self._consumer.close()

    def _assign(self) -> bool:
        found = {name: self._consumer.list_topics(name, 2).topics[name].partitions for name in self._topics}
        if not all(found.values()):
            return False
        places = [(name, number) for name, partitions in found.items() for number in partitions]
        self._consumer.assign([TopicPartition(*place, self._writer.store.mark(_mark(*place))) for place in places])
        return True

    def _changes(self, message: Any) -> list[Change] | None:
        """None if the message cannot be decoded."""
        topic = self._topics[message.topic()]
        try:
            record = _decode(topic, message.value() or b"")
            return [_change(record, partial(self._on_failure, record))] if topic == "mcp" else _snapshot_changes(record)
        except (InvalidRecordError, ValueError, LookupError, EOFError, OverflowError, MemoryError) as error:
            self._halt(message, error)
            return None

    def _halt(self, message: Any, error: Exception) -> None:
        """DataHub's consumer stops for good at a message that it cannot decode."""
        self._halted = True
        reason = f"the consumer stopped at offset {message.offset()} of {message.topic()}: {error!r}"
        log.error("In the sandbox, %s", reason)
        self._writer.dropped.append(Dropped((message.key() or b"").decode(errors="replace"), "", reason))


def _mark(topic_name: str, partition: int) -> str:
    return f"consumed:{topic_name}:{partition}"


def _decode(topic: Topic, value: bytes) -> Any:
    number, payload = unframe(value)
    if TOPICS_BY_ID.get(number) != topic:
        raise ValueError(f"schema id {number} is not the topic's")
    return from_binary(topic, payload)


def _change(record: Json, on_failure: Callable[[str], None]) -> Change:
    aspect = record["aspect"] or {"value": b"", "contentType": "none"}
    head = (record["entityUrn"] or "", record["aspectName"] or "", record["changeType"], aspect["value"])
    metadata = without_nulls(record["systemMetadata"])
    return Change(*head, record["entityType"], aspect["contentType"], metadata, record["headers"], on_failure)


def _snapshot_changes(record: Json) -> list[Change]:
    snapshot = json.loads(to_avro_json("mce", [record])[0])["proposedSnapshot"]
    named_metadata = record["systemMetadata"]
    metadata = without_nulls(named_metadata[1] if named_metadata else None)
    proposals = to_proposals({"proposedSnapshot": snapshot})
    return [Change(one.urn, one.aspect_name, "UPSERT", one.value or b"", metadata=metadata) for one in proposals]
