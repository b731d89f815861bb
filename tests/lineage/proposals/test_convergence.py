"""What a real server's habits, and a catalog's earlier writers, must not keep from becoming true."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Dag, Task
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.sending.catalogs import Catalog
from airflow_provider_metahub.transport import MetahubKafkaEmitter
from tests.lineage.own_world import COPY, OwnWorld
from tests.lineage.world import LOAD, attempt, dag_end, dag_start, task_end
from tests.support import pages
from tests.support.wire import column_lineage, described, field


def test_an_owner_arrives_and_is_replaced(own):
    for number, name in enumerate(("ana", "bo"), 1):
        own.run(number, [replace(LOAD, owners=(name,))], owners=(name,))
        assert (
            pages.owners(own.catalog, own.load)
            == pages.owners(own.catalog, own.flow_urn)
            == [f"urn:li:corpuser:{name}"]
        )


def test_a_task_that_came_later_goes_too_and_one_that_returns_is_restored(own):
    a, b = Task(task_id="a"), Task(task_id="b")
    for number, (tasks, removed) in enumerate([([a], []), ([a, b], []), ([], ["a", "b"]), ([b], ["a"])], 1):
        own.send(replace(dag_start([LOAD, *tasks], number), dag=Dag(dag_id="daily")))
        assert own.removed("load", "a", "b") == removed


def test_the_task_page_shows_inputs_outputs_columns_and_all_the_sql(own):
    own.run(1, [replace(LOAD, upstream=("first",)), Task(task_id="first")], sql=("DELETE FROM copy", COPY))

    expected = {"inputs": [own.orders], "outputs": [own.copy], "tasks": [own.urn("first")], "columns": own.true_columns}
    assert own.shown() == expected
    assert pages.sql(own.catalog, own.load) == [f"DELETE FROM copy;\n\n{COPY}"]
    # DataHub shows this as the logic of a column.
    assert [one["transformOperation"] for one in own.job("load", "dataJobInputOutput")["fineGrainedLineages"]] == [""]


def test_what_the_official_plugin_wrote_gives_way_and_what_people_added_stays(own):
    own.write_as_official()
    own.write_job("spark", {}, {})
    own.change(inputDatasetEdges=[{"destinationUrn": own.by_hand, "properties": {"source": "UI"}}])

    own.send(replace(dag_start([LOAD]), dag=Dag(dag_id="daily")), task_end(LOAD, 1, "failed", dag=Dag(dag_id="daily")))
    assert (own.shown()["inputs"], own.removed("load", "gone", "spark")) == ([own.stale], ["gone"])

    own.run(2)
    assert own.shown() == {"inputs": [own.orders], "outputs": [own.copy], "tasks": [], "columns": own.true_columns}
    edges = own.job("load", "dataJobInputOutput")["inputDatasetEdges"]
    assert {edge["destinationUrn"] for edge in edges} == {own.by_hand, own.orders}


@pytest.mark.parametrize("began_official", [False, True])
def test_what_the_first_release_wrote_converges(own, began_official):
    if began_official:
        own.write_as_official()
    ours = {"runId": "airflow-1", "lastObserved": 2}
    notes = ours | {"properties": {"airflowTaskIds": "load"}}
    own.catalog.write(own.flow_urn, "dataFlowInfo", {"name": "daily", "description": "Old"}, systemMetadata=notes)
    for task_id in ("load", "later"):
        own.write_job(task_id, {}, ours)
    older = own.catalog.dataset("older")
    own.change(
        inputDatasets=[] if began_official else [own.by_hand],
        inputDatasetEdges=[{"destinationUrn": older, "properties": {"airflowOrigin": "run", "airflowRunTime": "2"}}],
        fineGrainedLineages=[
            column_lineage(field(own.copy, "id"), field(older, "id")) | {"transformOperation": "AIRFLOW_TASK"}
        ],
    )

    own.run(1)

    inputs = [own.orders] if began_official else [own.by_hand, own.orders]
    assert own.shown() == {"inputs": inputs, "outputs": [own.copy], "tasks": [], "columns": own.true_columns}
    assert own.removed("load", "later") == ["later"]


def test_lists_and_columns_that_a_script_adds_later_stay_as_they_are(own):
    own.run(1)
    theirs = column_lineage(field(own.copy, "a"), field(own.by_hand, "a")) | {"confidenceScore": 0.5}
    theirs["downstreams"].append(field(own.copy, "b"))
    own.change(inputDatasets=[own.by_hand], fineGrainedLineages=[theirs])

    own.run(2, sql=COPY.replace("orders", "stale"))

    assert own.shown()["inputs"] == [own.by_hand, own.stale]
    assert [one for one in own.job("load", "dataJobInputOutput")["fineGrainedLineages"] if one == theirs] == [theirs]


def test_a_task_in_which_we_see_nothing_keeps_the_lists_that_a_script_wrote(own):
    own.change(inputDatasets=[own.by_hand])
    own.run(1, sql=None)
    assert own.shown()["inputs"] == [own.by_hand]


def test_indexes_that_race_to_take_over_all_arrive(own):
    own.write_as_official()
    dag, indexes = Dag(dag_id="daily"), range(4)
    ends = [task_end(LOAD, dag=dag, sql=COPY.replace("copy", f"c{n}"), map_index=n) for n in indexes]

    with ThreadPoolExecutor(len(ends)) as pool:
        list(pool.map(own.send, ends))
    own.drain()
    own.send(replace(dag_end([LOAD], 1, [attempt("load", 1, "success", map_index=n) for n in indexes]), dag=dag))

    shown = own.shown()
    assert (shown["inputs"], shown["outputs"]) == ([own.orders], [own.catalog.dataset(f"c{n}") for n in indexes])
    assert (len(shown["columns"]), own.waiting(), own.counts["failed"]) == (4, 0, 0)


@pytest.mark.newest_sandbox
def test_a_long_list_of_tasks_is_kept_and_the_dag_can_still_be_found(own):
    tasks = [Task(task_id=f"{'x' * 340}-{n}") for n in range(100)]
    for number, kept in enumerate((tasks, tasks[:-1]), 1):
        own.send(replace(dag_start(kept, number), dag=Dag(dag_id="daily", name=own.catalog.name(f"v{number}"))))

    assert own.removed(tasks[-2].task_id, tasks[-1].task_id) == [tasks[-1].task_id]
    pages.shows(own.catalog, lambda: pages.search(own.catalog, own.catalog.name("v2"), "DATA_FLOW"), [own.flow_urn])


def test_over_kafka_alone_lineage_arrives_and_costs_others_nothing(kafka_catalog, tmp_path, caplog):
    own = OwnWorld(kafka_catalog, tmp_path)
    own.find_catalog = lambda _: Catalog(
        "", lambda: CatalogWriter(MetahubKafkaEmitter(kafka_catalog.kafka), lambda: None)
    )
    own.write_as_official()

    with kafka_catalog.slow_queue():
        own.run(1, [replace(LOAD, owners=("ana",))])
        kafka_catalog.send(described("Another client's", own.by_hand), asynchronous=True)
        kafka_catalog.wait_for(lambda: kafka_catalog.exists(own.by_hand))

    pages.shows(kafka_catalog, lambda: own.shown()["columns"], own.true_columns)
    assert own.orders in own.shown()["inputs"]
    assert pages.owners(kafka_catalog, own.load) == ["urn:li:corpuser:ana"]
    assert "rest_fallback" not in caplog.text
