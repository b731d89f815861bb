"""Which events a reader or a pipeline wants."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import msgspec

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.patterns import Test, compile_pattern, is_operator
from airflow_provider_metahub.events.types import EVENT_CLASSES, EVENT_TYPES, check_name
from airflow_provider_metahub.events.unlikely_values import warn_of_unlikely

# Every test of a predicate must hold. The key is the field that it reads, or None for the whole body.
_Predicate = list[tuple[str | None, Test]]
# Any one predicate of a clause must hold, and every clause of the event's type.
_Clause = list[_Predicate]

# The fields that tell events apart best come first.
_SELECTIVE = ("entityUrn", "sourceUrn", "destinationUrn", "modifier", "aspectName")


class EventFilter:
    """A test over events. Build one with `of`, and combine with `&` (both) or `|` (either)."""

    def __init__(self, clauses: Mapping[str, list[_Clause]]) -> None:
        self._clauses = clauses
        # Fields with values, of which every match has one. Empty where there are none such.
        self._keys: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(
        cls,
        event_type: str | Iterable[str] = EVENT_TYPES,
        event: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    ) -> Self:
        """Events of these types whose body satisfies the predicate, or any one of a list of predicates.

        Raises ConfigError for an unknown type, field or operator, since such a filter would silently match nothing.
        """
        types = (
            list(event_type) if isinstance(event_type, Iterable) and not isinstance(event_type, str) else [event_type]
        )
        for name in types:
            check_name(name, EVENT_TYPES, "event type")
        if not types:
            raise ConfigError(f"A filter needs an event type: {', '.join(sorted(EVENT_TYPES))}")
        if event is None:
            return cls({name: [] for name in types})
        fields = {field for name in types for field in EVENT_CLASSES[name].__struct_fields__}
        predicates: Sequence[Any] = event if isinstance(event, list | tuple) else [event]
        clause = [_compile(predicate, fields) for predicate in predicates]
        wanted, keys = cls({name: [clause] for name in types}), list(map(_keys_of, predicates))
        wanted._keys = frozenset(key for own in keys for key in own if all(keys))
        return wanted

    @property
    def event_types(self) -> frozenset[str]:
        """The types of which some event may match."""
        return frozenset(self._clauses)

    def __and__(self, other: "EventFilter") -> "EventFilter":
        shared = self.event_types & other.event_types
        return EventFilter({name: self._clauses[name] + other._clauses[name] for name in shared})

    def __or__(self, other: "EventFilter") -> "EventFilter":
        shared = self.event_types & other.event_types
        either = {name: [a + b for a in self._clauses[name] for b in other._clauses[name]] for name in shared}
        return EventFilter({**self._clauses, **other._clauses, **either})

    def matches(self, envelope: EventEnvelope) -> bool:
        return self._matches_body(envelope.event_type, msgspec.to_builtins(envelope.event))

    def _matches_body(self, event_type: str, body: Mapping[str, Any]) -> bool:
        return event_type in self._clauses and all(
            any(all(test(body if key is None else body.get(key)) for key, test in predicate) for predicate in clause)
            for clause in self._clauses[event_type]
        )

    def _may_match(self, event_type: str, known: Mapping[str, Any]) -> bool:
        """False only if no event with these fields can match, whatever its other fields hold."""
        return event_type in self._clauses and all(
            any(all(test(known[key]) for key, test in predicate if key and key in known) for predicate in clause)
            for clause in self._clauses[event_type]
        )

    def _reads(self, event_type: str, field: str) -> bool:
        clauses = self._clauses.get(event_type, [])
        return any(key == field for clause in clauses for predicate in clause for key, _ in predicate)


def _compile(predicate: object, fields: set[str]) -> _Predicate:
    if not isinstance(predicate, Mapping):
        raise ConfigError(f"A filter's `event` maps field names to values; got {type(predicate).__name__}")
    for key in predicate:
        if not is_operator(key):
            check_name(key, fields, "event field")
            warn_of_unlikely(key, _texts(predicate[key]))
    return [
        (None, compile_pattern({key: pattern})) if is_operator(key) else (key, compile_pattern(pattern))
        for key, pattern in predicate.items()
    ]


def _texts(pattern: Any) -> list[str]:
    """The values that a pattern stands for, if it is nothing but exact texts."""
    choices = pattern if isinstance(pattern, list | tuple) else [pattern]
    return list(choices) if all(isinstance(one, str) for one in choices) else []


def _keys_of(predicate: Mapping[str, Any]) -> list[tuple[str, str]]:
    keys = ([(field, text) for text in _texts(predicate.get(field))] for field in _SELECTIVE)
    return next(filter(None, keys), [])
