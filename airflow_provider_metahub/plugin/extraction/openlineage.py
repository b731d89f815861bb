"""Lineage from an operator's own OpenLineage methods."""

from typing import Any

from airflow_provider_metahub.lineage.masking import bare_uri
from airflow_provider_metahub.lineage.report import Column, Observed


def from_facets(task_instance: Any) -> Observed:
    """May run queries, and take any time."""
    operator, lineage = task_instance.task, None
    if on_complete := getattr(operator, "get_openlineage_facets_on_complete", None):
        lineage = on_complete(task_instance)
    if lineage is None and (on_start := getattr(operator, "get_openlineage_facets_on_start", None)):
        lineage = on_start()
    if lineage is None:
        return Observed()
    columns = [
        Column(_reference(source), source.field, _reference(output), name)
        for output in lineage.outputs
        if (facet := (getattr(output, "facets", None) or {}).get("columnLineage"))
        for name, field in facet.fields.items()
        for source in field.inputFields
    ]
    inlets, outlets = tuple(map(_reference, lineage.inputs)), tuple(map(_reference, lineage.outputs))
    return Observed(inlets=inlets, outlets=outlets, columns=tuple(columns))


def _reference(dataset: Any) -> str:
    namespace = dataset.namespace if "://" in dataset.namespace else f"{dataset.namespace}://"
    return bare_uri(f"{namespace}/{dataset.name.lstrip('/')}")
