"""From plain snapshots of DAG runs and task runs to the catalog. Nothing here imports Airflow."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.entities import Dataset, Urn
else:
    __getattr__ = lazy_exports(__name__, {"entities": "Dataset Urn"})

__all__ = ["Dataset", "Urn"]
