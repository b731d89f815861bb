"""A DAG with every kind of mark that lineage leaves in a catalog, and a later edition of it."""

import sqlite3
from contextlib import closing

from airflow_provider_metahub.model import make_data_flow_urn, make_data_job_urn
from airflow_provider_metahub.testing import RecordedDag

DAG_ID = "shop"
FLOW = make_data_flow_urn("airflow", DAG_ID)
# The start and the end of the run, and of each of the two tasks that reach a worker.
REPORTS = 6

_DAG = """
    from airflow.providers.common.compat.sdk import DAG, Asset, task
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    try:
        from airflow.providers.standard.operators.empty import EmptyOperator
    except ImportError:
        from airflow.operators.empty import EmptyOperator

    from airflow_provider_metahub.lineage import Dataset

    with DAG("shop", schedule=None, description="Café sales", tags=["{tag}"], default_args={{"owner": "{owner}"}}):

        @task(inlets=[Dataset("kafka", "{topic}")], outlets=[Asset("s3://lake/orders")])
        def extract():
            pass

        summarise = SQLExecuteQueryOperator(task_id="summarise", conn_id="shop", sql="{sql}")
        extract() >> summarise
        if {has_marker}:
            EmptyOperator(task_id="marker") >> summarise
"""
FIRST_EDITION = _DAG.format(
    tag="daily",
    owner="ann",
    topic="orders",
    sql="INSERT INTO totals (total) SELECT sum(amount) FROM orders",
    has_marker=True,
)
SECOND_EDITION = _DAG.format(
    tag="hourly",
    owner="bob",
    topic="refunds",
    sql="INSERT INTO totals (total) SELECT sum(amount) FROM refunds",
    has_marker=False,
)


def job(task_id):
    return make_data_job_urn("airflow", DAG_ID, task_id)


def install(airflow, edition):
    with closing(sqlite3.connect(airflow.home / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE orders (amount); CREATE TABLE refunds (amount); CREATE TABLE totals (total)"
        )
    # Reports hold this path, so it is relative: tasks run in Airflow's home.
    airflow.add_connection("shop", "sqlite", host="shop.db")
    airflow.add_dags(shop=edition)


def waiting_reports(airflow):
    """The outbox's entries about this DAG."""
    entries = (airflow.home / "metahub/outbox").glob("*.jsonl")
    return [path for path in entries if f'"dag_id":"{DAG_ID}"' in path.read_text()]


def results(sandbox):
    """The events of every run of the DAG and of its tasks, by the URN of the DAG or task, oldest first."""
    found = {}
    for urn in sandbox.urns("dataProcessInstance"):
        parent = (sandbox.aspect(urn, "dataProcessInstanceRelationships") or {}).get("parentTemplate", "")
        if FLOW in parent:
            found.setdefault(parent, []).extend(sandbox.timeseries(urn, "dataProcessInstanceRunEvent"))
    return {
        parent: [
            event.get("result", {}).get("type", event["status"])
            for event in sorted(events, key=lambda event: (event["timestampMillis"], "result" in event))
        ]
        for parent, events in found.items()
    }


def assert_first_edition(sandbox):
    dag = RecordedDag(sandbox, DAG_ID)
    assert (dag.inputs("extract"), dag.outputs("extract")) == ({"kafka:orders"}, {"s3:lake/orders"})
    assert (dag.inputs("summarise"), dag.outputs("summarise")) == ({"sqlite:shop.orders"}, {"sqlite:shop.totals"})
    assert dag.columns("summarise") == {("shop.orders.amount", "shop.totals.total")}
    assert dag.upstream_tasks("summarise") == {"extract", "marker"}
    assert sandbox.aspect(FLOW, "dataFlowInfo")["description"] == "Café sales"
    parents = (FLOW, *map(job, ("extract", "marker", "summarise")))
    assert results(sandbox) == {parent: ["STARTED", "SUCCESS"] for parent in parents}
