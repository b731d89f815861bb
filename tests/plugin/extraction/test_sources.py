"""Where lineage comes from, on a real scheduler of each Airflow line."""

import json

import pytest

from tests.plugin.conftest import DAGS, PASSWORD
from tests.plugin.recorded import NAMES, Recorded, updates

SHOP = "sqlite:lineage_shop"


@pytest.fixture(scope="module")
def dag(shop_airflow):
    shop_airflow.add_dags(DAGS / "lineage_sources.py")
    return Recorded(shop_airflow.trigger("lineage_sources").succeed())


def test_every_kind_of_inlet_names_its_dataset(dag):
    assert dag.inputs("declared") == {"s3:sources/Raw.parquet", "kafka:clicks", "kafka:views", "gcs:sources/file"}


def test_templates_are_rendered_and_an_alias_gives_its_assets(dag):
    assert dag.outputs("declared") == {"hive:db.s.orders", "s3:sources/export.csv"}
    assert dag.inputs("read_alias") == {"s3:sources/export.csv"}
    assert len(updates(dag.sandbox, "s3:sources/export.csv")) == 1
    assert not [urn for urn in dag.sandbox.urns("dataset") if "{" in urn or "lineage_exports" in urn]


def test_inlets_set_while_the_task_runs_count(dag):
    assert dag.inputs("at_run_time") == {"s3:sources/found"}


def test_hooks_give_the_lineage_of_a_plain_python_task(dag):
    assert dag.inputs("hooks") == {f"{SHOP}.refunds"}
    [file, table] = sorted(dag.outputs("hooks"))
    assert (file.startswith("file:/"), file.endswith("/out"), table) == (True, True, f"{SHOP}.audit")


def test_a_script_gives_columns_and_no_temporary_table(dag):
    task = "outer.inner.script"
    assert (dag.inputs(task), dag.outputs(task)) == ({f"{SHOP}.orders"}, {f"{SHOP}.audit"})
    assert dag.columns(task) == {("lineage_shop.orders.id", "lineage_shop.audit.order_id")}


def test_secrets_and_bound_values_are_never_sent(dag):
    [query] = dag.job("outer.inner.script", "dataTransformLogic")["transforms"]
    assert "WHERE '?' <> '?'" in query["queryStatement"]["value"]
    sent = b"".join(request.body for request in dag.sandbox.requests).decode()
    assert PASSWORD not in sent + dag.run.log("outer.inner.script")
    assert "987654321" not in sent


def test_mapped_tasks_add_up(dag):
    assert dag.outputs("regions") == {f"{SHOP}.orders_eu", f"{SHOP}.orders_us"}
    assert [dag.events("regions", index) for index in (0, 1)] == [["1 STARTED", "1 SUCCESS"]] * 2


def test_a_task_that_never_reaches_a_worker_keeps_the_chain_whole(dag):
    assert (dag.upstream_tasks("join"), dag.upstream_tasks("regions")) == ({"outer.inner.script"}, {"join"})
    assert dag.inputs("join") == {"hive:db.s.checked"}
    assert dag.events("join")[-1].endswith("SUCCESS")


def test_owners_tags_docs_and_groups(dag):
    def owners(ownership):
        return sorted(entry["owner"].rpartition(":")[2] for entry in ownership["owners"])

    assert owners(dag.flow("ownership")) == ["ana", "bo", "cy"]
    assert (owners(dag.job("declared", "ownership")), owners(dag.job("hooks", "ownership"))) == (["cy"], ["ana", "bo"])
    assert [entry["tag"] for entry in dag.flow("globalTags")["tags"]] == ["urn:li:tag:finance", "urn:li:tag:tier:1"]
    assert dag.flow("dataFlowInfo")["description"] == "Short\n\n# Long"
    assert dag.job("declared", "dataJobInfo")["description"] == "Lake to *warehouse*."
    path = dag.job("outer.inner.script", "browsePathsV2")["path"]
    assert [step["id"] for step in path] == ["lineage_sources", "outer", "inner"]


def test_tasks_and_the_scheduler_describe_a_task_alike(dag):
    for task_id in {name.partition("[")[0] for name in dag.run.states()}:
        history = dag.sandbox.history(NAMES.job_urn("lineage_sources", task_id), "dataJobInfo")
        assert len(history) == 1, json.dumps(history)


def test_the_assets_that_schedule_a_dag_are_inputs_of_its_first_tasks(dag):
    airflow = dag.run.airflow
    consumer = Recorded(airflow.wait_until(lambda: airflow.runs("lineage_consumer"))[0])

    assert (consumer.inputs("consume"), consumer.inputs("after")) == ({"airflow:lineage_signal"}, set())


def test_nothing_was_dropped_or_went_wrong(dag):
    logs = [dag.run.log(name.partition("[")[0]) for name in dag.run.states()]
    assert not [log for log in logs if "Metahub failed" in log or "rejected" in log]
    assert not [drop for drop in dag.sandbox.dropped if "lineage_" in drop.urn]
