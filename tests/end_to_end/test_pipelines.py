"""Lineage and test results of real dbt, Cosmos, pandas, polars and DuckDB, on a real scheduler and PostgreSQL."""

import json
import re
import subprocess
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from airflow_provider_metahub.transport import MetahubClient
from airflow_provider_metahub.transport.checks import AssertionCheck
from tests.end_to_end.pipelines import EXAMPLES, pipeline_airflow, renamed
from tests.end_to_end.test_lineage import short
from tests.plugin.conftest import DAGS
from tests.plugin.recorded import NAMES, Recorded
from tests.support import pages
from tests.support.airflow import SETTINGS
from tests.support.catalog import open_catalog
from tests.support.needs import python_of
from tests.support.official import run_official

pytestmark = [pytest.mark.newest_sandbox, pytest.mark.xdist_group("pipelines")]

ORDERS = {f"raw_orders.{name}>orders.{name}" for name in ("id", "country_code", "amount", "status")}
REVENUE = {"countries.name>revenue.country", "orders.amount>revenue.total"}
RELATIONSHIP = "relationships_orders_country_code__code__ref_countries_"


@pytest.fixture(scope="module")
def team(played, postgres, tmp_path_factory):
    settings = SETTINGS | {"metahub.capture_cursors": True, "metahub.timeout_seconds": 60}
    with open_catalog(played) as catalog:
        database, home = postgres.database(catalog.prefix), tmp_path_factory.mktemp(catalog.prefix)
        with pipeline_airflow(python_of("pipelines"), settings, database, home) as airflow:
            airflow.add_connection("metahub_default", "metahub_rest", host=catalog.url, password=catalog.token)
            airflow.add_dags(
                revenue=renamed(EXAMPLES / "revenue.py", catalog.name),
                pipelines=renamed(DAGS / "lineage_pipelines.py", catalog.name),
            )

            def run(dag_id, **conf):
                return Recorded(airflow.trigger(catalog.name(dag_id), conf), catalog)

            def urn(table, platform="postgres"):
                return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{database.name}.public.{table},PROD)"

            yield SimpleNamespace(catalog=catalog, database=database, airflow=airflow, run=run, urn=urn)


@pytest.fixture(scope="module")
def example(team):
    dag = team.run("metahub_revenue", report=f"file://{team.airflow.home}/report.csv")
    assert dag.state == "success", dag.run.report()
    return dag


def flow(team, dag, task_id):
    """The tables read and written, and the column edges. A file has only its own name."""

    def plain(names):
        return {name.rpartition("/")[2] for name in short(names, team.database.name)}

    columns = {">".join(plain([name]).pop() for name in edge) for edge in dag.columns(task_id)}
    return plain(dag.inputs(task_id)), plain(dag.outputs(task_id)), columns


def results(team, table):
    found = pages.assertions(team.catalog, team.urn(table))
    return {team.catalog.aspect(urn, "assertionInfo")["description"]: result for urn, result in found.items()}


def operation(team, table):
    last = team.catalog.wait_for(lambda: team.catalog.timeseries(team.urn(table), "operation"))[-1]
    return last["operationType"], last.get("numAffectedRows")


def test_the_example_is_one_graph_from_file_to_file(team, example):
    assert {task_id: flow(team, example, task_id) for task_id in example.run.states()} == {
        "load": ({"revenue_orders.csv"}, {"raw_orders"}, set()),
        "build": ({"raw_orders", "orders", "countries"}, {"countries", "orders", "revenue"}, ORDERS | REVENUE),
        "check": ({"revenue"}, set(), set()),
        "breaker": (set(), set(), set()),
        "export": ({"revenue"}, {"report.csv"}, set()),
    }
    assert [operation(team, table) for table in ("raw_orders", "orders")] == [("INSERT", 4), ("CREATE", 3)]
    impact = [(team.urn("orders"), "amount"), (team.urn("revenue"), "total")]
    pages.shows(team.catalog, lambda: pages.column_impact(team.catalog, team.urn("raw_orders"), "amount"), impact)


def test_tests_and_checks_are_assertions_with_their_names(team, example):
    passed = dict.fromkeys(["not_null_revenue_total", "revenue_is_never_negative", "total.max"], "SUCCESS")

    pages.shows(team.catalog, lambda: results(team, "revenue"), passed)
    assert results(team, "orders") == {"unique_orders_id": "SUCCESS", RELATIONSHIP: "SUCCESS"}


def test_each_tasks_log_has_one_line(team, example):
    lines = {one: re.findall(r'"event":"(Lineage:[^"]*)', example.run.log(one)) for one in example.run.states()}
    tables = f"postgres:{team.database.name}.public."

    assert {len(found) for found in lines.values()} == {1}
    assert lines["build"][0].replace(tables, "") == (
        "Lineage: read countries, orders, raw_orders; wrote countries, orders, revenue; 6 column edges; 5 checks, all "
        "passed; from dbt. The report was delivered to metahub_default."
    )
    assert lines["breaker"][0].startswith("Lineage: none found. Give the task inlets and outlets")


def test_coverage_names_the_tasks_that_lack_something(team, example):
    command = [team.airflow.python.with_name("metahub"), "coverage", example.run.dag_id]
    team.catalog.wait_for(lambda: pages.runs(team.catalog, NAMES.job_urn(example.run.dag_id, "export")))
    reason = "No statement both reads and writes, so the rows pass through the task. Give record() its columns."

    listing = subprocess.run(command, env=team.airflow.env, capture_output=True, text=True, check=True).stdout

    assert listing.splitlines()[-5:] == [
        example.run.dag_id,
        "  @task",
        f"    export: no columns. {reason}",
        f"    load: no columns. {reason}",
        "5 tasks: 2 with lineage, 2 with no columns, 0 with no lineage, 1 that move no data",
    ]


