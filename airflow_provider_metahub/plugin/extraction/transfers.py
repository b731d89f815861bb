"""The ends of a transfer operator that its hooks do not report: files in S3 or GCS, and BigQuery's tables."""

import re
from collections.abc import Iterable
from typing import Any

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.bigquery import folder_of
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

_NAME = re.compile(r"(\w+?)To([A-Z]\w*?)(?:Base)?Operator")
_SCHEMES = {"S3": "s3", "GCS": "gs"}
# The attributes that Airflow's providers use for a bucket and for a key, by the end.
_BUCKETS = {
    "source": ("source_bucket", "s3_bucket", "gcs_bucket", "bucket", "bucket_name"),
    "target": ("destination_bucket", "dest_bucket", "s3_bucket", "s3_bucket_name", "bucket_name", "bucket"),
}
_KEYS = {
    "source": ("source_objects", "source_object", "s3_key", "s3_source_key", "s3_prefix", "object_name", "prefix"),
    "target": (
        *("destination_cloud_storage_uris", "dest_gcs", "dest_s3_key", "s3_destination_key", "destination_object"),
        *("destination_path", "dest_key", "s3_key", "s3_key_prefix", "key", "object_name", "dst", "filename"),
    ),
}
_TABLES = {
    "source": ("source_project_dataset_table", "source_project_dataset_tables"),
    "target": ("destination_project_dataset_table",),
}


def extract(task: EndedTask) -> Observed:
    operator = task.task_instance.task
    name = ends_in_name(type(operator))
    # Redshift's SQL names both ends.
    if not name or "Redshift" in name[0]:
        return Observed()
    inlets = _end(operator, name[1], "source", task.journal.inputs)
    outlets = _end(operator, name[2], "target", task.journal.outputs)
    return Observed(inlets=inlets, outlets=outlets, sources=("the operator's arguments",) if inlets or outlets else ())


def ends_in_name(operator: type) -> re.Match[str] | None:
    return next(filter(None, (_NAME.fullmatch(kind.__name__) for kind in operator.__mro__)), None)


def _end(operator: Any, system: str, end: str, reported: Iterable[str]) -> tuple[str, ...]:
    if system == "BigQuery":
        tables = _first(operator, _TABLES[end])
        if not tables and end == "source" and hasattr(operator, "table_id"):
            tables = [f"{operator.dataset_id}.{operator.table_id}"]
        project = getattr(operator, "project_id", None)
        names = (table.replace(":", ".").strip("`") for table in tables)
        full = (name if name.count(".") == 2 else project and f"{project}.{name}" for name in names)
        return tuple(f"bigquery:///{name}" for name in full if name)
    if not (scheme := _SCHEMES.get(system)) or any(uri.startswith(f"{scheme}://") for uri in reported):
        return ()
    bucket = next(iter(_first(operator, _BUCKETS[end])), "").removeprefix(f"{scheme}://")
    # An export numbers its files where the name has `{}`.
    keys = (key.replace("{}", "*") for key in _first(operator, _KEYS[end]) or [""])
    return tuple(
        folder_of(key if "://" in key else f"{scheme}://{bucket}/{key}") for key in keys if bucket or "://" in key
    )


def _first(operator: Any, names: Iterable[str]) -> list[str]:
    value = next(filter(None, (getattr(operator, name, None) for name in names)), None)
    return [one for one in (value if isinstance(value, list | tuple) else [value]) if isinstance(one, str)]
