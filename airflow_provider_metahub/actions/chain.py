"""A pipeline's transformers and action, and the check that the types of one fit the next."""

from collections.abc import Collection, Sequence

import msgspec

from airflow_provider_metahub._decoders import convert
from airflow_provider_metahub.actions.stages import Action, EventTransformer, Stage
from airflow_provider_metahub.errors import ConfigError, InvalidRecordError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import EVENT_CLASSES, EVENT_TYPES, check_name


class Chain:
    """Raises ConfigError if a transformer declares a type that a later stage does not take."""

    def __init__(self, transformers: Sequence[EventTransformer], action: Action) -> None:
        self._transformers = transformers
        self._action = action
        for position, transformer in enumerate(transformers):
            if transformer.gives is not None:
                self._check(_declared(transformer, transformer.gives), f"{_name(transformer)} gives", position + 1)

    @property
    def accepts(self) -> frozenset[str]:
        """The types that can go all the way through."""
        return EVENT_TYPES.intersection(*(_declared(stage, stage.accepts) for stage in self._reached_from(0)))

    def check_input(self, event_types: Collection[str]) -> None:
        self._check(frozenset(event_types), "The filters let through", 0)

    def run(self, event: EventEnvelope) -> None:
        """The stages get a copy, so that what they do to its maps reaches neither a retry nor the failed-events log."""
        event = _copy(event)
        for transformer in self._transformers:
            result = transformer.transform(event)
            if result is None:
                return
            _check_result(transformer, event, result)
            event = result
        self._action.act(event)

    def _check(self, event_types: frozenset[str], origin: str, start: int) -> None:
        for stage in self._reached_from(start):
            accepted = _declared(stage, stage.accepts)
            if not event_types <= accepted:
                raise ConfigError(
                    f"{origin} {_list(event_types - accepted)}, but {_name(stage)} takes only {_list(accepted)}"
                )

    def _reached_from(self, start: int) -> list[Stage]:
        """The stages that an event meets before its type can change."""
        stages: list[Stage] = []
        for transformer in self._transformers[start:]:
            stages.append(transformer)
            if transformer.gives is not None:
                return stages
        return [*stages, self._action]


def _copy(envelope: EventEnvelope) -> EventEnvelope:
    event = convert(msgspec.to_builtins(envelope.event), EVENT_CLASSES[envelope.event_type])
    return EventEnvelope(envelope.event_type, event, msgspec.to_builtins(envelope.meta), envelope.id)


def _check_result(transformer: EventTransformer, given: EventEnvelope, result: object) -> None:
    allowed = {given.event_type} if transformer.gives is None else _declared(transformer, transformer.gives)
    if not isinstance(result, EventEnvelope):
        raise InvalidRecordError(f"{_name(transformer)} gave a {type(result).__name__}, not an EventEnvelope or None")
    if result.event_type not in allowed:
        raise InvalidRecordError(f"{_name(transformer)} gave {result.event_type}, but declares only {_list(allowed)}")
    if not isinstance(result.event, EVENT_CLASSES[result.event_type]):
        raise InvalidRecordError(f"{_name(transformer)} gave a {type(result.event).__name__} as {result.event_type}")


def _declared(stage: Stage, event_types: Collection[str]) -> frozenset[str]:
    is_listed = isinstance(event_types, Collection) and not isinstance(event_types, str)
    names = frozenset(event_types if is_listed else [str(event_types)])
    for name in names - EVENT_TYPES:
        check_name(name, EVENT_TYPES, f"event type, declared by {_name(stage)},")
    return names


def _name(stage: Stage) -> str:
    return type(stage).__name__


def _list(event_types: Collection[str]) -> str:
    return ", ".join(sorted(event_types))
