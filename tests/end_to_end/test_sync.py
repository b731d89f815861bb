"""`metahub sync` and `metahub diff` beside a real scheduler of each Airflow line. The tests follow on one another."""

import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_provider_metahub.lineage.settings import Settings
from tests.end_to_end.site import SQL_DAGS, Site
from tests.plugin.recorded import NAMES, Recorded
from tests.support import pages
from tests.support.airflow import LINES
from tests.support.catalog import open_catalog
from tests.support.needs import shared

pytestmark = pytest.mark.newest_sandbox

NOISY = """
import subprocess
from datetime import datetime
from airflow.providers.common.compat.sdk import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow_provider_metahub.operators import SyncOperator

print("noise")
subprocess.run(["echo", "noise"])
with DAG("upkeep", schedule=None):
    SyncOperator(task_id="sync", prune=True)
with DAG("monthly", schedule="@monthly", start_date=datetime(2020, 1, 1), is_paused_upon_creation=True):
    SQLExecuteQueryOperator(
        task_id="report",
        conn_id="shop_pg",
        sql="CREATE TABLE report AS SELECT amount FROM mart.swap WHERE id > {{ macros.ds_add(ds, 1)[:1] }}",
    )
"""
DOOMED = 'from airflow.providers.common.compat.sdk import DAG\nwith DAG("doomed", schedule=None): pass'


@pytest.fixture(
    scope="module", params=[pytest.param(one, marks=pytest.mark.xdist_group(f"sync-{one}")) for one in LINES]
)
def site(request, played, postgres, tmp_path_factory):
    shared("data/dags")
    with open_catalog(played) as catalog:
        site = Site(catalog, postgres.database(catalog.prefix), tmp_path_factory.mktemp("site"))
        with site.running(request.param, {"metahub.dag_filter_str": json.dumps({"allow": [catalog.prefix]})}):
            site.airflow.add_dags(noisy=site.renamed(NOISY), doomed=site.renamed(DOOMED))
            yield site


def metahub(site, *arguments, status=0, stderr=subprocess.PIPE, **env):
    command, env = [site.airflow.python.with_name("metahub"), *arguments], site.airflow.env | env
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True, timeout=600)
    assert done.returncode == status, f"{done.stdout}{done.stderr}"
    return done.stdout


def edges_of(site):
    flows = {name: NAMES.flow_urn(site.named(name)) for name in SQL_DAGS}
    tasks = {
        name: site.catalog.aspect(flow, "dataFlowInfo")["customProperties"]["task_ids"] for name, flow in flows.items()
    }
    jobs = [
        NAMES.job_urn(site.named(name), task) for name in flows for task in tasks[name].split() if task != "publish"
    ]
    return {job: pages.inputs_and_outputs(site.catalog, job) for job in jobs}


@pytest.fixture(scope="module")
def predicted(site):
    metahub(site, "sync")
    return edges_of(site)


@pytest.fixture(scope="module")
def ran(site, predicted):
    runs = [site.airflow.trigger(site.named(name)) for name in SQL_DAGS]
    return [Recorded(run, site.catalog) for run in runs]


def test_a_second_sync_writes_nothing_and_shows_its_progress(site, predicted):
    screen, terminal = pty.openpty()
    with (
        subprocess.Popen(["cat"], stdin=screen, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher,
        ThreadPoolExecutor() as pool,
    ):
        shown = pool.submit(watcher.stdout.read)
        try:
            output = metahub(site, "sync", stderr=terminal, TERM="xterm")
        finally:
            os.close(terminal)
    os.close(screen)

    assert ": 0 changes written to metahub_default" in output and "noise" not in output
    assert b"%" in shown.result() and b"writing" in shown.result()


def test_runs_have_the_edges_that_the_sync_gave_and_leave_it_nothing_to_write(site, predicted, ran):
    assert sum(bool(edges["columns"]) for edges in predicted.values()) == 19
    assert edges_of(site) == predicted
    assert ": 0 changes written" in metahub(site, "sync", "--history", "1")


def test_past_runs_get_the_urns_and_the_results_of_live_ones(site, ran):
    elsewhere, catalog = Settings(cluster="history"), site.catalog
    assert "4 past runs" in metahub(site, "sync", "--history", "1", AIRFLOW__METAHUB__CLUSTER="history")

    for run in (one.run for one in ran):
        for task in [{"task_id": None, "map_index": -1}, *run._rows("task_instance")]:
            urns = [
                names.run_urn(run.dag_id, run.run_id, task["task_id"], task["map_index"])
                for names in (NAMES, elsewhere)
            ]
            live, past = (catalog.aspect(catalog.own(urn), "dataProcessInstanceProperties") for urn in urns)
            assert past["customProperties"].items() <= live["customProperties"].items()
            assert (past["name"], past["externalUrl"]) == (live["name"], live["externalUrl"])
    pages.shows(
        catalog,
        lambda: [one["result"] for one in pages.runs(catalog, elsewhere.job_urn(site.named("rerun"), "load"))],
        ["SUCCESS"],
    )


def test_a_diff_names_the_paused_dag_that_a_dropped_column_breaks(site, ran, tmp_path):
    assert metahub(site, "diff", "--fail-on-break") == "No change.\n"

    for file in site.airflow.dags_folder.glob("*.py"):
        (tmp_path / file.name).write_text(
            file.read_text().replace("swap_new AS SELECT id, amount", "swap_new AS SELECT id")
        )
    found = json.loads(metahub(site, "diff", tmp_path, "--fail-on-break", "--format", "json", status=1))

    [column] = found["removed"]
    assert column["name"] == f"postgres:{site.database.name}.mart.swap.amount"
    assert column["dependents"][0]["name"] == f"{site.named('monthly')}.report"


def test_the_operator_prunes_and_a_failed_import_stops_it(site, predicted):
    doomed, folder = NAMES.flow_urn(site.named("doomed")), site.airflow.dags_folder
    (folder / "doomed.py").write_text("import airflow.dag_of_nothing")
    failed = site.airflow.trigger(site.named("upkeep"))
    assert failed.wait() == "failed"
    assert "doomed.py fails to import (ModuleNotFoundError, line 1); nothing was pruned" in failed.log("sync")
    assert not site.catalog.aspect(doomed, "status")["removed"]

    (folder / "doomed.py").unlink()
    run = Recorded(site.airflow.trigger(site.named("upkeep")).succeed(), site.catalog)

    assert run.run.xcom("sync")["pruned"] == 1 and site.catalog.aspect(doomed, "status")["removed"]
    assert "Open the catalog: http" in run.run.log("sync")
    assert not run.inputs("sync") | run.outputs("sync")