def test_dbt_in_a_script_and_as_a_child_process(team, example):
    dag = team.run("dbt_ways")

    assert flow(team, dag, "in_script") == ({"raw_orders", "countries"}, {"orders"}, ORDERS), dag.run.report()
    assert flow(team, dag, "as_child") == ({"orders", "countries"}, {"revenue"}, REVENUE)
    assert "3 checks, all passed" in dag.run.log("in_script")


def test_cosmos_with_its_defaults(team, example):
    team.airflow.add_dags(cosmos_dag=renamed(DAGS / "lineage_cosmos.py", team.catalog.name))

    dag = team.run("cosmos")

    assert dag.state == "success", dag.run.report()
    assert {task_id: flow(team, dag, task_id) for task_id in dag.run.states() if "paid" not in task_id} == {
        "dbt.countries.seed": (set(), {"countries"}, set()),
        "dbt.countries.test": ({"countries", "orders"}, set(), set()),
        "dbt.orders.run": ({"raw_orders"}, {"orders"}, ORDERS),
        "dbt.orders.test": ({"countries", "orders"}, set(), set()),
        "dbt.revenue.run": ({"countries", "orders"}, {"revenue"}, REVENUE),
        "dbt.revenue.test": ({"revenue"}, set(), set()),
    }
    assert not team.catalog.exists(team.urn("paid_orders"))
    with MetahubClient(**team.catalog.rest) as client:
        check = AssertionCheck(urn=team.urn("revenue"), index_lag=timedelta(0))
        pages.shows(team.catalog, lambda: check.obstacles(client), [])


@pytest.fixture(scope="module")
def failed(team, example):
    bad = team.airflow.home / "refunded.csv"
    bad.write_text("id,country_code,amount,status\n1,PT,-80,paid\n")
    return team.run("metahub_revenue", orders=f"file://{bad}")


def test_a_failed_dbt_test_blocks_the_breaker_by_name(team, failed):
    states = failed.run.states()

    assert (states["build"], states["breaker"], states["export"]) == ("failed", "failed", "upstream_failed")
    assert "did not pass: 'revenue_is_never_negative' urn:li:assertion:" in failed.run.log("breaker")
    assert flow(team, failed, "build")[2] == ORDERS | REVENUE


def test_the_official_connector_adds_no_duplicates_and_either_sibling_blocks(team, failed, tmp_path):
    catalog, target = team.catalog, team.airflow.dags_folder / "revenue_dbt/target"
    ours = {urn for table in ("countries", "orders", "revenue") for urn in pages.assertions(catalog, team.urn(table))}
    events = {urn: len(catalog.timeseries(urn, "assertionRunEvent")) for urn in ours}
    files = {"manifest_path": str(target / "manifest.json"), "run_results_paths": [str(target / "run_results.json")]}
    source = {"type": "dbt", "config": files | {"target_platform": "postgres"}}
    recipe = {
        "pipeline_name": catalog.name("dbt"),
        "source": source,
        "sink": {"type": "datahub-rest", "config": catalog.rest},
    }
    (tmp_path / "dbt.yml").write_text(json.dumps(recipe))

    run_official("ingest", "-c", tmp_path / "dbt.yml")

    def theirs():
        return {
            urn for one in ("countries", "orders", "revenue") for urn in pages.assertions(catalog, team.urn(one, "dbt"))
        }

    pages.shows(catalog, lambda: (len(theirs()), theirs() <= ours), (5, True))
    catalog.wait_for(lambda: all(catalog.aspect(team.urn("revenue", one), "siblings") for one in ("dbt", "postgres")))
    assert {urn: len(catalog.timeseries(urn, "assertionRunEvent")) for urn in ours} == events
    with MetahubClient(**catalog.rest) as client:
        for platform in ("postgres", "dbt"):
            check = AssertionCheck(
                urn=[team.urn(one, platform) for one in ("orders", "revenue")], index_lag=timedelta(0)
            )
            [obstacle] = check.obstacles(client)
            assert "'revenue_is_never_negative'" in obstacle


class Store(BaseHTTPRequestHandler):
    """As much of S3 as a download needs."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", "4")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"7,x\n")


def test_dataframes_duckdb_and_a_transfer(team):
    team.database.execute("CREATE TABLE people AS SELECT 1 AS id, 'a' AS name; CREATE TABLE archive (LIKE people)")
    with HTTPServer(("127.0.0.1", 0), Store) as store:
        threading.Thread(target=store.serve_forever, daemon=True).start()
        extra = {"endpoint_url": f"http://127.0.0.1:{store.server_port}", "region_name": "us-east-1"}
        team.airflow.add_connection("store", "aws", login="made-up", password="made-up-key", extra=extra)
        dag = team.run("frames")
        store.shutdown()
    sales, rated = (f"main.{name}" for name in ("sales", "rated"))

    assert dag.state == "success", dag.run.report()
    assert {task_id: flow(team, dag, task_id) for task_id in dag.run.states()} == {
        "with_pandas": ({"people"}, {"by_pandas"}, set()),
        "with_polars": ({"people"}, {"by_polars"}, set()),
        "staged": ({"people"}, {"archive"}, set()),
        "with_duckdb": (
            {"revenue_orders.csv", sales, rated},
            {sales, rated},
            {f"{sales}.id>{rated}.id", *(f"revenue_orders.csv.{one}>{sales}.{one}" for one in ("id", "country_code"))},
        ),
        "in_memory": ({"revenue_orders.csv"}, {"ids.parquet"}, set()),
        "from_s3": ({"people.csv"}, {"archive"}, set()),
    }
    assert dag.run.xcom("with_duckdb") == 8
