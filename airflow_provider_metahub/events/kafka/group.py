"""Membership of a consumer group: where a new group starts, what is committed, and staying in during slow work."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, KafkaError, KafkaException, TopicPartition

from airflow_provider_metahub.errors import ConfigError, MetahubError, UnavailableError
from airflow_provider_metahub.events.kafka.consumer import (
    TIMEOUT_SECONDS,
    KafkaConsumer,
    Partition,
    offsets_of,
    topic_partitions,
)
from airflow_provider_metahub.transport.kafka import KafkaConnection

log = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 0.5
# Within the 30 seconds that Kubernetes allows after SIGTERM.
LEAVE_SECONDS = 20
_STARTS = dict.fromkeys(("smallest", "earliest", "beginning"), OFFSET_BEGINNING)
_STARTS |= dict.fromkeys(("largest", "latest", "end"), OFFSET_END)


def new_group_start(connection: KafkaConnection) -> int:
    choice = str(connection.consumer_config.get("auto.offset.reset", "latest")).lower()
    if choice not in _STARTS:
        raise ConfigError("auto.offset.reset must be earliest or latest")
    return _STARTS[choice]


class GroupMember:
    """Used by one thread, as a context manager. Inside `working`, a second thread polls in its stead.

    The owner takes messages from `backlog` and records in `done` the next offset of each partition.
    """

    def __init__(self, connection: KafkaConnection, group: str, commit_interval_ms: int) -> None:
        self.backlog: deque[Any] = deque()
        self.done: dict[Partition, int] = {}
        self.revoked: set[Partition] = set()
        self.failed_commits = 0
        self.lag: int | None = None
        self._group = group
        self._is_member = False
        self._new_group_start = new_group_start(connection)
        self._starts: dict[Partition, int] = {}
        self._positions: dict[Partition, int] = {}
        self._paused: set[Partition] = set()
        self._polled_at = time.monotonic()
        self._keeper_error: MetahubError | None = None
        self._turn = threading.Lock()
        self._leaving = threading.Event()
        self._keeper = threading.Thread(target=self._keep_alive, name=f"{group}-keep-alive", daemon=True)
        defaults = {"session.timeout.ms": 10_000, "auto.commit.interval.ms": commit_interval_ms, "group.id": group}
        # Only stored offsets are committed, and "earliest" is for offsets that have expired and new partitions.
        fixed = {"enable.auto.commit": True, "enable.auto.offset.store": False, "auto.offset.reset": "earliest"}
        fixed_too = {"enable.partition.eof": False, "on_commit": self._on_commit}
        self.consumer = KafkaConsumer(connection, defaults, fixed | fixed_too)
        self._client = self.consumer.client

    def __enter__(self) -> "GroupMember":
        self._turn.acquire()
        self._keeper.start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._leaving.set()
        self._turn.release()
        self._keeper.join()
        self.store()
        self._measure_lag()
        self._leave()

    def join(self, topics: list[str]) -> None:
        """Commit the starting point first. Otherwise a crash before the first commit would move it past events."""
        try:
            self._starts = self._starts or self.consumer.offsets_at(
                self.consumer.partitions(topics), self._new_group_start
            )
            # Kafka refuses this once the group has members; then `_on_assign` commits what they have not.
            with self.consumer.errors.translating():
                self._commit_starts(list(self._starts))
        except UnavailableError as outage:
            raise self.consumer.explain(outage) from None
        self._client.subscribe(topics, on_assign=self._on_assign, on_revoke=self._on_revoke)

    def fetch(self, timeout: float) -> None:
        if self._keeper_error:
            raise self._keeper_error
        if self._paused:
            self._client.resume([TopicPartition(*partition) for partition in self._paused])
            self._paused.clear()
        self._poll(timeout)

    def store(self) -> None:
        """Hand what is done to the next commit."""
        if self.done:
            self._positions.update(self.done)
            with suppress(KafkaException):  # Refused only for a partition that is no longer ours.
                self._client.store_offsets(offsets=topic_partitions(self.done))
            self.done.clear()

    def commit_now(self) -> None:
        """Does not wait for the answer, since that wait has no end while the broker is away."""
        self.store()
        with self.consumer.errors.translating():
            self._client.commit(asynchronous=True)

    @contextmanager
    def working(self) -> Iterator[None]:
        """For work of any length. Partitions taken away meanwhile are added to `revoked`."""
        self.store()
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def _leave(self) -> None:
        """Closing commits, and waits without end for a commit that was on its way when the broker died."""
        closing = threading.Thread(target=self._client.close, name=f"{self._group}-close", daemon=True)
        closing.start()
        closing.join(LEAVE_SECONDS)
        if closing.is_alive():
            self._count_failed_commit(f"no answer within {LEAVE_SECONDS} s of stopping")

    def _keep_alive(self) -> None:
        while not self._leaving.wait(KEEP_ALIVE_SECONDS / 2):
            with self._turn:
                if self._leaving.is_set() or time.monotonic() - self._polled_at < KEEP_ALIVE_SECONDS:
                    continue
                try:
                    self._poll_paused()
                except MetahubError as error:
                    self._keeper_error = error

    def _poll_paused(self) -> None:
        with self.consumer.errors.translating():
            assigned = self._client.assignment()
            self._client.pause(assigned)
        self._paused.update((each.topic, each.partition) for each in assigned)
        self._poll(0)

    def _poll(self, timeout: float) -> None:
        self.backlog.extend(self.consumer.batch(timeout))
        self._polled_at = time.monotonic()
        self._measure_lag()

    def _measure_lag(self) -> None:
        self.lag = sum(self._behind(partition, offset) for partition, offset in self._positions.items())

    def _behind(self, partition: Partition, offset: int) -> int:
        marks = self._client.get_watermark_offsets(TopicPartition(*partition), cached=True)
        return max(0, int(marks[1]) - offset)

    def _committed(self, partitions: list[Partition]) -> dict[Partition, int]:
        asked = [TopicPartition(*partition) for partition in partitions]
        return offsets_of(self._client.committed(asked, timeout=TIMEOUT_SECONDS)) if asked else {}

    def _commit_starts(self, partitions: list[Partition]) -> dict[Partition, int]:
        """Give those partitions that have no offset their starting point, and return the offsets of all."""
        committed = self._committed(partitions)
        starts = {p: self._starts[p] for p, offset in committed.items() if offset < 0 and p in self._starts}
        if not starts:
            return committed
        # A synchronous commit has no time limit. The broker answers in order, so reading back waits for this one.
        self._client.commit(offsets=topic_partitions(starts), asynchronous=True)
        return self._committed(partitions)

    def _on_assign(self, client: Any, assigned: list[TopicPartition]) -> None:
        self._is_member = True
        try:
            committed = self._commit_starts([(each.topic, each.partition) for each in assigned])
            self._positions.update({partition: offset for partition, offset in committed.items() if offset >= 0})
        except KafkaException as error:
            self._on_commit(error.args[0], [])
        log.info("%s: assigned %d partitions", self._group, len(assigned))

    def _on_revoke(self, client: Any, partitions: list[TopicPartition]) -> None:
        gone = {(each.topic, each.partition) for each in partitions}
        kept = [message for message in self.backlog if (message.topic(), message.partition()) not in gone]
        self.backlog.clear()
        self.backlog.extend(kept)
        self.revoked |= gone
        self._positions = {partition: offset for partition, offset in self._positions.items() if partition not in gone}

    def _on_commit(self, error: Any, partitions: list[TopicPartition]) -> None:
        error = error or next((each.error for each in partitions if each.error), None)
        if error and error.code() != KafkaError._NO_OFFSET and self._is_member:
            self._count_failed_commit(error.str())

    def _count_failed_commit(self, reason: str) -> None:
        self.failed_commits += 1
        log.warning("%s: a commit failed, so some events may come again: %s", self._group, reason)
