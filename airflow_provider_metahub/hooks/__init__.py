"""Airflow connections to DataHub."""

from airflow_provider_metahub.hooks.metahub import MetahubHook

__all__ = ["MetahubHook"]
