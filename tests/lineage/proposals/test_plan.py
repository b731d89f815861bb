"""What a series of runs leaves in the catalog."""

import itertools

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Dag, Task
from airflow_provider_metahub.model import JobLineagePatch, OwnersPatch, TagsPatch, make_dataset_urn
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.lineage.world import DAG, LOAD, attempt, dag_end, dag_start, report, task_end, task_start, whole_run
from tests.plugin.recorded import events, run_state, updates
from tests.support.wire import write


def by_hand(world, *patches):
    with MetahubRestEmitter(world.sandbox.url) as emitter:
        emitter.emit_all(patches)


def owners(ownership):
    return {entry["owner"].removeprefix("urn:li:") for entry in ownership["owners"]}


def tags(aspect):
    return {entry["tag"].removeprefix("urn:li:tag:") for entry in aspect["tags"]}


def copy_to(region, column="id"):
    return f"INSERT INTO orders_{region} (id) SELECT {column} FROM orders"


def test_a_failed_run_keeps_good_lineage(world):
    world.send(task_end(LOAD, 1, sql=copy_to("eu")), task_end(LOAD, 2, "failed", sql=copy_to("missing")))

    assert world.dag.outputs("load") == {"postgres:shop.public.orders_eu"}
    assert make_dataset_urn("postgres", "shop.public.orders_missing") not in world.sandbox.urns()


def test_the_newest_run_wins_even_if_an_older_one_is_cleared(world):
    cleared = task_end(LOAD, 1, second=9000, sql=copy_to("eu"), attempt=2)

    world.send(task_end(LOAD, 1, sql=copy_to("eu")), task_end(LOAD, 2, sql=copy_to("us")), cleared)

    assert world.dag.outputs("load") == {"postgres:shop.public.orders_us"}
    assert world.dag.columns("load") == {("shop.public.orders.id", "shop.public.orders_us.id")}
    assert len(updates(world.sandbox, "postgres:shop.public.orders_eu")) == 2


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_mapped_tasks_add_up_in_any_order(world, order):
    world.send(*(task_end(LOAD, second=5 + n, sql=copy_to(index), map_index=index) for n, index in enumerate(order)))

    assert world.dag.outputs("load") == {f"postgres:shop.public.orders_{index}" for index in range(3)}
    assert len(world.dag.columns("load")) == len(world.sandbox.urns("dataProcessInstance")) == 3


@pytest.mark.parametrize(
    ("definition", "expected"),
    [("first", {("id", "a"), ("code", "a"), ("id", "b"), ("id", "c")}), ("second", {("code", "a"), ("id", "c")})],
)
def test_a_mapped_task_loses_old_edges_when_its_definition_changes(world, definition, expected):
    world.send(*(task_end(LOAD, 1, sql=copy_to(one), map_index=n, definition="first") for n, one in enumerate("ab")))

    world.send(
        task_end(LOAD, 2, sql=copy_to("a", "code"), map_index=0, definition=definition),
        task_end(LOAD, 2, sql=copy_to("c"), map_index=1, definition=definition),
        dag_end([LOAD], 2, [attempt("load", 2, "success", map_index=n) for n in (0, 1)]),
    )

    assert {name[-1] for name in world.dag.outputs("load")} == {table for _, table in expected}
    assert {(up.rpartition(".")[2], down[-4]) for up, down in world.dag.columns("load")} == expected


def test_dropped_tasks_and_edges_go_and_what_others_wrote_stays(make_world):
    world, other = make_world(), make_world(platform_instance="other")
    a, b = Task(task_id="a", inlets=("s3://lake/x",)), Task(task_id="b", upstream=("a",))
    world.send(*whole_run([a, b]))
    other.send(*whole_run([a, b]))
    by_hand(world, JobLineagePatch(world.settings.job_urn("daily", "a")).add_input(make_dataset_urn("s3", "by/hand")))

    moved = Task(task_id="g.b", upstream=("a",), groups=("g",))
    world.send(*whole_run([replace(a, inlets=("s3://lake/y",)), moved], 2))

    assert world.dag.inputs("a") == {"s3:lake/y", "s3:by/hand"}
    assert [each.job("b", "status")["removed"] for each in (world, other)] == [True, False]
    assert world.dag.upstream_tasks("g.b") == {"a"}

    world.send(*whole_run([a, replace(b, upstream=())], 3))

    assert (world.job("b", "status"), world.job("g.b", "status")) == ({"removed": False}, {"removed": True})
    assert world.dag.upstream_tasks("b") == set()


