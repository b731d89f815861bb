"""A check as an assertion and one of its results.

A dbt test has the URN and the result that DataHub's dbt connector gives it, so that the two make no duplicates.
"""

from airflow_provider_metahub.lineage.proposals.writes import Json, Writes, present
from airflow_provider_metahub.lineage.report import Check, Report
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.urns import make_data_platform_urn, make_guid, make_schema_field_urn

ASPECT = "assertionInfo"
_MARK = {"recorded_by": "airflow"}
# The connector's results have this, and the server tells results apart by it.
_WHOLE_TABLE = {"type": "FULL_TABLE", "partition": "FULL_TABLE_SNAPSHOT"}


def urn_of(settings: Settings, report: Report, check: Check) -> str:
    if check.dbt_test:
        instance = settings.dbt_platform_instance
        key = present(platform="dbt", name=check.dbt_test, instance=instance, on_dbt_upstream=check.dbt_parent)
    else:
        # Each index of a mapped task has its own, or a pass would hide another's failure.
        run = report.runs[0]
        job = settings.job_urn(report.dag.dag_id, run.task_id or "")
        key = {"job": job, "index": str(run.map_index), "dataset": check.dataset, "name": check.name}
    return f"urn:li:assertion:{make_guid(key)}"


def write(writes: Writes, settings: Settings, check: Check) -> None:
    report, urn = writes.report, urn_of(settings, writes.report, check)
    stored, info = writes.value(urn, ASPECT), _info(report, check)
    is_connectors = bool(stored) and not _MARK.items() <= stored.get("customProperties", {}).items()
    platform = {"platform": make_data_platform_urn("dbt" if check.dbt_test else "airflow")}
    if check.dbt_test and writes.blind:
        writes.create(urn, ASPECT, info)
    elif not check.dbt_test:
        writes.define(urn, ASPECT, info)
    elif not is_connectors:
        writes.put(urn, ASPECT, info)
    if not (stored or (check.dbt_test and writes.blind)):
        writes.define(urn, "dataPlatformInstance", platform)
    failures = {"failures": str(check.failures)} if check.failures else None
    event = {
        "runId": check.dbt_invocation or report.run_id,
        "assertionUrn": urn,
        "asserteeUrn": (_dataset_of(stored) if is_connectors else None) or check.dataset,
        "status": "COMPLETE",
        "partitionSpec": _WHOLE_TABLE,
        "result": present(type=check.result, nativeResults=failures, externalUrl=report.runs[0].url),
    }
    writes.event(urn, "assertionRunEvent", check.time_ms or report.time_ms, None, event)


def _info(report: Report, check: Check) -> Json:
    field = make_schema_field_urn(check.dataset or "", check.column) if check.column else None
    task = {"dag_id": report.dag.dag_id, "task_id": report.runs[0].task_id}
    return {
        "type": "CUSTOM",
        # DataHub's pages show this as the assertion's name.
        "description": f"{check.name}: {check.description}" if check.description else check.name,
        "customAssertion": present(type="dbt" if check.dbt_test else "Airflow", entity=check.dataset, field=field),
        "source": {"type": "EXTERNAL"},
        "customProperties": _MARK | ({"dbt_unique_id": check.dbt_test} if check.dbt_test else task),
    }


def _dataset_of(info: Json) -> str | None:
    found: str | None = info.get("customAssertion", {}).get("entity") or info.get("datasetAssertion", {}).get("dataset")
    return found
