"""Kafka and its schema registry. Configuration loads neither the Kafka nor the Avro library."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka.config import KafkaEmitterConfig as KafkaEmitterConfig
    from airflow_provider_metahub.transport.kafka.connection import KafkaConnection as KafkaConnection
    from airflow_provider_metahub.transport.kafka.registry import SchemaRegistry as SchemaRegistry
else:
    __getattr__ = lazy_exports(
        __name__, {"config": "KafkaEmitterConfig", "connection": "KafkaConnection", "registry": "SchemaRegistry"}
    )
