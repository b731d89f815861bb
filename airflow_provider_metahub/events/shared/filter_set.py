"""The filters of many waiters as one, which looks up the few that an event can match."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import msgspec

from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter

T = TypeVar("T", bound=Hashable)


class FilterSet(EventFilter, Generic[T]):
    """Serves a reader, and not `&` or `|`."""

    def __init__(self, filters: Mapping[T, EventFilter]) -> None:
        super().__init__({name: [] for one in filters.values() for name in one.event_types})
        self._filters = filters
        self._unindexed = [owner for owner, one in filters.items() if not one._keys]
        self._index: dict[str, dict[str, list[T]]] = {}
        for owner, one in filters.items():
            for field, value in one._keys:
                self._index.setdefault(field, {}).setdefault(value, []).append(owner)

    def owners(self, envelope: EventEnvelope) -> list[T]:
        """Those whose filter matches."""
        body = msgspec.to_builtins(envelope.event)
        return [one for one in self._candidates(body) if self._filters[one]._matches_body(envelope.event_type, body)]

    def _matches_body(self, event_type: str, body: Mapping[str, Any]) -> bool:
        return any(self._filters[one]._matches_body(event_type, body) for one in self._candidates(body))

    def _may_match(self, event_type: str, known: Mapping[str, Any]) -> bool:
        if not self._index.keys() <= known.keys():
            return event_type in self._clauses
        return any(self._filters[one]._may_match(event_type, known) for one in self._candidates(known))

    def _reads(self, event_type: str, field: str) -> bool:
        return any(one._reads(event_type, field) for one in self._filters.values())

    def _candidates(self, body: Mapping[str, Any]) -> Iterable[T]:
        values = ((owners, body.get(field)) for field, owners in self._index.items())
        indexed = (one for owners, value in values if isinstance(value, str) for one in owners.get(value, ()))
        return dict.fromkeys((*indexed, *self._unindexed))
