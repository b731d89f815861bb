"""The catalog events behind a DAG run, for its tasks."""

from collections.abc import Iterator
from typing import Any

from airflow.providers.common.compat.sdk import Asset

from airflow_provider_metahub._compat.watchers import asset_events_between
from airflow_provider_metahub.events import CursorExpiredError


def triggering_events(context: Any, *, allow_gaps: bool = False) -> list[dict[str, Any]]:
    """The events that `MetahubEventTrigger` delivered for this run, oldest first, each once.

    Another run may get one of them again, with the same `id`. Raises CursorExpiredError if events were deleted
    before the trigger could read them, unless `allow_gaps` is set.
    """
    events: dict[str, dict[str, Any]] = {}
    for update in _updates(context):
        payload = (update.extra or {}).get("payload")
        if not isinstance(payload, dict) or "metahub_version" not in payload:
            continue
        if "gap" in payload and not allow_gaps:
            raise CursorExpiredError(f"{payload['gap']}. Pass allow_gaps=True to go on without them")
        events |= {event["id"]: event for event in payload["events"]}
    return sorted(events.values(), key=lambda event: event["time_ms"])


def _updates(context: Any) -> Iterator[Any]:
    """Airflow gives a run only the updates up to the one that queued it.

    Those that came while the run waited to be created queue no other run, and would lie unseen until the next update.
    """
    run = context["dag_run"]
    for asset, attached in context["triggering_asset_events"].items():
        if isinstance(asset, Asset):
            yield from attached
            for update in asset_events_between(asset, run.run_after, run.start_date):
                if not any(taker.dag_id == run.dag_id for taker in update.created_dagruns):
                    yield update
