"""Set custom properties and the status of datasets."""

from airflow_provider_metahub.ingestion.transformer import TransformerConfig
from airflow_provider_metahub.ingestion.transformers.aspect import AspectTransformer, Value
from airflow_provider_metahub.ingestion.transformers.options import AddingConfig


class PropertiesConfig(AddingConfig):
    properties: dict[str, str]


class AddProperties(AspectTransformer[PropertiesConfig]):
    config_class = PropertiesConfig
    aspect_name = "datasetProperties"

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value:
        kept = {} if self.config.replace_existing else _custom(found)
        return {**(found or stored or {}), "customProperties": {**_custom(stored), **kept, **self.config.properties}}


def _custom(value: Value | None) -> dict[str, str]:
    return (value or {}).get("customProperties") or {}


class StatusConfig(TransformerConfig):
    removed: bool


class MarkStatus(AspectTransformer[StatusConfig]):
    config_class = StatusConfig
    aspect_name = "status"

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value:
        return {**(found or {}), "removed": self.config.removed}
