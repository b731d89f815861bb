"""Sinks: they order records, retry them, and account for every one."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.delivery.context import (
        NoopWriteCallback,
        PipelineContext,
        RecordEnvelope,
        WriteCallback,
    )
    from airflow_provider_metahub.delivery.kafka_sink import MetahubKafkaSink
    from airflow_provider_metahub.delivery.report import SinkReport as SinkReport
    from airflow_provider_metahub.delivery.rest_sink import MetahubRestSink, MetahubRestSinkConfig, RestSinkMode
    from airflow_provider_metahub.delivery.sink import Sink as Sink
    from airflow_provider_metahub.delivery.sink import SinkConfig as SinkConfig
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "context": "NoopWriteCallback PipelineContext RecordEnvelope WriteCallback",
            "kafka_sink": "MetahubKafkaSink",
            "report": "SinkReport",
            "rest_sink": "MetahubRestSink MetahubRestSinkConfig RestSinkMode",
            "sink": "Sink SinkConfig",
        },
    )

__all__ = [
    "MetahubKafkaSink",
    "MetahubRestSink",
    "MetahubRestSinkConfig",
    "NoopWriteCallback",
    "PipelineContext",
    "RecordEnvelope",
    "RestSinkMode",
    "WriteCallback",
]
