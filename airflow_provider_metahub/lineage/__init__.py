"""From what a task does, through plain reports, to the catalog. Nothing here imports Airflow."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports
from airflow_provider_metahub.lineage.entities import Dataset, Urn

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.recording import extractor, record, record_check, record_dbt, record_sql

__all__ = ["Dataset", "Urn", "extractor", "record", "record_check", "record_dbt", "record_sql"]
__getattr__ = lazy_exports(__name__, {"recording": "extractor record record_check record_dbt record_sql"})
