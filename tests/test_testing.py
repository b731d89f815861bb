"""The pytest fixture, used as the manual shows it."""

import pytest

from airflow_provider_metahub.testing import metahub  # noqa: F401 - a fixture
from tests.lineage.world import LOAD, World, task_end
from tests.support.manual import example
from tests.support.needs import ROOT

pytestmark = pytest.mark.service


def test_the_manuals_example(metahub, monkeypatch, tmp_path, tmp_path_factory):  # noqa: F811
    # No scheduler runs here, as none does on a worker, so it falls to the tasks to deliver an old entry.
    world = World(metahub.sandbox, tmp_path_factory.getbasetemp() / "metahub-airflow/metahub/outbox")
    world.spool(task_end(LOAD, writes=["s3://lake/stranded"]), conn_id="metahub_sandbox")
    monkeypatch.setenv("AIRFLOW__METAHUB__OUTBOX_DRAIN_SECONDS", "1000")
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example("lineage.md", "Testing your DAG's lineage", "python"), names)

    names["test_sales"](metahub, monkeypatch, tmp_path)

    assert world.dag.outputs("load") == {"s3:lake/stranded"}
