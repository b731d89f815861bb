"""Edges between DAGs, from a real scheduler and on any catalog."""

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Dag, Task
from airflow_provider_metahub.model import Urn
from tests.lineage.world import LOAD, dag_end
from tests.plugin.conftest import DAGS
from tests.plugin.recorded import NAMES, Recorded, updates
from tests.support import pages


@pytest.fixture(scope="module")
def linked(each_airflow):
    each_airflow.add_dags(DAGS / "lineage_links.py")
    return Recorded(each_airflow.trigger("lineage_links").succeed())


def upstream(dag, dag_id, task_id):
    aspect = dag.sandbox.aspect(NAMES.job_urn(dag_id, task_id), "dataJobInputOutput") or {}
    parts = (Urn.parse(edge["destinationUrn"]).parts for edge in aspect.get("inputDatajobEdges", ()))
    return {f"{Urn.parse(flow).parts[1]}/{task}" for flow, task in parts}


def test_a_sensor_follows_the_task_or_the_last_tasks_of_what_it_waits_for(linked):
    assert [upstream(linked, "lineage_links", one) for one in ("for_task", "for_group", "for_dag")] == [
        {"lineage_first/group.begin"},
        {"lineage_first/group.middle"},
        {"lineage_second/end"},
    ]
    assert "Lineage: read task lineage_first.group.begin" in linked.run.log("for_task")


def test_a_triggered_dag_follows_its_trigger_while_that_starts_it(linked):
    airflow = linked.run.airflow
    Recorded(airflow.runs("lineage_first")[0])
    assert upstream(linked, "lineage_first", "group.begin") == {"lineage_links/start"}
    assert "Lineage: triggered DAG lineage_first" in linked.run.log("start")

    Recorded(airflow.trigger("lineage_links", {"target": "lineage_second"}).succeed())

    found = [upstream(linked, one, "group.begin") for one in ("lineage_first", "lineage_second")]
    assert found == [set(), {"lineage_links/start"}]


def test_a_row_count_in_an_outlets_extra_reaches_the_operation(linked):
    assert updates(linked.sandbox, "s3:links/counted")[0]["numAffectedRows"] == 42


def test_a_triggers_edge_leaves_the_other_tasks_lineage_as_it_is(own):
    def trigger(run, *targets):
        own.send(replace(dag_end([Task(task_id="start", triggered=targets)], run), dag=Dag(dag_id="before")))

    start = own.settings.job_urn("before", "start")
    trigger(1, ("daily", "load"))
    own.run(1, tasks=(LOAD,))
    assert (own.shown()["tasks"], own.shown()["columns"]) == ([start], own.true_columns)
    pages.shows(own.catalog, lambda: pages.lineage(own.catalog, start, "DOWNSTREAM"), [own.load])

    trigger(2)
    assert (own.shown()["tasks"], own.shown()["columns"]) == ([], own.true_columns)
