"""Reads Kafka through a consumer group, so that processes of one name share the events."""

from collections.abc import Mapping
from threading import Event
from typing import Any

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.kafka.avro import AvroDecoder
from airflow_provider_metahub.events.kafka.consumer import TIMEOUT_SECONDS, Partition, origin_of
from airflow_provider_metahub.events.kafka.group import GroupMember, new_group_start
from airflow_provider_metahub.events.subscription import Handler, Subscription, outage_pause
from airflow_provider_metahub.transport import Deadline
from airflow_provider_metahub.transport.kafka import KafkaConnection, SchemaRegistry

POLL_SECONDS = 0.2


class KafkaSubscription(Subscription):
    """With `commit_each`, a commit is sent after every handled event."""

    _member: GroupMember
    _decoder: AvroDecoder

    def __init__(
        self,
        connection: KafkaConnection,
        wanted: EventFilter,
        topics: Mapping[str, str],
        *,
        name: str,
        commit_interval_ms: int,
        commit_each: bool,
    ) -> None:
        new_group_start(connection)
        self._connection = connection
        self._wanted = wanted
        self._topics = topics
        self._name = name
        self._commit_interval_ms = commit_interval_ms
        self._commit_each = commit_each
        self._finished_unowned: dict[Partition, int] = {}

    def run(self, handle: Handler, stopping: Event) -> None:
        self._member = GroupMember(self._connection, self._name, self._commit_interval_ms)
        try:
            with self._member, SchemaRegistry(self._connection) as registry:
                self._decoder = AvroDecoder(lambda schema_id: self._schema(registry, schema_id), self._wanted)
                self._follow(handle, stopping)
        finally:
            self._take_counts()

    def _follow(self, handle: Handler, stopping: Event) -> None:
        failures, joined = 0, False
        while not stopping.is_set():
            try:
                if not joined:
                    self._member.join(list(self._topics))
                    joined = True
                self._work_through_batch(handle, stopping)
                failures = 0
            except UnavailableError as error:
                with self._member.working():
                    stopping.wait(outage_pause(self._name, error, failures := failures + 1))

    def _work_through_batch(self, handle: Handler, stopping: Event) -> None:
        member = self._member
        if not member.backlog:
            member.fetch(POLL_SECONDS)
        while (message := self._next_candidate()) is not None and not stopping.is_set():
            if message.error():
                member.consumer.report(message.error())
            else:
                self._work_on(message, handle)
        member.store()
        self._take_counts()

    def _next_candidate(self) -> Any:
        """Pass over what cannot match. Nearly every message ends here, so each call in the loop counts."""
        backlog, rejects = self._member.backlog, self._decoder.rejects
        last, passed, candidate = {}, 0, None
        while backlog:
            message = backlog.popleft()
            if not rejects(message.value()):
                candidate = message
                break
            last[message.topic(), message.partition()] = message
            passed += 1
        self._member.done.update({partition: message.offset() + 1 for partition, message in last.items()})
        self.seen += passed
        return candidate

    def _work_on(self, message: Any, handle: Handler) -> None:
        member, partition = self._member, (message.topic(), message.partition())
        member.revoked.clear()
        found = self._decode(message, partition)
        if partition in member.revoked:
            return
        self.seen += 1
        if found is not None and self._finished_unowned.pop(partition, None) != message.offset():
            with member.working():
                handle(found)
            self._take_counts()
        if partition in member.revoked:
            # A rebalance usually hands the partition straight back; the work need not be done twice.
            self._finished_unowned[partition] = message.offset()
            return
        member.done[partition] = message.offset() + 1
        if found is not None and self._commit_each:
            member.commit_now()

    def _decode(self, message: Any, partition: Partition) -> Any:
        try:
            return self._decoder.decode(self._topics[message.topic()], message.value(), origin_of(message))
        except UnavailableError:
            if partition not in self._member.revoked:
                self._member.backlog.appendleft(message)
            raise

    def _schema(self, registry: SchemaRegistry, schema_id: int) -> Any:
        with self._member.working():
            return registry.schema(schema_id, Deadline(TIMEOUT_SECONDS, max_attempts=2))

    def _take_counts(self) -> None:
        self.lag, self.failed_commits = self._member.lag, self._member.failed_commits
