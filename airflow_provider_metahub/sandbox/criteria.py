"""DataHub's search filters, as timeseries reads and searches use them."""

from collections.abc import Callable, Iterable
from typing import Any

from airflow_provider_metahub.sandbox.messages import HttpError
from airflow_provider_metahub.sandbox.store import Json, Store

_CONDITIONS: dict[str, Callable[[str, str], bool]] = {
    "EQUAL": lambda found, wanted: found == wanted,
    "IN": lambda found, wanted: found == wanted,
    "IEQUAL": lambda found, wanted: found.lower() == wanted.lower(),
    "CONTAIN": lambda found, wanted: wanted.lower() in found.lower(),
    "START_WITH": lambda found, wanted: found.lower().startswith(wanted.lower()),
    "END_WITH": lambda found, wanted: found.lower().endswith(wanted.lower()),
    "GREATER_THAN": lambda found, wanted: float(found) > float(wanted),
    "GREATER_THAN_OR_EQUAL_TO": lambda found, wanted: float(found) >= float(wanted),
    "LESS_THAN": lambda found, wanted: float(found) < float(wanted),
    "LESS_THAN_OR_EQUAL_TO": lambda found, wanted: float(found) <= float(wanted),
}

# Where a timeseries aspect's indexed fields are, when that is not the top level.
_NESTED_FIELDS = {"partition": "partitionSpec.partition"}


def matches(alternatives: list[Json] | None, values_of: Callable[[str], Iterable[Any]]) -> bool:
    """Whether, in any one `{"and": [criterion, ...]}`, every criterion holds. No alternatives match everything."""
    return not alternatives or any(
        all(_holds(criterion, values_of) != bool(criterion.get("negated")) for criterion in group.get("and") or ())
        for group in alternatives
    )


def select_series(
    store: Store, urn: str, name: str, query: Json, alternatives: list[Json] | None, order: str = "timestampMillis"
) -> list[Json]:
    """Values within the query's `startTimeMillis`, `endTimeMillis` and `limit`, the highest `order` first."""
    start, end, limit = query.get("startTimeMillis"), query.get("endTimeMillis"), query.get("limit")
    return [
        value
        for value, _, _ in sorted(store.series(urn, name), key=lambda stored: -stored.value[order])
        if (start is None or value["timestampMillis"] >= start)
        and (end is None or value["timestampMillis"] <= end)
        and matches(alternatives, _fields_of(value))
    ][: 10_000 if limit is None else limit]


def _fields_of(value: Json) -> Callable[[str], list[Any]]:
    def values_of(field: str) -> list[Any]:
        found: Any = value
        for key in (field if field in value else _NESTED_FIELDS.get(field, field)).split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, list) else [found]

    return values_of


def _holds(criterion: Json, values_of: Callable[[str], Iterable[Any]]) -> bool:
    values = values_of(criterion["field"].removesuffix(".keyword"))
    found = [str(value).lower() if isinstance(value, bool) else str(value) for value in values if value is not None]
    condition = criterion.get("condition") or "EQUAL"
    if condition in ("EXISTS", "IS_NULL"):
        return bool(found) == (condition == "EXISTS")
    if condition not in _CONDITIONS:
        raise HttpError(400, f"The sandbox does not support the condition {condition}")
    wanted = criterion.get("values") or [criterion.get("value")]
    return any(_CONDITIONS[condition](one, other) for one in found for other in wanted)
