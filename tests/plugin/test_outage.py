"""What lineage costs a real Airflow, with the catalog up and down."""

import re

from tests.plugin.recorded import NAMES, Recorded, forget, timeless

OUTAGE = """
    import os
    from airflow.providers.common.compat.sdk import DAG, Asset, task
    from airflow.providers.sqlite.hooks.sqlite import SqliteHook

    with DAG("lineage_outage", schedule=None, tags=["outage"]):

        @task(retries=1, outlets=[Asset("s3://outage/out")])
        def append(run_id):
            with open(os.path.join(os.environ["AIRFLOW_HOME"], f"lines-{run_id}"), "a") as lines:
                print("done", file=lines)
            SqliteHook("lineage_shop").run("CREATE TABLE IF NOT EXISTS outage AS SELECT id FROM orders")

        append()
"""
NO_WORK = """
    from airflow.providers.common.compat.sdk import DAG

    try:
        from airflow.providers.standard.operators.empty import EmptyOperator
    except ImportError:
        from airflow.operators.empty import EmptyOperator

    with DAG("lineage_killed", schedule=None):
        EmptyOperator(task_id="nothing")
"""
SIZES = """
    from airflow.providers.common.compat.sdk import DAG, Asset, task
    from airflow.providers.standard.operators.empty import EmptyOperator

    for size in (5, 500):
        with DAG(f"lineage_size_{size}", schedule=None, tags=["size"]):
            task(task_id="work", inlets=[Asset("s3://size/in")], outlets=[Asset("s3://size/out")])(lambda: None)()
            for number in range(size - 1):
                EmptyOperator(task_id=f"empty_{number}")
"""


def test_tasks_stay_green_in_an_outage_and_the_catalog_catches_up(shop_airflow):
    airflow, sandbox = shop_airflow, shop_airflow.sandbox
    airflow.add_dags(lineage_outage=OUTAGE)
    # The healthy run goes first: the scheduler and the API server may both replay an entry, one of them late.
    healthy = timeless(sandbox, Recorded(airflow.trigger("lineage_outage")).run)
    forget(sandbox, "outage")
    sandbox.stop()
    try:
        run = airflow.trigger("lineage_outage").succeed()
        outbox = airflow.home / "metahub/outbox"
        airflow.wait_until(lambda: sum(run.run_id in path.read_text() for path in outbox.glob("*.jsonl")) == 4)
        airflow.wait_until(lambda: "it waits in the outbox" in run.log("append").partition("The end of task")[2])
    finally:
        sandbox.start()
    assert (run.tries("append"), (airflow.home / f"lines-{run.run_id}").read_text()) == (1, "done\n")
    assert (
        len([line for line in run.log("append").splitlines() if "not sent" in line and "warning" in line.lower()]) == 1
    )

    Recorded(run)
    assert len(healthy) == 7
    assert timeless(sandbox, run) == healthy


def test_a_task_makes_three_requests_in_a_dag_of_any_size(airflow):
    airflow.add_dags(lineage_sizes=SIZES)
    for size in (5, 500):
        dag = Recorded(airflow.trigger(f"lineage_size_{size}").succeed())
        own_run, dag_run = (NAMES.run_urn(dag.run.dag_id, dag.run.run_id, task_id) for task_id in ("work", None))
        # The scheduler's requests name the runs of other tasks too.
        named = [
            set(re.findall(r"urn:li:dataProcessInstance:\w+", request.body.decode()))
            for request in airflow.sandbox.requests
        ]
        made = [runs for runs in named if runs - {dag_run} == {own_run}]

        assert len(made) == 3
        assert len([urn for urn in airflow.sandbox.urns("dataJob") if f"lineage_size_{size}," in urn]) == size


def test_a_scheduler_that_is_killed_while_the_catalog_hangs_loses_no_run(each_airflow):
    airflow, sandbox = each_airflow, each_airflow.sandbox
    airflow.add_dags(lineage_killed=NO_WORK)
    with sandbox.faults.hang():
        runs = [airflow.trigger("lineage_killed") for _ in range(18)]
        assert {run.wait() for run in runs} == {"success"}
        airflow.kill("scheduler")
    airflow.start("scheduler")

    assert [Recorded(run).events() for run in runs] == [["1 STARTED", "1 SUCCESS"]] * 18
