"""How runs and checks ended."""

from collections.abc import Collection

import msgspec

from airflow_provider_metahub.sandbox.page.index import Index, details_of, plain_path
from airflow_provider_metahub.sandbox.store import Json, entity_type_of

_WORST_FIRST = ("FAILURE", "ERROR", "UP_FOR_RETRY", "RUNNING", "SUCCESS")


def newest_runs(index: Index, among: Collection[str] | None) -> list[str]:
    """The runs that have started, newest first. None stands for every run."""
    only = "" if among is None else "AND urn IN (SELECT value FROM json_each(?))"
    sql = f"""SELECT urn FROM timeseries WHERE name = 'dataProcessInstanceRunEvent' {only}
        GROUP BY urn ORDER BY min(timestamp) DESC, urn"""
    parameters = [] if among is None else [msgspec.json.encode(list(among)).decode()]
    return [urn for (urn,) in index.store.rows(sql, *parameters)]


def run_of(index: Index, urn: str) -> Json:
    events = [stored.value for stored in index.store.series(urn, "dataProcessInstanceRunEvent")]
    start_ms, end_ms = events[-1]["timestampMillis"], events[0]["timestampMillis"]
    last = next((event for event in events if event["timestampMillis"] == end_ms and "result" in event), None)
    template = index.run_parents.get(urn, {}).get("parentTemplate")
    return {
        "urn": urn,
        "name": index.document(urn).name,
        "of": index.card(template) if template else None,
        "start": start_ms,
        "result": last["result"]["type"] if last else "RUNNING",
        "duration": last.get("durationMillis", end_ms - start_ms) if last else None,
        "attempt": max(event.get("attempt", 1) for event in events),
    }


def last_result(index: Index, urn: str) -> str | None:
    """That of a task's or DAG's newest run. A mapped task has several in one DAG run, and the worst of them counts."""
    if entity_type_of(urn) not in ("dataJob", "dataFlow") or not (runs := newest_runs(index, index.runs.get(urn, ()))):
        return None
    dag_runs = {run: index.run_parents.get(run, {}).get("parentInstance", run) for run in runs}
    results: list[str] = [run_of(index, run)["result"] for run in runs if dag_runs[run] == dag_runs[runs[0]]]
    return min(results, key=_severity)


def checks_of(index: Index, urn: str) -> list[Json]:
    """A dataset's assertions with their newest results, failures first."""
    checks = [_check(index, assertion) for assertion in index.checks.get(urn, ())]
    return sorted(checks, key=lambda check: (_severity(check["result"]), check["name"]))


def _check(index: Index, urn: str) -> Json:
    info = index.document(urn).aspect("assertionInfo")
    details = details_of(info)
    sql = """SELECT value FROM timeseries WHERE urn = ? AND name = 'assertionRunEvent'
        ORDER BY timestamp DESC, rowid DESC LIMIT 1"""
    rows = index.store.rows(sql, urn)
    event = msgspec.json.decode(rows[0][0]) if rows else {}
    kind = " ".join(filter(None, (details.get("scope") or info["type"], details.get("operator"))))
    fields = details.get("fields") or filter(None, [details.get("field")])
    return {
        "urn": urn,
        "name": info.get("description") or details.get("nativeType") or kind.lower().replace("_", " "),
        "columns": [plain_path(index.card(field)["name"]) for field in fields if isinstance(field, str)],
        "result": event.get("result", {}).get("type"),
        "time": event.get("timestampMillis"),
    }


def _severity(result: str | None) -> int:
    return _WORST_FIRST.index(result) if result in _WORST_FIRST else len(_WORST_FIRST)
