"""Automatic lineage. Airflow 2.11 imports this while its own models are half made, so names load late."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.plugin.backend import MetahubLineageBackend
    from airflow_provider_metahub.plugin.registration import MetahubPlugin
else:
    __getattr__ = lazy_exports(__name__, {"backend": "MetahubLineageBackend", "registration": "MetahubPlugin"})

__all__ = ["MetahubLineageBackend", "MetahubPlugin"]
