"""Proves the brokers and the registry without writing to either."""

import logging
import socket
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaException, Producer

from airflow_provider_metahub.errors import RejectedError, UnavailableError, WrongAddressError
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import HttpSession
from airflow_provider_metahub.transport.kafka.config import KafkaEmitterConfig
from airflow_provider_metahub.transport.kafka.encoding import ProposalEncoder
from airflow_provider_metahub.transport.kafka.errors import KafkaErrors, NoTopicError
from airflow_provider_metahub.transport.kafka.registry import SchemaRegistry, no_schema
from airflow_provider_metahub.transport.settings import HttpConfig

# librdkafka logs each of its many attempts, and tells the same causes to `KafkaErrors`.
_UNHEARD = logging.Logger(__name__, logging.CRITICAL + 1)


class AdvertisedAddressError(WrongAddressError):
    """The brokers answer, but send their clients on to an address that does not."""

    def __init__(self, address: str) -> None:
        super().__init__(f"Kafka sends its clients to {address}, which cannot be reached")
        self.address = address


def probe_brokers(config: KafkaEmitterConfig, deadline: Deadline) -> str:
    topic, errors = config.proposal_topic, KafkaErrors(config.connection.bootstrap, config.proposal_topic)
    fixed = {"logger": _UNHEARD, "allow.auto.create.topics": False}
    client = errors.open(Producer, config.connection.producer_settings() | fixed)
    cluster = _metadata(client, errors, topic, deadline)
    if cluster.topics[topic].error:
        error = errors.translate(cluster.topics[topic].error)
        if isinstance(error, NoTopicError):
            with suppress(KafkaException):
                error.others = client.list_topics(timeout=deadline.remaining / 2).topics.keys() - {topic}
        raise error
    partitions = cluster.topics[topic].partitions.values()
    if leader := next((cluster.brokers[one.leader] for one in partitions if one.leader in cluster.brokers), None):
        _reach(leader.host, leader.port, deadline)
    return f"{errors.name} has {topic}, with {len(partitions)} partition(s)."


def probe_registry(config: KafkaEmitterConfig, deadline: Deadline) -> str:
    topic = config.proposal_topic
    with SchemaRegistry(config.connection) as registry:
        try:
            schema_id = registry.latest_id(topic, deadline)
        except RejectedError as error:
            may_register = error.status == 404 and config.connection.schema_registry_config.auto_register
            if may_register and registry.lists_subjects(deadline):
                return "The schema registry has no schema for it yet; the first write will try to register one."
            raise no_schema(topic, error) from None
        except UnavailableError:
            # The registry's error keeps only the words of its cause, and a diagnosis needs the cause itself.
            with HttpSession(last_registry(config)) as session, suppress(RejectedError):
                session.request("GET", "/subjects", deadline=deadline)
            raise
        ProposalEncoder(schema_id, registry.schema(schema_id))
    return f"The schema registry has its schema, under id {schema_id}."


def last_registry(config: KafkaEmitterConfig) -> HttpConfig:
    """Of several, the one whose failure is reported."""
    connection = config.connection
    url = connection.schema_registry_url.rpartition(",")[2]
    return connection.schema_registry_config.http_config(url, connection.client_timeout_seconds)


def _metadata(client: Any, errors: KafkaErrors, topic: str, deadline: Deadline) -> Any:
    """A refused connection is not the end, since there may be more brokers, and a name may have more addresses."""
    while seconds := min(1, deadline.remaining):
        with suppress(KafkaException):
            return client.list_topics(topic, timeout=seconds)
        with errors.translating():
            client.poll(0.05)
        errors.raise_reported()
    raise errors.last_reported or UnavailableError(f"{errors.name} did not answer")


def _reach(host: str, port: int, deadline: Deadline) -> None:
    """Any broker tells of a topic, but writes go to the address that a partition's leader gives for itself."""
    try:
        socket.create_connection((host, port), max(deadline.remaining, 0.2)).close()
    except OSError:
        raise AdvertisedAddressError(f"{host}:{port}") from None
