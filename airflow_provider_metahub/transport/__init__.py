"""Emitters and the client: the wire protocols, with no queue of their own."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.client import MetahubClient
    from airflow_provider_metahub.transport.client import StoredAspect as StoredAspect
    from airflow_provider_metahub.transport.deadline import Deadline as Deadline
    from airflow_provider_metahub.transport.emitter import Emitter
    from airflow_provider_metahub.transport.emitter import Failure as Failure
    from airflow_provider_metahub.transport.http import HttpSession as HttpSession
    from airflow_provider_metahub.transport.http import Response as Response
    from airflow_provider_metahub.transport.kafka.emitter import MetahubKafkaEmitter
    from airflow_provider_metahub.transport.rest import MetahubRestEmitter
    from airflow_provider_metahub.transport.settings import EmitMode
    from airflow_provider_metahub.transport.settings import Endpoint as Endpoint
    from airflow_provider_metahub.transport.settings import HttpConfig as HttpConfig
    from airflow_provider_metahub.transport.settings import RestConfig as RestConfig
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "client": "MetahubClient StoredAspect",
            "deadline": "Deadline",
            "emitter": "Emitter Failure",
            "http": "HttpSession Response",
            "kafka.emitter": "MetahubKafkaEmitter",
            "rest": "MetahubRestEmitter",
            "settings": "EmitMode Endpoint HttpConfig RestConfig",
        },
    )

__all__ = ["EmitMode", "Emitter", "MetahubClient", "MetahubKafkaEmitter", "MetahubRestEmitter"]
