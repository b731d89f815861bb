"""The settings of the Kafka emitter, in the keys of DataHub's `datahub-kafka` sink."""

import re
from typing import Any

from pydantic import Field, field_validator, model_validator

from airflow_provider_metahub.config.base import Config
from airflow_provider_metahub.transport.kafka.connection import KafkaConnection
from airflow_provider_metahub.transport.settings import RestConfig, Seconds

PROPOSAL_ROUTE = "MetadataChangeProposal"
SNAPSHOT_ROUTE = "MetadataChangeEvent"
EVENT_ROUTES = ("mcl", "mcl_timeseries", "pe")

_ROUTES = (PROPOSAL_ROUTE, SNAPSHOT_ROUTE, *EVENT_ROUTES)
_SHORT_NAMES = {"mcp": PROPOSAL_ROUTE, "mce": SNAPSHOT_ROUTE}
_TOPIC = re.compile(r"[\w.-]{1,249}", re.ASCII)
# The official fallback is a whole REST sink's configuration, but it sends one record at a time.
_QUEUE_OPTIONS = ("mode", "max_threads", "max_pending_requests", "max_per_batch")


class KafkaEmitterConfig(Config):
    """`rest_fallback` takes what Kafka cannot carry or the server might be unable to apply, and serves reads."""

    connection: KafkaConnection = Field(default_factory=KafkaConnection)
    topic_routes: dict[str, str] = {}
    retry_deadline_sec: Seconds = 300
    rest_fallback: RestConfig | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_official_options(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        options = dict(data)
        if seconds := options.pop("max_queue_full_block_seconds", None):
            options.setdefault("retry_deadline_sec", seconds)
        if topic := options.pop("topic", None):
            options.setdefault("topic_routes", {SNAPSHOT_ROUTE: topic})
        if isinstance(fallback := options.get("rest_fallback"), dict):
            options["rest_fallback"] = {key: value for key, value in fallback.items() if key not in _QUEUE_OPTIONS}
        return options

    @field_validator("topic_routes")
    @classmethod
    def _check_routes(cls, routes: dict[str, str]) -> dict[str, str]:
        routes = {_SHORT_NAMES.get(route, route): topic for route, topic in routes.items()}
        for route, topic in routes.items():
            if route not in _ROUTES:
                raise ValueError(f"{route!r} is not a route; use {', '.join(_ROUTES)}")
            if not _TOPIC.fullmatch(topic):
                raise ValueError(f"{topic!r} is not a topic name, which has only letters, digits, '.', '_' and '-'")
        return routes

    @property
    def proposal_topic(self) -> str:
        return self.topic_routes.get(PROPOSAL_ROUTE, "MetadataChangeProposal_v1")
