"""The options of recipes, of action configs and of their built-in types.

The models behind them are internal. Each is found by giving a public entry an unknown option, and seeing which model
refuses it.
"""

from contextlib import suppress
from unittest.mock import patch

from pydantic import BaseModel

from airflow_provider_metahub.actions import ActionPipeline
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, MetahubKafkaEmitter, MetahubRestEmitter
from tests.compatibility.surface.signatures import of_model

SOURCES = ("file", "mariadb", "mysql", "postgres", "sqlalchemy")
SINKS = ("console", "datahub-kafka", "datahub-rest", "file", "metahub-kafka", "metahub-rest")
TRANSFORMERS = (
    "mark_dataset_status",
    "pattern_add_dataset_schema_tags",
    "pattern_add_dataset_schema_terms",
    "simple_add_dataset_properties",
    "simple_remove_dataset_ownership",
    *(
        f"{how}_add_{what}"
        for how in ("simple", "pattern")
        for what in ("dataset_domain", "dataset_ownership", "dataset_tags", "dataset_terms", "domain", "ownership")
    ),
)
EVENT_SOURCES = ("datahub-cloud", "http", "kafka")
EVENT_TRANSFORMERS = ("filter",)
ACTIONS = ("audit", "hello_world", "jira", "metadata_change_sync", "notify", "slack", "teams", "trigger_dag", "webhook")
# The official names that are turned into ours before a model sees them, each with a valid value.
OTHER_NAMES = {
    "datahub-rest": {"default_emit_mode": "ASYNC", "openapi_ingestion": True, "pool_maxsize": 9, "read_timeout_sec": 9},
    "datahub-kafka": {"max_queue_full_block_seconds": 9, "topic": "MetadataChangeEvent_v4"},
}

_FILE_SOURCE = {"source": {"type": "file", "config": {"path": "."}}}
_MARK = "no_such_option"
_UNKNOWN = {_MARK: True}


def describe():
    with Sandbox() as sandbox:
        for key, create in _entries(sandbox.url):
            if model := _refusing_model(create):
                yield from of_model(f"options of {key}", model)
        for sink, options in OTHER_NAMES.items():
            required = {"server": sandbox.url} if sink == "datahub-rest" else {}
            accepted = [name for name, value in options.items() if _accepts(sink, required | {name: value})]
            yield f"options of sink {sink} also accepts", accepted


def _accepts(sink, config):
    # A dry run checks its sink and never opens it.
    with suppress(ConfigError):
        return bool(Pipeline.create(_FILE_SOURCE | {"sink": {"type": sink, "config": config}}, dry_run=True))
    return False


def _entries(server):
    def recipe(**parts):
        return lambda: Pipeline.create(_FILE_SOURCE | parts, dry_run=True)

    def pipeline(**parts):
        config = {"name": "surface", "source": {"type": "http"}, "action": {"type": "hello_world"}}
        return lambda: ActionPipeline.create(config | {"datahub": {"server": server}} | parts)

    def block(name, **more):
        return {"type": name, "config": _UNKNOWN | more}

    yield "Sandbox", lambda: Sandbox(**_UNKNOWN)
    yield "MetahubClient", lambda: MetahubClient(server, **_UNKNOWN)
    yield "MetahubRestEmitter", lambda: MetahubRestEmitter(server, **_UNKNOWN)
    yield "MetahubKafkaEmitter", lambda: MetahubKafkaEmitter(**_UNKNOWN)
    yield "recipe", recipe(**_UNKNOWN)
    yield from ((f"source {name}", recipe(source=block(name))) for name in SOURCES)
    yield from ((f"sink {name}", recipe(sink=block(name, server=server))) for name in SINKS)
    yield from ((f"transformer {name}", recipe(transformers=[block(name)])) for name in TRANSFORMERS)
    yield "action config", pipeline(**_UNKNOWN)
    yield from ((f"event source {name}", pipeline(source=block(name))) for name in EVENT_SOURCES)
    yield from ((f"event transformer {name}", pipeline(transform=[block(name)])) for name in EVENT_TRANSFORMERS)
    yield from ((f"action {name}", pipeline(action=block(name))) for name in ACTIONS)


def _refusing_model(create):
    models, validate = [], BaseModel.model_validate.__func__

    def watch(model, data, **options):
        if isinstance(data, dict) and _MARK in data:
            models.append(model)
        return validate(model, data, **options)

    with patch.object(BaseModel, "model_validate", classmethod(watch)), suppress(ConfigError):
        create()
    return models[-1] if models else None
