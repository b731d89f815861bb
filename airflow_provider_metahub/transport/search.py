"""The two ways to search. GraphQL needs no privilege, but only Rest.li can find every type of entity."""

import re
from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.model.urns import make_data_platform_urn, make_dataplatform_instance_urn

SCROLL_QUERY = """
query scroll($input: ScrollAcrossEntitiesInput!) {
  scrollAcrossEntities(input: $input) { nextScrollId searchResults { entity { urn } } }
}"""

# GraphQL's enum has a few more, but its search fails on them, or on the first one that it finds.
FOUND_BY_GRAPHQL = frozenset((
    "application", "assertion", "businessAttribute", "chart", "container", "corpGroup", "corpuser", "dashboard",
    "dataFlow", "dataHubPolicy", "dataHubRole", "dataHubView", "dataJob", "dataPlatform", "dataPlatformInstance",
    "dataProcessInstance", "dataProduct", "dataset", "document", "domain", "erModelRelationship", "form",
    "glossaryNode", "glossaryTerm", "metric", "mlFeature", "mlFeatureTable", "mlModel", "mlModelGroup", "mlPrimaryKey",
    "notebook", "ownershipType", "post", "query", "role", "schemaField", "semanticModel", "structuredProperty", "tag",
    "test",
))  # fmt: skip

_IRREGULAR = {
    "corpuser": "CORP_USER",
    "dataHubExecutionRequest": "EXECUTION_REQUEST",
    "ownershipType": "CUSTOM_OWNERSHIP_TYPE",
}


def graphql_type(entity_type: str) -> str:
    """GraphQL's name for an entity type, such as DATA_JOB for dataJob and MLMODEL for mlModel."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", entity_type).upper()
    return _IRREGULAR.get(entity_type) or re.sub(r"^DATA_HUB", "DATAHUB", re.sub(r"^ML_", "ML", words))


def search_filter(
    platform: str | None, platform_instance: str | None, env: str | None, include_soft_deleted: bool = False
) -> list[dict[str, Any]]:
    """The alternatives, of which an entity must meet one."""
    fields = {"platform.keyword": make_data_platform_urn(platform)} if platform else {}
    if platform_instance:
        if not platform:
            raise ValueError("platform_instance needs platform")
        fields["platformInstance"] = make_dataplatform_instance_urn(platform, platform_instance)
    present = [] if include_soft_deleted else [equal({"removed": "true"})[0] | {"negated": True}]
    alternatives = ([*equal(fields | place), *present] for place in (_places_of(env.upper()) if env else [{}]))
    return [{"and": conditions} for conditions in alternatives if conditions]


def equal(fields: Mapping[str, str]) -> list[dict[str, Any]]:
    return [{"field": field, "values": [value], "condition": "EQUAL"} for field, value in fields.items()]


def _places_of(env: str) -> list[dict[str, str]]:
    """The server takes `origin` to mean an entity's `env` too. Older containers have only custom properties."""
    return [{"origin": env}, {"customProperties": f"env={env}"}, {"customProperties": f"instance={env}"}]
