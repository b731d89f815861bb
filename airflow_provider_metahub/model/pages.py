"""The addresses of entities in DataHub's web app."""

from urllib.parse import quote

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.urns import Urn

# Where DataHub's web app shows each type of entity. The other types have no page, or an empty one.
_PAGES_BY_NAME = """application chart container dashboard dataProcessInstance dataProduct dataset document domain
    glossaryNode glossaryTerm metric mlModelGroup query role semanticModel tag"""
_PAGES = {name: name for name in _PAGES_BY_NAME.split()} | {
    "businessAttribute": "business-attribute",
    "corpGroup": "group",
    "corpuser": "user",
    "dataFlow": "pipelines",
    "dataJob": "tasks",
    "mlFeature": "features",
    "mlFeatureTable": "featureTables",
    "mlModel": "mlModels",
    "mlPrimaryKey": "mlPrimaryKeys",
}


def page_of(base_url: str, text: str) -> str | None:
    """None for what is no URN, or has no page."""
    try:
        urn = Urn.parse(text)
        if urn.entity_type == "schemaField":  # A column is shown on its dataset's page.
            urn = Urn.parse(text := urn.parts[0])
    except InvalidRecordError:
        return None
    # The web app decodes its address twice, and so has a word of its own for a percent sign.
    name = quote(text.replace("%", "{{encoded_percent}}"), safe="")
    return f"{base_url.rstrip('/')}/{_PAGES[urn.entity_type]}/{name}" if urn.entity_type in _PAGES else None
