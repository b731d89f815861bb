"""A real Airflow is stopped with a release's work half done, and started again with today's code."""

import shutil
import time
from pathlib import Path

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.compatibility.scenarios import shop
from tests.compatibility.scenarios.events import APPROVED, LATER, tag
from tests.compatibility.scenarios.waits import satisfy
from tests.compatibility.upgrade import extract, python_for
from tests.support.airflow import LINES, SETTINGS
from tests.support.airflow_server import AirflowServer
from tests.support.needs import ROOT
from tests.support.records import ORDERS

SENSORS = f"""
    from airflow.providers.common.compat.sdk import DAG

    from airflow_provider_metahub.sensors import MetahubEventSensor, OperationSensor

    with DAG("waiting", schedule=None, default_args={{"conn_id": "catalog", "poke_interval": 1}}):
        MetahubEventSensor(task_id="approved", event={APPROVED}, deferrable=True)
        OperationSensor(task_id="fresh", urn="{ORDERS}", deferrable=True)
"""
# Every component loads Airflow's plugins, so this one can tell where each of them found the package.
WITNESS = """
import os
import sys

import airflow_provider_metahub

with open(os.path.join(os.environ["AIRFLOW_HOME"], "loaded.txt"), "a") as file:
    print(sys.argv[1:2], airflow_provider_metahub.__path__[0], sep="\\t", file=file)
"""


def assert_running_from(airflow, folder):
    loaded = airflow.home / "loaded.txt"
    airflow.wait_until(lambda: all(f"['{name}']" in loaded.read_text() for name in ("scheduler", "triggerer")))
    places = {Path(line.partition("\t")[2]).parent.resolve() for line in loaded.read_text().splitlines()}
    assert places == {folder.resolve()}


@pytest.mark.service
@pytest.mark.parametrize("line", LINES)
def test_deferred_tasks_resume_and_the_outbox_is_delivered(release, line, sandbox, tmp_path):
    old_code = extract(release.name, tmp_path / "release")
    airflow = AirflowServer(python_for(line), SETTINGS, env={"PYTHONPATH": str(old_code)}, home=tmp_path / "airflow")
    (airflow.home / "plugins").mkdir(parents=True)
    (airflow.home / "plugins/witness.py").write_text(WITNESS)

    with Sandbox() as lineage:
        lineage.stop()
        with airflow:
            airflow.add_connection("metahub_default", "metahub_rest", host=lineage.url)
            airflow.add_connection("catalog", "metahub_rest", host=sandbox.url)
            airflow.add_dags(waiting=SENSORS)
            shop.install(airflow, shop.FIRST_EDITION)
            waiting, run = airflow.trigger("waiting"), airflow.trigger(shop.DAG_ID)
            airflow.start("triggerer")
            run.succeed()
            for task_id in ("approved", "fresh"):
                waiting.wait_until_parked(task_id)
            sandbox.requests.clear()
            airflow.wait_until(
                lambda: {"poll", "graphql"} <= {request.path.rpartition("/")[2] for request in sandbox.requests},
                "both triggers to look at the catalog",
            )
            airflow.wait_until(lambda: len(shop.waiting_reports(airflow)) == shop.REPORTS, "a full outbox")
            assert_running_from(airflow, old_code)
            airflow.stop("triggerer", "scheduler", "api-server")

        assert (waiting.states(), lineage.urns()) == ({"approved": "deferred", "fresh": "deferred"}, [])
        shutil.rmtree(old_code)
        (airflow.home / "loaded.txt").write_text("")
        airflow.extra_env.clear()
        tag(sandbox, LATER)
        satisfy(sandbox, "operation", int(time.time() * 1000))
        lineage.start()

        with airflow:
            airflow.start("triggerer")
            waiting.succeed()
            airflow.wait_until(lambda: not shop.waiting_reports(airflow), "an empty outbox")
            assert_running_from(airflow, ROOT)

    assert waiting.xcom("approved")["event"]["entityUrn"] == LATER
    assert (waiting.tries("approved"), waiting.tries("fresh")) == (1, 1)
    shop.assert_first_edition(lineage)
