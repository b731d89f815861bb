"""GraphQL's two names for a type of entity: a value of `EntityType`, and an object type."""

from airflow_provider_metahub.sandbox.messages import HttpError
from airflow_provider_metahub.transport.search import FOUND_BY_GRAPHQL

# What a search covers when it names no types.
SEARCHED = (
    "application", "businessAttribute", "chart", "container", "corpGroup", "corpuser", "dashboard", "dataFlow",
    "dataJob", "dataProduct", "dataset", "document", "domain", "glossaryNode", "glossaryTerm", "mlFeature",
    "mlFeatureTable", "mlModel", "mlModelGroup", "mlPrimaryKey", "notebook", "role", "schemaField", "tag",
)  # fmt: skip
# A search may name these, but fails on the first one that it finds.
_NEVER_FOUND = (
    "dataContract", "dataHubAccessToken", "dataHubExecutionRequest", "dataHubIngestionSource", "dataType",
    "entityType", "incident",
)  # fmt: skip

_IRREGULAR_VALUES = {
    "ownershipType": "CUSTOM_OWNERSHIP_TYPE",
    "dataHubAccessToken": "ACCESS_TOKEN",
    "dataHubExecutionRequest": "EXECUTION_REQUEST",
    "dataHubIngestionSource": "INGESTION_SOURCE",
}
_BY_LETTERS = {
    _IRREGULAR_VALUES.get(name, name).upper().replace("_", ""): name for name in (*FOUND_BY_GRAPHQL, *_NEVER_FOUND)
}


def _object_type(name: str) -> str:
    upper = 2 if name.startswith(("ml", "er")) else 1
    suffix = "Entity" if name in ("ownershipType", "query", "schemaField", "structuredProperty") else ""
    return name[:upper].upper() + name[upper:] + suffix


OBJECT_TYPES = {name: _object_type(name) for name in FOUND_BY_GRAPHQL}
OBJECT_TYPES |= {"corpuser": "CorpUser", "dataHubExecutionRequest": "ExecutionRequest"}
WITH_LINEAGE = (
    "Assertion", "Chart", "Dashboard", "DataFlow", "DataJob", "DataProcessInstance", "Dataset", "MLFeature",
    "MLFeatureTable", "MLModel", "MLModelGroup", "MLPrimaryKey", "SchemaFieldEntity",
)  # fmt: skip


def entity_type_named(value: str) -> str:
    """`dataJob` for DATA_JOB. As on DataHub, some values of the enum stand for no entity."""
    if name := _BY_LETTERS.get(value.replace("_", "")):
        return name
    raise HttpError(400, f"Unknown entity type: {value}")


def value_for(entity_type: str, values: list[str]) -> str:
    return next(value for value in values if _BY_LETTERS.get(value.replace("_", "")) == entity_type)
