"""Add tags and glossary terms to the columns whose paths match a rule."""

from abc import abstractmethod
from typing import ClassVar

from airflow_provider_metahub.ingestion.transformers.aspect import AddingT, AspectTransformer, Value
from airflow_provider_metahub.ingestion.transformers.labels import PatternTagsConfig, PatternTermsConfig, stamped


class _Columns(AspectTransformer[AddingT]):
    """With PATCH, every column keeps the labels that it has in the catalog. A dropped column does not come back."""

    aspect_name = "schemaMetadata"
    #: The column's field that holds the labels, the list within that, and the key of a label's URN.
    place: ClassVar[tuple[str, str, str]]

    @abstractmethod
    def labels_for(self, field_path: str) -> list[str]: ...

    def blank(self) -> Value:
        return {}

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value | None:
        if (schema := found or stored) is None:
            return None
        before = {column["fieldPath"]: column for column in (stored or {}).get("fields", ())}
        return {**schema, "fields": [self._label(each, before.get(each["fieldPath"], {})) for each in schema["fields"]]}

    def _label(self, column: Value, before: Value) -> Value:
        holder, list_name, key = self.place
        added = [{key: urn} for urn in self.labels_for(column["fieldPath"])]
        stored, found = (each.get(holder, {}).get(list_name, []) for each in (before, column))
        if not (added or stored):
            return column
        labels: dict[str, Value] = {}
        for label in (*stored, *([] if added and self.config.replace_existing else found), *added):
            labels.setdefault(label[key], label)
        rest = column.get(holder) or before.get(holder) or self.blank()
        return {**column, holder: {**rest, list_name: list(labels.values())}}


class ColumnTags(_Columns[PatternTagsConfig]):
    config_class = PatternTagsConfig
    place = "globalTags", "tags", "tag"

    def labels_for(self, field_path: str) -> list[str]:
        return self.config.tag_pattern.values_for(field_path)


class ColumnTerms(_Columns[PatternTermsConfig]):
    config_class = PatternTermsConfig
    place = "glossaryTerms", "terms", "urn"

    def labels_for(self, field_path: str) -> list[str]:
        return self.config.term_pattern.values_for(field_path)

    def blank(self) -> Value:
        return stamped()
