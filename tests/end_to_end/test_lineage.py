"""Lineage from a real scheduler and PostgreSQL, in an empty catalog and in one that a predecessor has written.

All but the first test run realistic DAGs that others wrote, whose comments give the true lineage.
"""

import json

import pytest

from airflow_provider_metahub.model import JobLineagePatch, OwnersPatch, TagsPatch, make_dataset_urn
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.end_to_end.site import FIRST_RUNS, Site
from tests.plugin.recorded import NAMES, Recorded, updates
from tests.support import pages
from tests.support.catalog import open_catalog
from tests.support.needs import shared

pytestmark = [pytest.mark.newest_sandbox, pytest.mark.xdist_group("site")]

AUDIT = "orders.id>audit.order_id orders.amount>audit.amount"
REVENUE = "customers.country>revenue.country orders.amount>revenue.total"
COPY = " ".join(f"orders.{name}>orders_copy.{name}" for name in ("id", "customer_id", "amount", "day"))
DAILY = "orders.day>mart.daily.day orders.amount>mart.daily.total"
TOTALS = "orders.customer_id>customer_totals.customer_id orders.amount>customer_totals.total"
REFUNDS = "refunds.order_id>audit.order_id refunds.amount>audit.amount"
# Here every table that a task reads or writes also has a column edge.
POSTGRES = {
    "templated": AUDIT,
    "cte": REVENUE,
    "select_star": COPY,
    "positional": AUDIT,
    "merge": TOTALS,
    "delete_insert": DAILY,
    "temp_table": f"{TOTALS} refunds.amount>customer_totals.total",
    "sql_list": f"orders.id>orders_eu.id orders.amount>orders_eu.amount {REFUNDS}",
    "transaction": AUDIT,
    "search_path": DAILY,
    "update_from": "refunds.amount>orders_copy.amount",
    "rename_swap": "orders.id>mart.swap.id orders.amount>mart.swap.amount",
    "bound_parameter": AUDIT,
}
SQLITE = {"cte": REVENUE, "select_star": COPY, "delete_insert": AUDIT, "temp_table": REFUNDS}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(None, id="empty", marks=pytest.mark.sandbox_only),
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("official", "787068c")),
    ],
)
def site(request, played, postgres, tmp_path_factory):
    with open_catalog(played) as catalog:
        site = Site(catalog, postgres.database(catalog.prefix), tmp_path_factory.mktemp("site"))
        if request.param:
            site.run_with(request.param)
        with site.running():
            yield site


@pytest.fixture(scope="module")
def shop(site):
    shared("data/dags")
    return site.database.name


@pytest.fixture(scope="module")
def ran(site, shop):
    runs = {name: site.airflow.trigger(site.named(name)) for name in (*FIRST_RUNS, "run_states")}
    return {name: Recorded(run, site.catalog) for name, run in runs.items()}


def short(names, database):
    return {name.rpartition(":")[2].removeprefix(f"{database}.").removeprefix("public.") for name in names}


def assert_lineage(dag, task_id, database, expected):
    edges = {tuple(edge.split(">")) for edge in expected.split()}
    assert {(*short([up], database), *short([down], database)) for up, down in dag.columns(task_id)} == edges
    assert short(dag.inputs(task_id), database) == {up.rpartition(".")[0] for up, _ in edges}
    assert short(dag.outputs(task_id), database) == {down.rpartition(".")[0] for _, down in edges}


def test_a_dag_changes_its_owner_its_input_and_its_tasks_and_what_people_added_stays(site):
    catalog, flow = site.catalog, NAMES.flow_urn(site.named("life"))
    load, by_hand, pii = (
        NAMES.job_urn(site.named("life"), "load"),
        catalog.dataset("by_hand"),
        catalog.urn("tag", "pii"),
    )
    with MetahubRestEmitter(**catalog.rest) as emitter:
        emitter.emit_all(
            [JobLineagePatch(load).add_input(by_hand), OwnersPatch(load).add("kim"), TagsPatch(load).add(pii)]
        )

    for owner, source, step in (("bo", "new", "second"), ("cy", "newest", "third")):
        site.write_life(site.airflow, owner=owner, source=source, step=step)
        recorded = Recorded(site.airflow.trigger(site.named("life")), catalog)

        read, before = make_dataset_urn("s3", site.named(f"lake/{source}")), NAMES.job_urn(site.named("life"), step)
        shown = pages.inputs_and_outputs(catalog, load)
        assert (recorded.state, shown["inputs"], shown["tasks"]) == ("success", [by_hand, read], [before])
        assert pages.owners(catalog, load) == [f"urn:li:corpuser:{name}" for name in (owner, "kim")]
        assert pages.owners(catalog, flow) == [f"urn:li:corpuser:{owner}"]
        assert pages.tags(catalog, load) == [catalog.urn("tag", "finance"), pii]
        pages.shows(catalog, lambda: pages.tasks(catalog, flow), [load, before])


@pytest.mark.parametrize("task_id", POSTGRES)
def test_postgres_tables_and_columns(ran, shop, task_id):
    assert_lineage(ran["sql_postgres"], task_id, shop, POSTGRES[task_id])


@pytest.mark.parametrize("task_id", SQLITE)
def test_sqlite_tables_and_columns(site, ran, task_id):
    assert_lineage(ran["sql_sqlite"], task_id, site.named("shop"), SQLITE[task_id])


