"""librdkafka's producer, speaking in our errors."""

import logging
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaException, Producer

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.transport.kafka.connection import KafkaConnection
from airflow_provider_metahub.transport.kafka.errors import ClientLog, KafkaErrors

log = logging.getLogger(__name__)


class TopicProducer:
    """Writes to one topic. librdkafka retries by itself."""

    def __init__(self, connection: KafkaConnection, topic: str, **fixed: Any) -> None:
        self._topic = topic
        self.errors = KafkaErrors(connection.bootstrap, topic)
        settings = {"logger": ClientLog(log), **connection.producer_settings(), **fixed}
        self._client = self.errors.open(Producer, settings)

    def produce(self, key: str, message: bytes, on_delivery: Callable[[Any, Any], None]) -> bool:
        """False if the queue is full."""
        try:
            self._client.produce(self._topic, message, key, on_delivery=on_delivery)
        except BufferError:
            return False
        except KafkaException as error:
            raise self.errors.translate(error.args[0]) from None
        return True

    def poll(self, seconds: float, hurry: bool = False) -> None:
        """Run the callbacks that are due, and raise for trouble that waiting cannot cure.

        `hurry` sends at once what would linger for more messages.
        """
        with self.errors.translating():
            self._client.flush(seconds) if hurry else self._client.poll(seconds)
        self.errors.raise_reported()

    def count_partitions(self, seconds: float) -> int | None:
        """None if no broker answers in time."""
        try:
            topic = self._client.list_topics(self._topic, timeout=seconds).topics[self._topic]
        except KafkaException:
            return None
        if topic.error:
            raise self.errors.translate(topic.error)
        return len(topic.partitions)

    def outage(self) -> UnavailableError:
        """The error for a wait that has run out."""
        silence = f"{self.errors.name} did not answer in time; check the address and the security protocol"
        return UnavailableError(str(self.errors.last_reported or silence))

    def purge(self) -> None:
        """Send nothing more. What is on its way may still arrive."""
        self._client.purge(blocking=False)
