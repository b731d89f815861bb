"""The sandbox on a Kafka broker: events go out to their topics, and proposals come in from theirs."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.sandbox.events.feed import EVENT_TOPICS, Feed
from airflow_provider_metahub.sandbox.events.intake import Intake
from airflow_provider_metahub.sandbox.events.schemas import schema_id, to_binary
from airflow_provider_metahub.sandbox.options import STANDARD_TOPICS, Options, Topic
from airflow_provider_metahub.sandbox.store import Json
from airflow_provider_metahub.sandbox.writer import MAX_MESSAGE_BYTES, Writer
from airflow_provider_metahub.transport.kafka.framing import frame

log = logging.getLogger(__name__)

_SETUP_SECONDS = 30
_IDLE_SECONDS = 0.05
_PAGE = 1000


class Broker:
    """Creates the missing topics, then works on two threads. How far each has come is kept in the database."""

    def __init__(self, options: Options, writer: Writer, feed: Feed) -> None:
        self._options = options
        self._feed = feed.playing(options.release)
        self._stopping = threading.Event()
        # DataHub leaves the snapshot topic off unless it is asked for.
        self._topics = options.topics or {topic: name for topic, name in STANDARD_TOPICS.items() if topic != "mce"}
        self._published = [topic for topic in EVENT_TOPICS if topic in self._topics]
        settings: dict[str, Any] = {"bootstrap.servers": options.kafka, "log_level": 0}
        settings |= {"message.max.bytes": MAX_MESSAGE_BYTES, "reconnect.backoff.max.ms": 1000}
        self._create_topics(AdminClient(settings))
        delivery = {"enable.idempotence": True, "message.timeout.ms": 0, "partitioner": "murmur2_random"}
        self._producer = Producer({**settings, **delivery, "compression.type": "snappy"})
        self._intake = Intake(settings, self._topics, writer, self._report_failure)
        self._threads = [self._start(self._publish), self._start(self._intake.step)]

    def is_published(self) -> bool:
        return all(self._feed.store.mark(f"published:{topic}") >= self._feed.end(topic) for topic in self._published)

    def close(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._intake.close()
        self._producer.purge()
        self._producer.flush(0)

    def _create_topics(self, admin: AdminClient) -> None:
        config = {"max.message.bytes": str(MAX_MESSAGE_BYTES)}
        wanted = [NewTopic(name, self._options.partitions, config=config) for name in self._topics.values()]
        for name, creation in admin.create_topics(wanted, request_timeout=_SETUP_SECONDS).items():
            try:
                creation.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    reason = f"cannot create {name} on the broker at {self._options.kafka}: {error.args[0].str()}"
                    raise UnavailableError(reason) from error

    def _start(self, step: Callable[[], object]) -> threading.Thread:
        def repeat() -> None:
            while not self._stopping.is_set():
                try:
                    if not step():
                        self._stopping.wait(_IDLE_SECONDS)
                except KafkaException as error:
                    log.warning("The sandbox will try Kafka again: %s", error)
                    self._stopping.wait(1)

        thread = threading.Thread(target=repeat, name="sandbox-kafka", daemon=True)
        thread.start()
        return thread

    def _publish(self) -> bool:
        return sum(self._publish_page(topic) for topic in self._published) > 0

    def _publish_page(self, topic: Topic) -> int:
        store, mark = self._feed.store, f"published:{topic}"
        end = self._feed.end(topic)
        if store.mark(mark) >= end:
            return 0
        events = self._feed.read(topic, store.mark(mark), _PAGE)
        for event in events:
            self._produce(topic, event.key, event.record)
        while self._producer.flush(0.1):
            if self._stopping.is_set():
                return 0
        with store.transaction():
            store.set_mark(mark, events[-1].offset + 1 if events else end)
        return len(events)

    def _report_failure(self, proposal: Json, reason: str) -> None:
        if "mcp_failed" in self._topics:
            record = {"metadataChangeProposal": proposal, "error": reason}
            self._produce("mcp_failed", proposal["entityUrn"] or "", record)

    def _produce(self, topic: Topic, key: str, record: Json) -> None:
        value = frame(schema_id(topic, self._options.older), to_binary(topic, record))
        try:
            self._producer.produce(self._topics[topic], value, key.encode(), on_delivery=_log_loss)
        except (KafkaException, BufferError) as error:
            log.error("The sandbox could not publish an event of %s: %s", key, error)
        self._producer.poll(0)


def _log_loss(error: KafkaError | None, message: Any) -> None:
    if error and error.code() not in (KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT):
        log.error("The sandbox could not publish an event to %s: %s", message.topic(), error.str())
