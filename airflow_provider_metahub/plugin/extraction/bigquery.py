"""The configuration of a BigQuery job, which names tables outside its SQL."""

from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def job_of(operator: Any) -> Mapping[str, Any]:
    """Empty for any other operator."""
    is_job = any(base.__name__ == "BigQueryInsertJobOperator" for base in type(operator).__mro__)
    return operator.configuration if is_job and isinstance(operator.configuration, Mapping) else {}


def table_name(table: Mapping[str, str], operator: Any) -> str:
    return ".".join(filter(None, [table.get("projectId") or operator.project_id, table["datasetId"], table["tableId"]]))


def extract(task: EndedTask) -> Observed:
    """What a load, copy or extract job reads and writes."""
    job = job_of(operator := task.task_instance.task)
    step = job.get("load") or job.get("copy") or job.get("extract") or {}

    def references(side: str) -> tuple[str, ...]:
        tables = [f"bigquery:///{table_name(table, operator)}" for table in _listed(step, f"{side}Table")]
        return (*tables, *map(folder_of, _listed(step, f"{side}Uri")))

    sources = ("the operator's arguments",) if step else ()
    return Observed(inlets=references("source"), outlets=references("destination"), sources=sources)


def _listed(step: Mapping[str, Any], key: str) -> list[Any]:
    value = step.get(f"{key}s") or step.get(key) or []
    return value if isinstance(value, list) else [value]


def folder_of(uri: str) -> str:
    """Files named with a wildcard are one dataset: the folder above it."""
    return uri.partition("*")[0].rpartition("/")[0] if "*" in uri else uri
