"""From plain reports of DAG runs and task runs to the catalog. Nothing here imports Airflow."""

from airflow_provider_metahub.lineage.entities import Dataset, Urn

__all__ = ["Dataset", "Urn"]
