"""The `source:` block of a pipeline."""

from abc import abstractmethod
from typing import Any, Literal

from pydantic import Field

from airflow_provider_metahub.config import Config
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.subscription import Subscription
from airflow_provider_metahub.events.types import CHANGE_LOG, PLATFORM_ROUTE, STANDARD_TOPICS, check_name, topics_for
from airflow_provider_metahub.transport import RestConfig
from airflow_provider_metahub.transport.kafka import KafkaConnection

_ROUTES = {topic: route for route, topic in STANDARD_TOPICS.items()}


class SourceConfig(Config):
    @abstractmethod
    def subscribe(self, name: str, wanted: EventFilter, *, filtered: bool, catalog: RestConfig | None) -> Subscription:
        """`filtered` says that the user named the wanted types, rather than leaving them to the action."""

    @abstractmethod
    def decode_again(self, message: Undecodable, wanted: EventFilter) -> EventEnvelope | Undecodable | None: ...


class KafkaSource(SourceConfig):
    connection: KafkaConnection = Field(default_factory=KafkaConnection)
    topic_routes: dict[str, str] | None = None
    async_commit_enabled: bool = True
    async_commit_interval: int = Field(default=1000, gt=0)
    # Accepted from official configs. We always filter early, and the next commit makes up for a failed one.
    enable_mcl_pre_deserialization_filter: bool = True
    commit_retry_count: int = 0
    commit_retry_backoff: float = 0

    def subscribe(self, name: str, wanted: EventFilter, *, filtered: bool, catalog: RestConfig | None) -> Subscription:
        from airflow_provider_metahub.events.kafka.subscription import KafkaSubscription

        return KafkaSubscription(
            self.connection,
            wanted,
            topics_for(wanted.event_types, self.topic_routes or STANDARD_TOPICS),
            name=name,
            commit_interval_ms=self.async_commit_interval,
            commit_each=not self.async_commit_enabled,
        )

    def decode_again(self, message: Undecodable, wanted: EventFilter) -> EventEnvelope | Undecodable | None:
        from airflow_provider_metahub.events.kafka.avro import AvroDecoder
        from airflow_provider_metahub.transport.kafka import SchemaRegistry

        with SchemaRegistry(self.connection) as registry:
            return AvroDecoder(registry.schema, wanted).decode(message.route, message.value, message.meta)


class HttpSource(SourceConfig):
    topics: str | list[str] | None = None
    lookback_days: int | None = Field(default=None, ge=0)
    reset_offsets: bool = False
    # Accepted from official configs. We always wait out an outage, and an action may take any time.
    consumer_id: str | None = None
    infinite_retry: bool = True
    kill_after_idle_timeout: Literal[False] = False
    idle_timeout_duration_seconds: int = 0
    event_processing_time_max_duration_seconds: int = 0

    def subscribe(self, name: str, wanted: EventFilter, *, filtered: bool, catalog: RestConfig | None) -> Subscription:
        from airflow_provider_metahub.events.http.subscription import HttpSubscription

        if catalog is None:
            raise ConfigError("The HTTP source needs a `datahub:` block with the catalog's `server`")
        return HttpSubscription(
            catalog,
            wanted,
            list(topics_for(wanted.event_types, self._routes(wanted, filtered)).values()),
            name=name,
            lookback_days=self.lookback_days,
            reset=self.reset_offsets,
        )

    def decode_again(self, message: Undecodable, wanted: EventFilter) -> EventEnvelope | Undecodable | None:
        from airflow_provider_metahub.events.http.poll import decode_polled

        return decode_polled(message.route, message.value, wanted, message.meta)

    def _routes(self, wanted: EventFilter, filtered: bool) -> dict[str, str]:
        if not self.topics:
            # Older servers offer only the platform topic, so the others are read only when they are asked for.
            everything = filtered or wanted.event_types == {CHANGE_LOG}
            return STANDARD_TOPICS if everything else {PLATFORM_ROUTE: STANDARD_TOPICS[PLATFORM_ROUTE]}
        topics = [self.topics] if isinstance(self.topics, str) else self.topics
        for topic in topics:
            check_name(topic, _ROUTES, "topic")
        return {_ROUTES[topic]: topic for topic in topics}


_SOURCES: dict[str, type[SourceConfig]] = {"kafka": KafkaSource, "datahub-cloud": HttpSource, "http": HttpSource}


def source_class(type_name: Any) -> type[SourceConfig]:
    check_name(type_name, _SOURCES, "event source")
    return _SOURCES[type_name]
