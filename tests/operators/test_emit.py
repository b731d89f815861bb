from airflow_provider_metahub.model import make_dataset_urn
from tests.support.needs import ROOT
from tests.support.records import description

FROM_OTHER_TASKS = """
from airflow.providers.common.compat.sdk import DAG, task
from airflow_provider_metahub.model import TagsPatch, soft_delete
from airflow_provider_metahub.operators import EmitOperator

with DAG("emit_from_tasks", schedule=None):
    @task
    def build():
        return [soft_delete("urn:li:tag:emit-a").to_obj(), {"entityUrn": "urn:li:tag:emit-bad", "aspectName": "status"}]

    EmitOperator(task_id="listed", items=build())
    EmitOperator.partial(task_id="mapped").expand(items=[soft_delete("urn:li:tag:emit-b").to_obj()])
"""


def test_the_example_emits_rendered_records_and_patches(each_airflow):
    report = make_dataset_urn("s3", "reports/daily")
    each_airflow.add_dags(ROOT / "dags_examples/emit_metadata.py")

    run = each_airflow.trigger("metahub_emit_metadata").succeed()

    assert description(each_airflow.sandbox, report) == f"From {run.run_id}"
    assert each_airflow.sandbox.aspect(report, "globalTags") == {"tags": [{"tag": "urn:li:tag:daily"}]}
    assert run.xcom("describe") == 2
    assert "Sent 2 records" in run.log("describe") and f"{each_airflow.sandbox.url}/dataset/" in run.log("describe")


def test_a_bad_record_fails_the_task_after_the_good_ones_arrived(each_airflow):
    each_airflow.add_dags(emit_from_tasks=FROM_OTHER_TASKS)

    run = each_airflow.trigger("emit_from_tasks")
    run.wait()

    assert run.states() == {"build": "success", "listed": "failed", "mapped[0]": "success"}
    assert "status of urn:li:tag:emit-bad: aspect is required" in run.log("listed")
    assert [each_airflow.sandbox.aspect(f"urn:li:tag:emit-{name}", "status") for name in "ab"] == [
        {"removed": True}
    ] * 2
