"""What the page shows beside the graph, as JSON: an entity, its aspects, and its runs and events."""

from urllib.parse import unquote

from airflow_provider_metahub.sandbox.events.entity_changes import entity_changes
from airflow_provider_metahub.sandbox.page.index import Column, Index, plain_path
from airflow_provider_metahub.sandbox.page.results import checks_of, last_result, newest_runs, run_of
from airflow_provider_metahub.sandbox.store import Json, LogEntry

FIRST_ROWS = 30


def entity(index: Index, urn: str) -> Json:
    document = index.document(urn)
    labels = {field: document.values_of(field) for field in ("owners", "tags", "glossaryTerms")}
    return (
        index.card(urn)
        | {field: [_last_part(each) for each in urns] for field, urns in labels.items()}
        | {
            "stored": index.store.exists(urn),
            "removed": urn in index.removed,
            "description": document.description,
            "properties": document.properties.get("customProperties") or {},
            "columns": _columns(index, urn),
            "checks": checks_of(index, urn),
            "result": last_result(index, urn),
            "tasks": [index.card(task) | {"result": last_result(index, task)} for task in index.tasks_of(urn)],
            "aspects": sorted([*index.store.aspects(urn), *index.store.series_names(urn)]),
        }
    )


def aspect(index: Index, urn: str, name: str) -> Json:
    """The stored value, or the newest one of a timeseries."""
    stored = index.store.get(urn, name) or next(iter(index.store.series(urn, name)), None)
    return stored.value if stored else {}


def activity(index: Index, urn: str | None, max_runs: int, max_events: int) -> Json:
    """The newest runs and changes of one entity, or of all, and how many older ones there are."""
    runs = newest_runs(index, index.runs.get(urn, set()) if urn else None)
    events = index.store.log_of(urn, max_events)
    [(event_count,)] = index.store.rows("SELECT count(*) FROM log WHERE urn = coalesce(?, urn)", urn)
    return {
        "runs": [run_of(index, run) for run in runs[:max_runs]],
        "moreRuns": len(runs[max_runs:]),
        "events": [_event(index, position, entry) for position, entry in events],
        "moreEvents": event_count - len(events),
    }


def _columns(index: Index, urn: str) -> list[Json]:
    document = index.document(urn)
    fields, edits = (
        {plain_path(field["fieldPath"]): field for field in document.aspect(name).get(key, ())}
        for name, key in (("schemaMetadata", "fields"), ("editableSchemaMetadata", "editableSchemaFieldInfo"))
    )
    columns = []
    for name in index.column_names.get(urn, []):
        field = fields.get(name, {}) | edits.get(name, {})
        sources = sorted(index.column_links.upstream.get(Column(urn, name), ()))
        columns.append(
            {
                "name": name,
                "type": _type_name(field.get("nativeDataType", "")),
                "description": field.get("description", ""),
                "sources": [index.card(source.urn) | {"column": source.name} for source in sources],
                "moreSources": 0,
            }
        )
    return columns


def _type_name(native: str) -> str:
    """Sources that use SQLAlchemy give its name for "no type" as the type of a column that was declared with none."""
    return "" if native.lower() in ("null", "nulltype", "nulltype()") else native


def _event(index: Index, position: int, entry: LogEntry) -> Json:
    changes = [
        f"{each.category} {each.operation}".lower().replace("_", " ") + f" {_last_part(each.modifier or '')}".rstrip()
        for each in entity_changes(entry)
    ]
    head = {"position": position, "time": entry.time, "entity": index.card(entry.urn), "aspect": entry.name}
    changes = changes or [entry.change_type.lower()]
    summary = ", ".join(changes[:3]) + (f" and {len(changes) - 3} more" if len(changes) > 3 else "")
    return head | {"changes": changes, "change": summary}


def _last_part(urn: str) -> str:
    """The name in the URN of a tag, user or term, or the column in that of a field."""
    return unquote(urn.rpartition(",")[2].removesuffix(")") if urn.endswith(")") else urn.split(":", 3)[-1])
