"""Airflow wants a hook class for each connection form."""

from typing import Any

from airflow_provider_metahub.hooks.connection.widgets import field_behaviour, form_widgets
from airflow_provider_metahub.hooks.metahub import MetahubHook
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM


class MetahubKafkaHook(MetahubHook):
    """Carries the form of `metahub_kafka`. In a DAG, use `MetahubHook`."""

    conn_type = KAFKA_FORM.conn_type
    hook_name = KAFKA_FORM.title

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        return form_widgets(KAFKA_FORM)

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return field_behaviour(KAFKA_FORM)
