"""A Kafka consumer that raises our errors, shared by the reader and the consumer-group subscription."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from airflow_provider_metahub.errors import MetahubError, UnavailableError
from airflow_provider_metahub.transport.kafka import KafkaConnection
from airflow_provider_metahub.transport.kafka.errors import ClientLog, KafkaErrors
from airflow_provider_metahub.transport.retries import is_outage

log = logging.getLogger(__name__)

Partition = tuple[str, int]
BATCH_MESSAGES = 200
TIMEOUT_SECONDS = 10.0

_DEFAULTS = {
    # librdkafka would idle for a second whenever its queue fills, and let that queue grow to 64 MB.
    # A queue that fits the processor's cache also takes a third less CPU.
    "fetch.queue.backoff.ms": 10,
    "queued.max.messages.kbytes": 4096,
    "queued.min.messages": 10_000,
    "topic.metadata.refresh.interval.ms": 30_000,
}


class KafkaConsumer:
    """The user's settings win over `defaults`; `fixed` wins over both, because correctness rests on it."""

    def __init__(self, connection: KafkaConnection, defaults: Mapping[str, Any], fixed: Mapping[str, Any]) -> None:
        self.errors = KafkaErrors(connection.bootstrap)
        self._missing: set[str] = set()
        settings = {**_DEFAULTS, **defaults, **connection.consumer_settings(), **fixed}
        self.client = self.errors.open(Consumer, {"logger": ClientLog(log), **settings})
        if "oauth_cb" in settings:
            # Older clients ask for their first token only within a poll.
            self.batch(0)

    def partitions(self, topics: Iterable[str]) -> list[Partition]:
        """The partitions of those topics that exist. One request each, which needs no rights on the cluster."""
        found = []
        for topic in topics:
            with self.errors.translating():
                metadata = self.client.list_topics(topic, timeout=TIMEOUT_SECONDS).topics[topic]
                if metadata.error and metadata.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise KafkaException(metadata.error)
            if metadata.error and topic not in self._missing:
                self._missing.add(topic)
                log.warning("The topic %s does not exist; it will be read once it does", topic)
            found += [(topic, number) for number in metadata.partitions]
        return found

    def offsets_at(self, partitions: Iterable[Partition], timestamp: int) -> dict[Partition, int]:
        """Offsets by epoch milliseconds (negative where nothing is that late), OFFSET_BEGINNING or OFFSET_END."""
        asked = [TopicPartition(*partition, timestamp) for partition in partitions]
        with self.errors.translating():
            return offsets_of(self.client.offsets_for_times(asked, timeout=TIMEOUT_SECONDS)) if asked else {}

    def batch(self, timeout: float) -> list[Any]:
        # Before, and never after: messages that the client has given must reach the caller.
        self.errors.raise_reported()
        with self.errors.translating():
            messages: list[Any] = self.client.consume(BATCH_MESSAGES, timeout)
        return messages

    def report(self, error: Any) -> None:
        """Raise for an error that waiting cannot cure, and log any other: librdkafka recovers by itself."""
        if not is_outage(problem := self.errors.translate(error)):
            raise problem
        log.warning("%s", problem)

    def explain(self, outage: UnavailableError) -> MetahubError:
        """The cause of a timeout, which librdkafka tells only to a poll. For use before anything is assigned."""
        self.errors.last_reported = None
        self.batch(0)
        self.errors.raise_reported()
        return self.errors.last_reported or outage


def offsets_of(answers: Iterable[Any]) -> dict[Partition, int]:
    """The offsets of a reply, in which each partition may carry an error of its own."""
    offsets = {}
    for answer in answers:
        if answer.error:
            raise KafkaException(answer.error)
        offsets[answer.topic, answer.partition] = answer.offset
    return offsets


def topic_partitions(offsets: Mapping[Partition, int]) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def origin_of(message: Any) -> dict[str, Any]:
    return {"kafka": {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}}
