"""What became of a dataset's columns between two values of its schema. `is_old` means DataHub 1.3 or earlier."""

from airflow_provider_metahub.model.urns import make_schema_field_urn
from airflow_provider_metahub.sandbox.events.differences import (
    Difference,
    Differences,
    description_changes,
    tag_changes,
    term_changes,
)
from airflow_provider_metahub.sandbox.store import Json


def schema_changes(urn: str, old: Json, new: Json, *, is_old: bool) -> Differences:
    before, after = _by_path(old, "fields"), _by_path(new, "fields")
    # A column that went and one that came count as a rename when their types and descriptions agree.
    gone: dict[object, list[str]] = {}
    for path in (path for path in before if path not in after):
        gone.setdefault(_likeness(before[path]), []).append(path)
    for path, column in after.items():
        if path in before and before[path]["nativeDataType"] != column["nativeDataType"]:
            yield _column_change(urn, "MODIFY", "TYPE_CHANGE", column)
        elif path not in before and gone.get(_likeness(column)):
            yield _column_change(urn, "MODIFY", "RENAME", before[gone[_likeness(column)].pop()])
        elif path not in before:
            yield _column_change(urn, "ADD", "OTHER", column)
    yield from (_column_change(urn, "REMOVE", "OTHER", before[path]) for paths in gone.values() for path in paths)
    yield from _column_labels(urn, before, after, is_old)


def editable_schema_changes(urn: str, old: Json, new: Json, *, is_old: bool) -> Differences:
    before, after = (_by_path(each, "editableSchemaFieldInfo") for each in (old, new))
    # DataHub 1.3 gives the column as its own parent here.
    for change in _column_labels(urn, before, after, is_old):
        is_own_parent = is_old and change.category != "DOCUMENTATION"
        yield (
            change._replace(parameters={**(change.parameters or {}), "parentUrn": change.urn})
            if is_own_parent
            else change
        )


def _by_path(value: Json, field: str) -> dict[str, Json]:
    return {column["fieldPath"]: column for column in value.get(field) or ()}


def _likeness(column: Json) -> object:
    return column["nativeDataType"], column.get("description")


def _column_change(urn: str, operation: str, kind: str, column: Json) -> Difference:
    field = make_schema_field_urn(urn, column["fieldPath"])
    parameters = {"fieldPath": column["fieldPath"], "fieldUrn": field, "nullable": column.get("nullable", False)}
    return Difference(urn, "TECHNICAL_SCHEMA", operation, field, parameters | {"modificationCategory": kind})


def _column_labels(urn: str, before: dict[str, Json], after: dict[str, Json], is_old: bool) -> Differences:
    details = () if is_old else ("context",)
    for path in before | after:
        field, old, new = make_schema_field_urn(urn, path), before.get(path, {}), after.get(path, {})
        for change in (
            *description_changes(field, old, new),
            *tag_changes(*details)(field, old.get("globalTags") or {}, new.get("globalTags") or {}),
            *term_changes(*details)(field, old.get("glossaryTerms") or {}, new.get("glossaryTerms") or {}),
        ):
            place = {} if is_old and change.category == "DOCUMENTATION" else {"fieldPath": path, "parentUrn": urn}
            yield change._replace(parameters=place | (change.parameters or {}))
