"""Airflow connections to DataHub."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.hooks.metahub import MetahubHook
else:
    __getattr__ = lazy_exports(__name__, {"metahub": "MetahubHook"})

__all__ = ["MetahubHook"]
