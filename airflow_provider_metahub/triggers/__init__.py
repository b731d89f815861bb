"""Event-driven scheduling, on Airflow 3.3 and later."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.triggers.asset_events import triggering_events
    from airflow_provider_metahub.triggers.asset_watcher import MetahubEventTrigger
else:
    __getattr__ = lazy_exports(__name__, {"asset_events": "triggering_events", "asset_watcher": "MetahubEventTrigger"})

__all__ = ["MetahubEventTrigger", "triggering_events"]