def test_hooks(ran, shop):
    dag = ran["taskflow_hook"]
    assert_lineage(dag, "hook_run", shop, AUDIT)
    assert_lineage(dag, "task_sql", shop, COPY)
    found = {
        one: (short(dag.inputs(one), shop), short(dag.outputs(one), shop)) for one in ("read_then_insert", "copy_out")
    }
    assert found == {"read_then_insert": ({"refunds"}, {"audit"}), "copy_out": ({"customers"}, set())}
    # Airflow reports a write through `open`, but not this task's `write_text`.
    assert dag.events("object_storage") == ["1 STARTED", "1 SUCCESS"]


def test_assets_aliases_and_references(site, ran, shop):
    dag = ran["assets"]
    assert dag.outputs("load") == dag.inputs("read_by_sql") == {f"postgres:{shop}.public.orders_copy"}
    assert dag.outputs("export") == dag.inputs("read_alias") == {site.renamed("s3:lake/exports/2026-01-01.csv")}
    assert dag.outputs("read_alias") == dag.inputs("read_ref") == {site.renamed("gcs:reports/daily")}
    assert [entry["owner"] for entry in dag.job("export", "ownership")["owners"]] == ["urn:li:corpuser:c"]
    consumer = Recorded(
        site.airflow.wait_until(lambda: site.airflow.runs(site.named("asset_consumer")))[0], site.catalog
    )
    assert consumer.inputs("consume") == dag.outputs("read_ref") == {site.renamed("airflow:plain_name")}


def test_groups_mapping_and_empty_tasks(ran, shop):
    dag = ran["structure"]
    assert (dag.upstream_tasks("join"), dag.upstream_tasks("per_region")) == ({"prepare.b"}, {"join"})
    assert short(dag.outputs("per_region"), shop) == {"orders_eu", "orders_us"}
    assert dag.upstream_tasks("per_item") == {"per_region"}
    assert [dag.events("per_item", index)[-1] for index in range(3)] == ["1 SUCCESS", "1 FAILURE", "1 SUCCESS"]


def test_run_results(site, ran):
    dag = ran["run_states"]
    assert {task_id: dag.properties(task_id)["state"] for task_id in dag.run.states()} == dag.run.states()
    for task_id, result in {
        "fails": "FAILURE",
        "skips": "SKIPPED",
        "killed": "FAILURE",
        "times_out": "FAILURE",
    }.items():
        assert dag.events(task_id) == ["1 STARTED", f"1 {result}"]
    assert dag.events("flaky") == ["1 STARTED", "1 UP_FOR_RETRY", "2 STARTED", "2 SUCCESS"]
    assert [
        name for name in ("flaky", "fails", "skips", "killed") if updates(dag.sandbox, site.renamed(f"s3:lake/{name}"))
    ] == ["flaky"]


def test_neither_a_failure_nor_a_cleared_old_run_replaces_lineage(site, shop):
    first, *_, dag = [
        Recorded(site.airflow.trigger(site.named("rerun"), {"region": region}), site.catalog)
        for region in ("eu", "us", "missing")
    ]
    first.run.clear("load")
    first.run.wait_for("load", "success", try_number=2)

    again = Recorded(first.run, site.catalog)
    pages.shows(site.catalog, lambda: again.events("load")[-1], "2 SUCCESS")
    # The one's SQL names the param, and so has changed. The other's code has only taken another way.
    assert short(dag.outputs("load"), shop) == {"orders_us"}
    assert dag.outputs("publish") == {site.renamed(f"s3:lake/{region}.csv") for region in ("eu", "us")}


@pytest.mark.parametrize("dag_id", ["assets", "run_states", "sql_sqlite", "structure"])
def test_dags_and_tasks_have_the_official_plugins_urns(site, ran, dag_id):
    records = json.loads((shared("data/dags") / f"{dag_id}.official.json").read_text())
    jobs = {one["entityUrn"] for one in records if one["entityType"] == "dataJob" and f",{dag_id}," in one["entityUrn"]}
    official = sorted(urn.replace(f",{dag_id},", f",{site.named(dag_id)},") for urn in jobs)

    pages.shows(site.catalog, lambda: pages.tasks(site.catalog, NAMES.flow_urn(site.named(dag_id))), official)


def test_the_pages_of_a_task_and_of_its_tables(site, ran, shop):
    catalog, task = site.catalog, NAMES.job_urn(site.named("sql_postgres"), "cte")
    customers, orders, revenue = (
        f"urn:li:dataset:(urn:li:dataPlatform:postgres,{shop}.public.{name},PROD)"
        for name in ("customers", "orders", "revenue")
    )

    shown = pages.inputs_and_outputs(catalog, task)
    assert (shown["inputs"], shown["outputs"]) == ([customers, orders], [revenue])
    assert shown["columns"] == [
        ((customers, "country"), (revenue, "country")),
        ((orders, "amount"), (revenue, "total")),
    ]
    assert "INSERT INTO revenue" in pages.sql(catalog, task)[0]
    [both] = pages.sql(catalog, NAMES.job_urn(site.named("sql_postgres"), "sql_list"))
    assert "orders_eu" in both and "refunds" in both
    run = {"result": "SUCCESS", "inputs": [customers, orders], "outputs": [revenue]}
    pages.shows(catalog, lambda: {key: pages.runs(catalog, task)[0][key] for key in run}, run)
    pages.shows(catalog, lambda: pages.lineage(catalog, revenue, "UPSTREAM"), [task])
    pages.shows(catalog, lambda: pages.column_impact(catalog, customers, "country"), [(revenue, "country")])
    assert pages.last_update(catalog, revenue) >= site.switched_ms
    flow = NAMES.flow_urn(site.named("sql_postgres"))
    pages.shows(catalog, lambda: pages.browse(catalog, "DATA_JOB").get(site.named("sql_postgres")), len(POSTGRES))
    assert flow in pages.search(catalog, site.named("sql_postgres"), "DATA_FLOW")
