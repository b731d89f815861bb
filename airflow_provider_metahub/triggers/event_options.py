"""A filter and a start time as DAG authors give them, in forms that Airflow stores unchanged."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from airflow.providers.common.compat.sdk import timezone

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.filters import EventFilter


def filter_text(event: Any) -> str:
    """A predicate, a list of them or the JSON of either, as JSON that is the same whatever the order of the keys."""
    try:
        return json.dumps(json.loads(event) if isinstance(event, str) else event, sort_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise ConfigError(f"`event` must be a mapping of fields to JSON values, or its JSON text: {error}") from None


def filter_of(event_type: str | Sequence[str], text: str) -> EventFilter:
    return EventFilter.of(event_type, json.loads(text))


def time_text(since: Any) -> str:
    """A time as ISO 8601 in UTC. One without a zone is in Airflow's default time zone."""
    try:
        moment = since if isinstance(since, datetime) else datetime.fromisoformat(str(since).strip())
    except ValueError:
        raise ConfigError(f"`since` must be a time such as 2025-01-31T06:00:00+00:00, not {since!r}") from None
    return str(timezone.convert_to_utc(moment).isoformat())
