"""Lineage from an operator's own OpenLineage methods."""

from typing import Any

from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.report import Column, Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def extract(task: EndedTask) -> Observed:
    """The operator may run queries, take any time or fail, and none of that costs the task its other lineage."""
    if not task.succeeded:
        return Observed()
    with contained("reading the operator's OpenLineage facets"):
        return within(task.settings.timeout_seconds, "the operator", lambda: _from_facets(task.task_instance))
    return Observed(is_cut_off=True)


def _from_facets(task_instance: Any) -> Observed:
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
    return f"{namespace}/{dataset.name.lstrip('/')}"