def test_owners_and_tags_that_people_added_stay(make_world):
    world = make_world()
    flow = world.settings.flow_urn("daily")
    by_hand(world, OwnersPatch(flow).add("steward"), TagsPatch(flow).add("pii"))

    make_world(capture_ownership_info=False, capture_tags_info=False).send(*whole_run([LOAD]))
    assert (owners(world.flow("ownership")), tags(world.flow("globalTags"))) == ({"corpuser:steward"}, {"pii"})

    world.send(*whole_run([LOAD], 2))
    assert owners(world.flow("ownership")) == {"corpuser:steward", "corpuser:ana"}
    assert tags(world.flow("globalTags")) == {"pii", "finance"}

    make_world(capture_ownership_as_group=True).send(dag_start([LOAD], 3, replace(DAG, tags=("sales",))))
    assert owners(world.flow("ownership")) == {"corpuser:steward", "corpGroup:ana"}
    assert tags(world.flow("globalTags")) == {"pii", "sales"}


def test_a_star_is_expanded_from_the_catalogs_schemas(world):
    for table in ("orders", "copy"):
        fields = [
            {
                "fieldPath": f"{table}_{n}",
                "nativeDataType": "int",
                "type": {"type": {"com.linkedin.schema.NumberType": {}}},
            }
            for n in (1, 2)
        ]
        schema = {
            "schemaName": table,
            "platform": "urn:li:dataPlatform:postgres",
            "version": 0,
            "hash": "",
            "fields": fields,
        }
        schema["platformSchema"] = {"com.linkedin.schema.MySqlDDL": {"tableSchema": ""}}
        write(world.sandbox, make_dataset_urn("postgres", f"shop.public.{table}"), "schemaMetadata", schema)
    world.sandbox.requests.clear()

    world.send(task_start(LOAD), task_end(LOAD, sql="INSERT INTO copy SELECT * FROM orders"))

    assert world.dag.columns("load") == {
        (f"shop.public.orders.orders_{n}", f"shop.public.copy.copy_{n}") for n in (1, 2)
    }
    assert len(world.sandbox.requests) == 3


def test_a_task_writes_its_flow_where_the_scheduler_cannot(world):
    world.send(task_start(LOAD))

    assert world.job("load", "dataJobInfo")["flowUrn"] == world.settings.flow_urn("daily")
    assert world.flow("dataFlowInfo")["name"] == "daily"


def test_an_ending_that_several_report_is_recorded_once(world):
    late = attempt("load", 1, "failed", second=7)
    from_scheduler = report(1, 7, "airflow", Dag(dag_id="daily"), runs=(late,))

    world.send(task_start(LOAD), from_scheduler, task_end(LOAD, 1, "failed", error="Boom"), dag_end([LOAD], 1, [late]))

    assert events(world.sandbox, "daily", "run1", "load") == ["1 STARTED", "1 FAILURE"]
    assert run_state(world.sandbox, "daily", "run1", "load")["error"] == "Boom"


def test_a_mark_by_hand_overrules_the_task(world):
    marked = report(1, 20, "airflow", Dag(dag_id="daily"), runs=(attempt("load", 1, "failed", second=20),))

    world.send(task_start(LOAD), task_end(LOAD), marked)

    assert events(world.sandbox, "daily", "run1", "load")[-1] == "1 FAILURE"


def test_a_catalog_that_cannot_be_read_still_gets_a_whole_run(make_world):
    world = make_world(readable=False)
    empty = Task(task_id="empty", upstream=("load",))
    ends = [attempt("load", 1, "success"), replace(attempt("empty", 1, "success"), on_worker=False)]

    world.send(
        dag_start([LOAD, empty]), task_start(LOAD), task_end(LOAD, sql=copy_to("eu")), dag_end([LOAD, empty], 1, ends)
    )

    assert (world.dag.outputs("load"), world.dag.upstream_tasks("empty")) == (
        {"postgres:shop.public.orders_eu"},
        {"load"},
    )
    for task_id in (None, "load", "empty"):
        assert events(world.sandbox, "daily", "run1", task_id) == ["1 STARTED", "1 SUCCESS"]


@pytest.mark.parametrize(
    ("option", "absent"),
    [
        ("capture_executions", {"dataProcessInstanceRunEvent", "dataProcessInstanceProperties", "operation"}),
        ("enable_datajob_lineage", {"dataJobInputOutput"}),
        ("materialize_iolets", {"datasetKey"}),
    ],
)
def test_an_option_turns_its_part_off(make_world, option, absent):
    world = make_world(**{option: "false"})

    world.send(*whole_run([Task(task_id="load", inlets=("s3://lake/in",), outlets=("s3://lake/out",))]))

    written = {name for request in world.sandbox.requests for _, name in request.writes}
    assert "dataJobInfo" in written
    assert not written & absent


def test_a_task_that_the_catalog_cannot_name_costs_the_others_nothing(world):
    world.send(dag_start([Task(task_id="é" * 200), LOAD]))

    assert world.sandbox.urns("dataJob") == [world.settings.job_urn("daily", "load")]


def test_the_servers_default_aspects_fail_no_guard_of_a_new_dag(world, sandbox):
    # Tasks with differing numbers of aspects, so that some lie across the end of a batch.
    world.send(dag_start([Task(task_id=f"t{n}", owners=("ana",) if n % 7 else ()) for n in range(400)]))

    assert len(sandbox.urns("dataJob")) == 400
    assert {request.status for request in sandbox.requests} == {200}
