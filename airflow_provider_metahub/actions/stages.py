"""What users extend: actions and event transformers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, Self

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import EVENT_TYPES


class Stage:
    """A pipeline gives a stage one event at a time, always from one thread, which need not be the one of `create`."""

    #: The event types that the stage takes.
    accepts: Collection[str] = EVENT_TYPES

    @classmethod
    def create(cls, config: dict[str, Any], ctx: PipelineContext) -> Self:
        """Build the stage from its `config:` block. Override this to take options."""
        if config:
            raise ConfigError(f"{cls.__name__} takes no options, but got: {', '.join(map(str, config))}")
        return cls()

    def close(self) -> None:
        """Release what `create` opened."""


class Action(Stage, ABC):
    """The base of what a pipeline does with each event that passes its filters."""

    @abstractmethod
    def act(self, event: EventEnvelope) -> None:
        """Do the work, and return only when it is safely done. Raise to fail the event. An event may come twice."""


class EventTransformer(Stage, ABC):
    """The base of a step that changes or drops an event before the action gets it."""

    #: The event types that the transformer gives; None means the type that it was given.
    gives: Collection[str] | None = None

    @abstractmethod
    def transform(self, event: EventEnvelope) -> EventEnvelope | None:
        """The event to pass on, or None to drop it."""
