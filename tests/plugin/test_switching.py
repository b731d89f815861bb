"""One Airflow home, run first with the real official plugin and then with this provider."""

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.airflow_server import AirflowServer
from tests.support.needs import python_of
from tests.support.official import confined_environment

pytestmark = pytest.mark.service

CONFIGURATION = """
[datahub]
cluster = dev
platform_instance = eu
dag_filter_str = {"deny": ["private.*"]}
capture_tags_info = False
disable_openlineage_plugin = True
render_templates = False
"""

DAGS = """
from airflow.sdk import DAG, Asset, TaskGroup, task

with DAG("sales.daily-1", schedule=None, tags=["hidden"]):
    @task(outlets=[Asset("s3://lake/raw/orders")])
    def extract():
        return [1, 2]

    @task
    def load(part): ...

    load.override(task_id="load-parts").expand(part=extract())
    with TaskGroup("checks"):
        load(1)

with DAG("private_dag", schedule=None):
    load(1)
"""


def recorded(airflow, sandbox, **connection):
    """The DAGs, tasks, datasets and tags in the catalog after a run of each DAG."""
    if connection:
        airflow.add_connection("datahub_rest_default", "datahub-rest", **connection)
    airflow.add_dags(switching=DAGS)
    for run in [airflow.trigger("private_dag"), airflow.trigger("sales.daily-1")]:
        run.succeed()
    sandbox.wait_for(lambda: len(sandbox.urns("dataJob")) >= 3 and sandbox.urns("dataset"), 300)
    return [sandbox.urns(kind) for kind in ("dataFlow", "dataJob", "dataset", "tag")]


def test_swapping_the_package_and_one_option_keeps_the_urns(tmp_path):
    home, guard = tmp_path / "home", tmp_path / "guard"
    home.mkdir()
    (home / "airflow.cfg").write_text(CONFIGURATION)
    confined = confined_environment(guard)

    with Sandbox(token="official-token") as first:
        connection = {"host": first.url, "password": "official-token", "extra": {"timeout_sec": 60, "pool_maxsize": 5}}
        with AirflowServer(python_of("official-plugin"), env=confined, home=home) as official:
            theirs = recorded(official, first, **connection)
        port = first.port

    settings = {"core.fernet_key": official.settings["core.fernet_key"], "metahub.enabled": True}
    with (
        Sandbox(token="official-token", port=port) as second,
        AirflowServer(python_of("dev"), settings, home=home) as swapped,
    ):
        assert recorded(swapped, second) == theirs
    assert theirs[0] == ["urn:li:dataFlow:(airflow,eu.sales.daily-1,dev)"]
