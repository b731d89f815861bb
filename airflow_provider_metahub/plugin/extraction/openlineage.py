"""Lineage from an operator's own OpenLineage methods."""

from typing import Any

from airflow_provider_metahub.lineage.entities import Dataset
from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.report import Column, Observed
from airflow_provider_metahub.plugin.extraction.dbt import replaces_cosmos
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def extract(task: EndedTask) -> Observed:
    """The operator may run queries, take any time or fail, and none of that costs the task its other lineage."""
    if not task.succeeded or replaces_cosmos(task):
        return Observed()
    with contained("reading the operator's OpenLineage facets"):
        return within(task.settings.timeout_seconds, "the operator", lambda: _from_facets(task.task_instance))
    return Observed(is_cut_off=True, gaps=("the operator's OpenLineage facets, which failed or took too long",))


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
    sources = ("OpenLineage facets",) if inlets or outlets else ()
    return Observed(inlets=inlets, outlets=outlets, columns=tuple(columns), sources=sources)


def _reference(dataset: Any) -> str:
    """By OpenLineage's naming rules."""
    namespace, name = dataset.namespace, dataset.name.lstrip("/")
    if namespace.startswith("arn:"):
        service, region = f"{namespace}::".split(":")[2:4]
        parts = name.removeprefix("table/").split("/")
        names = {"glue": ".".join(parts).lower(), "dynamodb": ".".join([region, *parts])}
        return str(Dataset(service, names.get(service, name)))
    if namespace.startswith("abfs") and "@" in namespace and "." not in namespace:
        # Before the @ is the container here, and a connection id in an Asset.
        namespace += ".dfs.core.windows.net"
    return f"{namespace if '://' in namespace else f'{namespace}://'}/{name}"
