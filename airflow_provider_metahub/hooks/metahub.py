"""The hook for both kinds of connection."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import BaseHook

from airflow_provider_metahub.hooks.connection.widgets import field_behaviour, form_widgets
from airflow_provider_metahub.provider_info.forms import REST_FORM

if TYPE_CHECKING:
    from airflow_provider_metahub.delivery import MetahubRestSinkConfig, Sink
    from airflow_provider_metahub.delivery.kafka_sink import MetahubKafkaSinkConfig
    from airflow_provider_metahub.transport import Emitter, MetahubClient, RestConfig
    from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig


# Airflow imports this module to list connection types, so each method imports what it needs.
class MetahubHook(BaseHook):
    """Reaches DataHub over REST or Kafka, as the connection's type says. Close what the `make_` methods return.

    :param conn_id: a `metahub_rest` or `metahub_kafka` connection, or one made for the official plugin.
    """

    conn_name_attr = "conn_id"
    default_conn_name = "metahub_default"
    conn_type = REST_FORM.conn_type
    hook_name = REST_FORM.title

    def __init__(self, conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.conn_id = conn_id
        self._looked_up: RestConfig | KafkaEmitterConfig | None = None

    @classmethod
    def get_connection_form_widgets(cls) -> dict[str, Any]:
        return form_widgets(REST_FORM)

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return field_behaviour(REST_FORM)

    @property
    def config(self) -> MetahubRestSinkConfig | MetahubKafkaSinkConfig:
        """The connection as the configuration of a sink."""
        config: MetahubRestSinkConfig | MetahubKafkaSinkConfig = self._sink_config({})
        return config

    def get_conn(self) -> Emitter:
        """Airflow's name for `make_emitter`."""
        return self.make_emitter()

    def make_emitter(self) -> Emitter:
        from airflow_provider_metahub.hooks.connection.lookup import open_emitter

        return open_emitter(self._settings)

    def make_sink(self, mode: str | None = None, *, run_id: str = "airflow", **options: Any) -> Sink:
        """`options` are those of a recipe's sink. Kafka always batches, and so passes over `mode`."""
        from airflow_provider_metahub.delivery import PipelineContext

        if mode and "mode" in self._sink_class.config_class.model_fields:
            options["mode"] = mode
        return self._sink_class(self._sink_config(options), PipelineContext(run_id=run_id))

    def make_client(self) -> MetahubClient:
        from airflow_provider_metahub.hooks.connection.lookup import require_client

        return require_client(self._settings, self.conn_id)

    def emit(self, items: Iterable[object]) -> None:
        """Send records in batches. The good ones are delivered before the first failure is raised."""
        with self.make_emitter() as emitter:
            emitter.emit_all(items)

    def test_connection(self) -> tuple[bool, str]:
        """Prove the address and the token, or the brokers, the topic and the registry. Nothing is written.

        The answer comes within five seconds, and gives the cause and the remedy of each failure. Privileges that the
        token lacks are named and are no failure, since a connection may be meant only for reading.
        """
        from airflow_provider_metahub.hooks.connection.probes import probe_by_id

        findings = probe_by_id(self.conn_id)
        failures = [finding for finding in findings if finding.verdict == "FAIL"]
        return not failures, " ".join(f"{one.text} {one.remedy}".strip() for one in failures or findings)

    @property
    def _settings(self) -> RestConfig | KafkaEmitterConfig:
        from airflow_provider_metahub.hooks.connection.lookup import find_connection, read_connection

        self._looked_up = self._looked_up or read_connection(find_connection(self.conn_id))
        return self._looked_up

    @property
    def _sink_class(self) -> type[Sink]:
        from airflow_provider_metahub import delivery, transport

        is_rest = isinstance(self._settings, transport.RestConfig)
        return delivery.MetahubRestSink if is_rest else delivery.MetahubKafkaSink

    def _sink_config(self, options: dict[str, Any]) -> Any:
        return self._sink_class.config_class.parse(dict(self._settings) | options, f"connection {self.conn_id!r}")
