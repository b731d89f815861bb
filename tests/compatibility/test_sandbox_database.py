"""The sandbox's database, and the lineage that the release wrote into it."""

import pytest

from airflow_provider_metahub.model import OwnersPatch, TagsPatch
from airflow_provider_metahub.testing import RecordedDag
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.compatibility.contents import read_json
from tests.compatibility.scenarios import shop
from tests.compatibility.upgrade import python_for
from tests.support.airflow import SETTINGS
from tests.support.airflow_server import AirflowServer
from tests.support.records import described, descriptions


def test_it_holds_all_that_was_written(stored_sandbox):
    assert stored_sandbox.dump() == read_json("lineage.json") | read_json("other_aspects.json")


def test_its_history_goes_on(stored_sandbox):
    with MetahubRestEmitter(stored_sandbox.url) as emitter:
        emitter.emit(described("third"))

    assert descriptions(stored_sandbox) == ["first", "second", "third"]


@pytest.mark.service
def test_a_later_run_replaces_the_lineage_of_the_release_and_keeps_what_people_added(stored_sandbox, tmp_path):
    sandbox, tasks = stored_sandbox, {shop.job(name) for name in ("extract", "marker", "summarise")}
    with MetahubRestEmitter(sandbox.url) as emitter:
        emitter.emit_all([TagsPatch(shop.FLOW).add("reviewed"), OwnersPatch(shop.FLOW).add("carol")])

    with AirflowServer(python_for("airflow"), SETTINGS, home=tmp_path / "airflow") as airflow:
        airflow.add_connection("metahub_default", "metahub_rest", host=sandbox.url)
        shop.install(airflow, shop.SECOND_EDITION)
        airflow.trigger(shop.DAG_ID).succeed()
        ended_twice = dict.fromkeys((shop.FLOW, shop.job("extract"), shop.job("summarise")), ["STARTED", "SUCCESS"] * 2)
        airflow.wait_until(
            lambda: ended_twice.items() <= shop.results(sandbox).items() and not shop.waiting_reports(airflow),
            lambda: f"the ends of the runs: {shop.results(sandbox)}",
            timeout=120,
        )
        # The scheduler may tell of a task's end before the task's own report arrives.
        dag = RecordedDag(sandbox, shop.DAG_ID)
        airflow.wait_until(lambda: "sqlite:shop.refunds" in dag.inputs("summarise"), "the new edges", timeout=120)

    assert (dag.inputs("extract"), dag.outputs("extract")) == ({"kafka:refunds"}, {"s3:lake/orders"})
    assert (dag.inputs("summarise"), dag.upstream_tasks("summarise")) == ({"sqlite:shop.refunds"}, {"extract"})
    assert dag.columns("summarise") == {("shop.refunds.amount", "shop.totals.total")}
    edges = sandbox.aspect(shop.job("summarise"), "dataJobInputOutput")
    assert {len(edges[kind]) for kind in ("inputDatasetEdges", "outputDatasetEdges", "fineGrainedLineages")} == {1}
    assert {urn for urn in sandbox.urns("dataJob") if "(airflow," in urn} == tasks
    assert {urn for urn in tasks if (sandbox.aspect(urn, "status") or {}).get("removed")} == {shop.job("marker")}
    tags, owners = sandbox.aspect(shop.FLOW, "globalTags")["tags"], sandbox.aspect(shop.FLOW, "ownership")["owners"]
    assert sorted(each["tag"] for each in tags) == ["urn:li:tag:hourly", "urn:li:tag:reviewed"]
    assert sorted(each["owner"] for each in owners) == ["urn:li:corpuser:bob", "urn:li:corpuser:carol"]
