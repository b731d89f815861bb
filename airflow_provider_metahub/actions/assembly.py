"""Builds the parts of a pipeline from its configuration."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from airflow_provider_metahub.actions.chain import Chain
from airflow_provider_metahub.actions.config import Component, PipelineConfig
from airflow_provider_metahub.actions.failed_events import FailedEventsLog
from airflow_provider_metahub.actions.plugins import action_class, transformer_class
from airflow_provider_metahub.actions.sources import SourceConfig, source_class
from airflow_provider_metahub.actions.stages import Stage
from airflow_provider_metahub.config import expand_variables, redact, register_secret
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.subscription import Subscription
from airflow_provider_metahub.transport import MetahubClient

S = TypeVar("S", bound=Stage)


@dataclass(frozen=True)
class Parts:
    config: PipelineConfig
    wanted: EventFilter
    source: SourceConfig
    subscription: Subscription
    chain: Chain
    failed_events: FailedEventsLog


def assemble(data: Mapping[str, Any], resources: ExitStack) -> Parts:
    """What must be closed goes on `resources`."""
    _refuse_missing_types(data)
    config = PipelineConfig.parse(expand_variables(dict(data)), "action config")
    if not config.enabled:
        raise ConfigError(f"The pipeline {config.name} is not enabled")
    source = source_class(config.source.type).parse(config.source.config, "source.config")
    named = config.event_filter()
    chain = _build_chain(config, resources)
    if named:
        chain.check_input(named.event_types)
    elif not chain.accepts:
        raise ConfigError("The transformers and the action take no event type in common")
    wanted = named or EventFilter.of(chain.accepts)
    subscription = source.subscribe(config.name, wanted, filtered=named is not None, catalog=config.datahub)
    failed_events = FailedEventsLog(config.options.failed_events_dir, config.name)
    failed_events.prepare()
    return Parts(config, wanted, source, subscription, chain, failed_events)


def _refuse_missing_types(data: Mapping[str, Any]) -> None:
    """This comes first: asking for the variables of an action that we do not have would waste the user's time."""
    for key, look_up in (("source", source_class), ("action", action_class)):
        block = data.get(key)
        if isinstance(block, Mapping) and isinstance(block.get("type"), str):
            look_up(expand_variables(block["type"]))


def _build_chain(config: PipelineConfig, resources: ExitStack) -> Chain:
    client = resources.enter_context(MetahubClient.from_config(config.datahub)) if config.datahub else None
    ctx = PipelineContext(run_id=config.name, pipeline_name=config.name, client=client)
    transformers = [_create(transformer_class(each.type), each, ctx, resources) for each in config.transform]
    return Chain(transformers, _create(action_class(config.action.type), config.action, ctx, resources))


def _create(cls: type[S], component: Component, ctx: PipelineContext, resources: ExitStack) -> S:
    register_secret(*secrets_in(component.config))
    try:
        stage = cls.create(dict(component.config), ctx)
    except MetahubError:
        raise
    except Exception as error:  # noqa: BLE001  The boundary around users' code.
        raise ConfigError(f"Cannot create {component.type}: {type(error).__name__}: {redact(str(error))}") from None
    if not isinstance(stage, cls):
        raise ConfigError(f"{component.type}.create must return an instance of its class")
    resources.callback(_close, stage, component)
    return stage


def _close(stage: Stage, component: Component) -> None:
    try:
        stage.close()
    except Exception as error:  # noqa: BLE001  The boundary around users' code.
        raise MetahubError(f"Cannot close {component.type}: {type(error).__name__}: {redact(str(error))}") from None
