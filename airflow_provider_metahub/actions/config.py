"""A pipeline's configuration, in the keys of DataHub's action configs."""

from collections.abc import Mapping
from functools import reduce
from operator import and_, or_
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from airflow_provider_metahub._files import default_folder
from airflow_provider_metahub.config import Choice, Config, expand_variables
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.transport import RestConfig

# YAML reads a key with nothing under it as null.
_EMPTY_MAP = BeforeValidator(lambda value: {} if value is None else value)
_EMPTY_LIST = BeforeValidator(lambda value: [] if value is None else value)


class Component(Config):
    type: str
    config: Annotated[dict[str, Any], _EMPTY_MAP] = Field(default={}, repr=False)


class SingleFilter(Config):
    event_type: str | list[str]
    event: dict[str, Any] | None = None


class Bodies(Config):
    event: list[dict[str, Any]] | None = None


class FilterByType(Config):
    filter: dict[str, Annotated[Bodies, _EMPTY_MAP]] = Field(min_length=1)


class ListedFilter(Config):
    type: Literal["event_type"]
    config: FilterByType

    def build(self) -> EventFilter:
        return reduce(or_, (EventFilter.of(name, bodies.event) for name, bodies in self.config.filter.items()))


class FailureMode(Choice):
    THROW = "THROW"
    CONTINUE = "CONTINUE"


class Options(Config):
    retry_count: int = Field(default=0, ge=0)
    retry_backoff_seconds: float = Field(default=1, ge=0)
    failure_mode: FailureMode = FailureMode.CONTINUE
    failed_events_dir: Path = Field(default_factory=lambda: default_folder("failed_events"))


class Switch(Config):
    enabled: bool = True


class PipelineConfig(Switch):
    name: str = Field(min_length=1)
    source: Component
    filter: SingleFilter | None = None
    filters: Annotated[list[ListedFilter], _EMPTY_LIST] = []
    transform: Annotated[list[Component], _EMPTY_LIST] = []
    action: Component
    options: Annotated[Options, _EMPTY_MAP] = Field(default_factory=Options)
    datahub: RestConfig | None = None

    def event_filter(self) -> EventFilter | None:
        """What `filter` and every one of `filters` let through; None if there are none."""
        parts = [listed.build() for listed in self.filters]
        if self.filter:
            parts.append(EventFilter.of(self.filter.event_type, self.filter.event))
        combined = reduce(and_, parts) if parts else None
        if combined and not combined.event_types:
            raise ConfigError("Every filter must pass, but they have no event type in common")
        return combined


def is_enabled(config: Mapping[str, Any]) -> bool:
    """Reads `enabled` alone, so that a disabled pipeline's variables need not be set."""
    return Switch.parse(expand_variables({"enabled": config.get("enabled", True)}), "action config").enabled
