"""What is made of dbt's files. The end-to-end tests have the real dbt."""

import pytest

from airflow_provider_metahub.lineage import record_dbt
from airflow_provider_metahub.lineage.budget import MAX_DBT_EDGES
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.model import Urn
from tests.lineage.dbt.project import LATEST, NODES, ORDERS, RAW, node, write_run
from tests.plugin.extraction.running import Ran
from tests.support.planted import sent_to


def recorded(world, folder, **options):
    return Ran(world, lambda: record_dbt(folder), **options)


@pytest.mark.parametrize("indent", [None, 2])
def test_each_kind_of_node(world, tmp_path, indent):
    write_run(tmp_path / "target", NODES, indent=indent)

    ran = recorded(world, tmp_path)

    assert ran.flow == "mart.orders mart.raw > mart.history mart.latest mart.orders mart.países"
    assert ran.columns == {"raw.id>orders.id", "orders.id>latest.order_id", "orders.id>history.id"}
    effects = {"mart.orders": "CREATE", "mart.history": "UPDATE", "mart.países": "INSERT"}
    assert ({name: effect for name, (effect, _) in ran.changes.items()}, ran.checks) == (
        effects,
        {("mart.orders", "unique_orders_id"): "SUCCESS"},
    )
    assert "planted" not in sent_to(world.sandbox)


@pytest.mark.parametrize(
    ("status", "results"), [("fail", ["FAILURE"]), ("error", ["ERROR"]), ("warn", ["SUCCESS"]), ("skipped", [])]
)
def test_a_failed_task_keeps_its_results_and_what_it_built(world, tmp_path, status, results):
    write_run(
        tmp_path, NODES, {"orders": "success", "unique_orders_id": status, "history": "error", "latest": "skipped"}
    )

    def work():
        record_dbt(tmp_path)
        raise RuntimeError

    Ran(world, work, fails=True)

    stored = world.sandbox
    events = [one for urn in stored.urns("assertion") for one in stored.timeseries(urn, "assertionRunEvent")]
    changed = {Urn.parse(urn).parts[1]: stored.timeseries(urn, "operation") for urn in stored.urns("dataset")}
    assert [one["result"]["type"] for one in events] == results
    assert [name for name, operations in changed.items() if operations] == ["shop.mart.orders"]
    assert all(changed["shop.mart.orders"][0]["lastUpdatedTimestamp"] <= one["timestampMillis"] for one in events)
    assert world.dag.outputs("load") == set()


@pytest.mark.parametrize(("select", "stays"), [("latest", False), ("state:modified", True)])
def test_a_changed_model_loses_its_old_input_unless_the_selection_varies(world, tmp_path, select, stays):
    for run, latest in enumerate([LATEST, node("model", "latest", RAW, sql="select id from shop.mart.raw")], 1):
        write_run(tmp_path, [RAW, ORDERS, latest], {"latest": "success"}, select=[select])
        recorded(world, tmp_path, run=run)

    assert ("postgres:shop.mart.orders" in world.dag.inputs("load")) is stays


@pytest.mark.parametrize("key", ["pg", "dbt://shop", "postgres://"])
def test_a_naming_rule_reaches_tables_and_columns_alike(make_world, tmp_path, key):
    write_run(tmp_path, NODES)

    lineage = recorded(make_world(dataset_naming={key: {"platform_instance": "eu"}}), tmp_path).lineage

    assert {Urn.parse(urn).parts[1][:8] for urn in lineage.datasets} == {"eu.shop."}


def test_snowflakes_names_are_those_of_its_source(world, tmp_path):
    raw = node("source", "raw", relation_name='Landing.crm."Leads"')
    write_run(tmp_path, [raw, node("model", "x", raw, relation_name="DW.mart.x")], adapter="snowflake")

    assert recorded(world, tmp_path).lineage.datasets == [
        f"urn:li:dataset:(urn:li:dataPlatform:snowflake,{name},PROD)" for name in ("dw.mart.x", "landing.crm.leads")
    ]


def test_a_run_of_thousands_of_models_keeps_its_ends(tmp_path):
    chain = [RAW]
    for number in range(2500):
        chain.append(node("model", f"m{number}", chain[-1], sql="select 1"))
    write_run(tmp_path, chain)

    journal.begin()
    record_dbt(tmp_path)
    [observed] = journal.end().dbt_runs.values()

    assert (len(observed.inlets), len(observed.changes), observed.scripts) == (1, 2500, ())
    assert (observed.outlets[0][-5:], len(observed.outlets) < MAX_DBT_EDGES, len(observed.gaps)) == ("m2499", True, 1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: write_run(folder, NODES, which="generate"), "builds and tests nothing"),
        (
            lambda folder: (folder / "manifest.json").write_text('{"metadata": '),
            "manifest.json is not as dbt writes it",
        ),
        (
            lambda folder: (folder / "manifest.json").write_text('{"metadata": {}}'),
            "manifest.json is not as dbt writes it",
        ),
        (lambda folder: (folder / "run_results.json").write_text(""), "run_results.json is not as dbt writes it"),
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json cannot be read"),
    ],
)
def test_files_that_do_not_serve_are_named(world, tmp_path, damage, cause):
    write_run(tmp_path, NODES)
    damage(tmp_path)

    assert cause in recorded(world, tmp_path).line
