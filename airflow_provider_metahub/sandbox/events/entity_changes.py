"""Entity change events, derived from the difference between an aspect and its previous value."""

from functools import partial
from itertools import chain

from airflow_provider_metahub.sandbox.events.column_changes import editable_schema_changes, schema_changes
from airflow_provider_metahub.sandbox.events.differences import (
    Comparison,
    Difference,
    Differences,
    description_changes,
    domain_changes,
    old_owner_changes,
    owner_changes,
    property_changes,
    tag_changes,
    term_changes,
)
from airflow_provider_metahub.sandbox.store import Json, LogEntry, entity_type_of

_LIFECYCLE_TYPES = "dataset container chart dashboard dataFlow dataJob domain tag glossaryTerm businessAttribute"


def entity_changes(entry: LogEntry, release: tuple[int, int] = (1, 6)) -> Differences:
    is_old = release <= (1, 3)
    comparisons = _COMPARISONS | (_UP_TO_1_3 if is_old else _AFTER_1_3)
    if entry.change_type == "RESTATE" or entity_type_of(entry.urn) == "schemaField":
        return
    if entry.name.endswith("Key") and entry.name.removesuffix("Key") in _LIFECYCLE_TYPES.split():
        yield Difference(entry.urn, "LIFECYCLE", "HARD_DELETE" if entry.value is None else "CREATE")
    elif entry.name == "status":
        yield from _status(entry, is_old)
    elif entry.name == "dataProcessInstanceRunEvent":
        yield _run(entry.urn, entry.value or {}, entry.related or {})
    elif entry.name in comparisons:
        yield from comparisons[entry.name](entry.urn, entry.previous or {}, entry.value or {})


def _deprecation(urn: str, old: Json, new: Json, **details: str) -> Differences:
    if new.get("deprecated") and not old.get("deprecated"):
        given = {parameter: str(new[field]) for parameter, field in details.items() if field in new}
        yield Difference(urn, "DEPRECATION", "MODIFY", None, {"status": "DEPRECATED", **given})
    elif old.get("deprecated") and not new.get("deprecated"):
        yield Difference(urn, "DEPRECATION", "MODIFY", None, {"status": "ACTIVE"})


def _status(entry: LogEntry, is_old: bool) -> Differences:
    if (entry.value or {}).get("removed"):
        yield Difference(entry.urn, "LIFECYCLE", "SOFT_DELETE")
    elif is_old or (entry.previous or {}).get("removed"):
        yield Difference(entry.urn, "LIFECYCLE", "REINSTATE")


def _run(urn: str, event: Json, relationships: Json) -> Difference:
    template = relationships.get("parentTemplate")
    parameters = {
        "runResult": (event.get("result") or {}).get("type"),
        "attempt": event.get("attempt"),
        f"{entity_type_of(template or '')}Urn": template,
        "parentInstanceUrn": relationships.get("parentInstance"),
    }
    operation = "STARTED" if event["status"] == "STARTED" else "COMPLETED"
    return Difference(urn, "RUN", operation, None, {key: one for key, one in parameters.items() if one is not None})


def _assertion_run(urn: str, old: Json, new: Json) -> Differences:
    if result := new.get("result"):
        outcome = {"assertionResult": result["type"], "runResult": "COMPLETE"}
        yield Difference(urn, "RUN", "COMPLETED", None, outcome | {key: new[key] for key in ("asserteeUrn", "runId")})


_COMPARISONS: dict[str, Comparison] = {
    "editableDatasetProperties": description_changes,
    "assertionRunEvent": _assertion_run,
}
_UP_TO_1_3: dict[str, Comparison] = {
    "globalTags": tag_changes(),
    "glossaryTerms": term_changes(),
    "domains": domain_changes(),
    "ownership": old_owner_changes,
    # DataHub 1.3 compares this aspect twice.
    "datasetProperties": lambda *values: chain(description_changes(*values), description_changes(*values)),
    "deprecation": _deprecation,
    "schemaMetadata": partial(schema_changes, is_old=True),
    "editableSchemaMetadata": partial(editable_schema_changes, is_old=True),
}
_AFTER_1_3: dict[str, Comparison] = {
    "globalTags": tag_changes("context", "sourceDetails"),
    "glossaryTerms": term_changes("context", "sourceDetails"),
    "domains": domain_changes("context", "sourceDetails"),
    "ownership": owner_changes,
    "datasetProperties": description_changes,
    "deprecation": partial(_deprecation, note="note", timestamp="decommissionTime"),
    "schemaMetadata": partial(schema_changes, is_old=False),
    "editableSchemaMetadata": partial(editable_schema_changes, is_old=False),
    "structuredProperties": property_changes,
}
