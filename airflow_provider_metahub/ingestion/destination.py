"""Where a run writes, and where it reads the catalog from."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from airflow_provider_metahub.config import Registry, load_config
from airflow_provider_metahub.delivery import Sink, SinkConfig
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.recipe import Plugin
from airflow_provider_metahub.transport import Emitter
from airflow_provider_metahub.transport.settings import RestConfig

_REST, _KAFKA = ("datahub-rest", "metahub-rest"), ("datahub-kafka", "metahub-kafka")
_SINKS = Registry(
    "sink",
    {
        **dict.fromkeys(_REST, "airflow_provider_metahub.delivery.rest_sink:MetahubRestSink"),
        **dict.fromkeys(_KAFKA, "airflow_provider_metahub.delivery.kafka_sink:MetahubKafkaSink"),
        "file": "airflow_provider_metahub.delivery.file_sink:FileSink",
        "console": "airflow_provider_metahub.delivery.file_sink:ConsoleSink",
    },
)


@dataclass(frozen=True)
class Destination:
    """A sink that is checked but not yet opened."""

    name: str
    sink_class: type[Sink]
    config: SinkConfig

    @property
    def rest(self) -> RestConfig | None:
        """How to read the catalog that the sink writes to."""
        return self.config if isinstance(self.config, RestConfig) else getattr(self.config, "rest_fallback", None)

    def open_emitter(self) -> Emitter | None:
        """For records about the run, which are no part of its counts. None unless the sink is a catalog."""
        from airflow_provider_metahub import transport

        config: Any = self.config
        if self.name in _REST:
            return transport.MetahubRestEmitter.from_config(config)
        if self.name in _KAFKA:
            options = {name: value for name, value in config if name not in SinkConfig.model_fields}
            return transport.MetahubKafkaEmitter(options)
        return None


def choose_destination(
    sink: Plugin | None, default: Callable[[], SinkConfig] | None, mode: str | None = None, skip_unchanged: bool = False
) -> Destination | None:
    """The recipe's sink, or else the default one, which also completes a REST sink that names no server."""
    if sink is None or (sink.type in _REST and not sink.config.get("server")):
        sink = _completed(sink, _as_plugin(default()) if default else _from_environment())
    if sink is None:
        return None
    sink_class = _SINKS.get(sink.type)
    if not (isinstance(sink_class, type) and issubclass(sink_class, Sink)):
        raise ConfigError(f"the sink type {sink.type!r} is not a sink of this package")
    options = sink.config | ({"mode": mode} if mode and sink.type in _REST else {})
    if skip_unchanged and sink.type not in _REST:
        raise ConfigError(f"skip_unchanged needs a REST sink, and this run's is {sink.type}")
    options |= {"skip_unchanged": True} if skip_unchanged else {}
    return Destination(sink.type, sink_class, sink_class.config_class.parse(options, "sink.config"))


def _completed(sink: Plugin | None, default: Plugin | None) -> Plugin | None:
    if not (sink and default and default.type in _REST):
        return sink or default
    own = {key: value for key, value in sink.config.items() if value not in (None, "")}
    return Plugin(type=sink.type, config=default.config | own)


def _as_plugin(config: SinkConfig) -> Plugin:
    return Plugin(type=_REST[0] if isinstance(config, RestConfig) else _KAFKA[0], config=dict(config))


def _from_environment() -> Plugin | None:
    """Where the official command looks when a recipe has no sink."""
    if server := os.environ.get("DATAHUB_GMS_URL"):
        return Plugin(type=_REST[0], config={"server": server, "token": os.environ.get("DATAHUB_GMS_TOKEN")})
    saved = Path(os.path.expanduser("~/.datahubenv"))
    if not saved.is_file():
        return None
    return Plugin.parse({"type": _REST[0], "config": load_config(saved).get("gms")}, str(saved))
