"""The edges that an aspect declares: lineage, owners, tags, terms, domains and containers."""

from collections.abc import Iterator
from typing import NamedTuple

from airflow_provider_metahub.sandbox.store import Json

# For each aspect, the fields that hold URNs or edges, and the relationship that they stand for.
_FIELDS = {
    "upstreamLineage": {"upstreams": "DownstreamOf"},
    "dataJobInputOutput": {
        **dict.fromkeys(("inputDatasets", "inputDatasetEdges"), "Consumes"),
        **dict.fromkeys(("outputDatasets", "outputDatasetEdges"), "Produces"),
        **dict.fromkeys(("inputDatajobs", "inputDatajobEdges"), "DownstreamOf"),
    },
    "dataProcessInstanceInput": {"inputs": "Consumes", "inputEdges": "DataProcessInstanceConsumes"},
    "dataProcessInstanceOutput": {"outputs": "Produces", "outputEdges": "DataProcessInstanceProduces"},
    "chartInfo": dict.fromkeys(("inputs", "inputEdges"), "Consumes"),
    "dashboardInfo": {
        **dict.fromkeys(("charts", "chartEdges"), "Contains"),
        **dict.fromkeys(("datasets", "datasetEdges"), "Consumes"),
    },
}

LINEAGE_ASPECTS = frozenset(_FIELDS)

_FIELDS |= {
    "ownership": {"owners": "OwnedBy"},
    "globalTags": {"tags": "TaggedWith"},
    "glossaryTerms": {"terms": "TermedWith"},
    "domains": {"domains": "AssociatedWith"},
    "container": {"container": "IsPartOf"},
}
EDGE_ASPECTS = frozenset(_FIELDS)
_URN_KEYS = ("destinationUrn", "dataset", "owner", "tag", "urn", "string")


class Edge(NamedTuple):
    source: str
    relationship: str
    destination: str


def entity_edges(urn: str, name: str, value: Json) -> Iterator[Edge]:
    for field, relationship in _FIELDS.get(name, {}).items():
        items = value.get(field) or ()
        for item in [items] if isinstance(items, str) else items:
            yield Edge(urn, relationship, item if isinstance(item, str) else _destination(item))


def column_edges(value: Json) -> Iterator[Edge]:
    """From each downstream field to each of its upstream fields."""
    for entry in value.get("fineGrainedLineages") or ():
        for downstream in entry.get("downstreams") or ():
            yield from (Edge(downstream, "DownstreamOf", upstream) for upstream in entry.get("upstreams") or ())


def _destination(item: Json) -> str:
    return str(next(item[key] for key in _URN_KEYS if key in item))
