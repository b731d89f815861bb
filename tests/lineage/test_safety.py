"""What leaves a task's process, and what it may cost to get there."""

import logging
import time

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage import Dataset
from airflow_provider_metahub.lineage.budget import MAX_COLUMN_EDGES, Budget
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.report import Dag, Observed, Script, Task
from airflow_provider_metahub.lineage.sending.sender import TaskSender
from airflow_provider_metahub.model import make_dataset_urn
from tests.lineage.world import LOAD, dag_start, task_end
from tests.plugin.recorded import run_state
from tests.support.planted import PLATFORMS, SOURCE_TABLE, TARGET_TABLE, Planter, sent_to
from tests.support.wire import write

PERSON = "INSERT INTO people (name, ssn) VALUES ('Ann', '078-05-1120') -- Ann's\n"


def shown_sql(world):
    logic = world.job("load", "dataTransformLogic") or {"transforms": []}
    return [one["queryStatement"]["value"] for one in logic["transforms"]]


def files_of(world):
    return [path.read_text() for path in world.folder.glob("*")]


def planted_reports(planter, platform, run):
    dag = Dag(dag_id="daily", description=planter.doc())
    inlets = (planter.url(), str(Dataset("s3", planter.dataset_name())))
    task = Task(task_id=platform, description=planter.doc(), inlets=inlets)
    script = Script(statements=(planter.sql(platform),), platform=platform, database="shop", schema="public")
    observed = Observed(inlets=inlets, outlets=(planter.url(),), scripts=(script,))
    success = replace(task_end(task, run, dag=dag), observed=observed)
    failure = task_end(task, run + 1, "failed", dag=dag, error=f"ValueError: {planter.word()} {planter.error()}")
    return [dag_start([task], run, dag), success, replace(failure, observed=observed)]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_no_planted_value_is_in_any_request_file_or_log(world, caplog, platform):
    caplog.set_level(logging.DEBUG)
    planter = Planter(PLATFORMS.index(platform))
    world.send(*planted_reports(planter, platform, 1))
    with world.sandbox.faults.status(503):
        world.send(*planted_reports(planter, platform, 3), *planted_reports(planter, platform, 5))
    files = files_of(world)

    assert (len(files), world.drain().delivered) == (6, 6)
    assert len(planter.values) > 20
    assert planter.found_in(sent_to(world.sandbox), files, caplog.text) == []
    assert any(SOURCE_TABLE in name.lower() for name in world.dag.inputs(platform))
    assert any(TARGET_TABLE in name.lower() for name in world.dag.outputs(platform))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("redacted", ["INSERT INTO people (name, ssn) VALUES ('?', '?')"]),
        ("full", [PERSON]),
        ("none", []),
    ],
)
def test_sql_is_shown_as_the_setting_says_and_its_lineage_is_the_same(make_world, mode, expected):
    world = make_world(capture_sql=mode)
    world.spool(task_end(LOAD, sql=PERSON))
    assert ("078-05-1120" in files_of(world)[0]) is (mode == "full")

    world.drain()

    assert (shown_sql(world), world.dag.outputs("load")) == (expected, {"postgres:shop.public.people"})


@pytest.mark.parametrize("mode", ["redacted", "none"])
def test_the_next_run_replaces_sql_that_was_sent_in_full(make_world, mode):
    make_world(capture_sql="full").send(task_end(LOAD, 1, sql=PERSON, definition="same"))
    world = make_world(capture_sql=mode)

    world.send(task_end(LOAD, 2, sql=PERSON, definition="same"))

    assert "Ann" not in str(world.sandbox.dump())


def test_sql_that_cannot_be_tokenized_is_withheld(world):
    world.send(task_end(LOAD, sql=("DELETE FROM a", "INSERT INTO b VALUES ('Ann, 078-05-1120)")))

    assert "is not shown" in shown_sql(world)[0]
    assert "078-05-1120" not in sent_to(world.sandbox)


@pytest.mark.parametrize(("mode", "expected"), [("class", "KeyError"), ("message", "KeyError: Ann at /?api_key=***")])
def test_of_an_error_the_class_is_sent_unless_more_is_asked_for(make_world, mode, expected):
    world = make_world(capture_errors=mode)

    world.send(task_end(LOAD, 1, "failed", error="KeyError: Ann at /?api_key=hunter22"))

    assert run_state(world.sandbox, "daily", "run1", "load")["error"] == expected


@pytest.mark.parametrize("mode", ["redacted", "full", "none"])
def test_a_late_report_still_gets_the_columns_that_need_schemas(make_world, mode):
    world = make_world(capture_sql=mode)
    column = {"fieldPath": "id", "nativeDataType": "int", "type": {"type": {"com.linkedin.schema.NumberType": {}}}}
    schema = {
        "schemaName": "a",
        "platform": "urn:li:dataPlatform:postgres",
        "version": 0,
        "hash": "",
        "fields": [column],
    }
    schema["platformSchema"] = {"com.linkedin.schema.MySqlDDL": {"tableSchema": ""}}
    write(world.sandbox, make_dataset_urn("postgres", "shop.public.a"), "schemaMetadata", schema)
    world.spool(task_end(LOAD, sql="CREATE TABLE b AS SELECT * FROM a WHERE note = 'Ann'"))

    world.drain()

    assert world.dag.columns("load") == {("shop.public.a.id", "shop.public.b.id")}


def every_column_from_every_column(count):
    names = [f"c{number}" for number in range(count)]
    inner = f"SELECT concat({', '.join(names)}) AS total FROM a"
    return f"CREATE TABLE b AS SELECT {', '.join(f'total AS {name}' for name in names)} FROM ({inner}) AS x"


@pytest.mark.parametrize("count", [300, 1000])
def test_column_edges_are_capped_and_the_tables_stay(world, count):
    world.spool(task_end(LOAD, sql=every_column_from_every_column(count)))
    [entry] = world.open_outbox().entries()

    world.drain()

    assert (world.dag.inputs("load"), world.dag.outputs("load")) == (
        {"postgres:shop.public.a"},
        {"postgres:shop.public.b"},
    )
    assert len(world.dag.columns("load")) <= MAX_COLUMN_EDGES
    assert entry.size_bytes < 3_000_000


def test_five_megabytes_of_sql_leave_a_small_report_with_its_declared_lineage(world):
    rows = ", ".join(f"({number}, 'Ann {number}')" for number in range(250_000))
    world.spool(task_end(LOAD, sql=f"INSERT INTO b VALUES {rows}", reads=["s3://lake/in"], writes=["s3://lake/out"]))
    [text] = files_of(world)

    world.drain()

    assert (len(text) < 50_000, "Ann" in text) == (True, False)
    assert (world.dag.inputs("load"), "s3:lake/out" in world.dag.outputs("load")) == ({"s3:lake/in"}, True)


def test_sql_that_is_not_read_in_time_costs_neither_declared_lineage_nor_earlier_edges(world, monkeypatch):
    world.send(task_end(LOAD, 1, sql="DELETE FROM a"))
    monkeypatch.setattr(ScriptReader, "parse", lambda *_: time.sleep(60))
    budget = Budget(300)
    budget.parsing.shorten(0.05)

    TaskSender(world.settings, world).send(task_end(LOAD, 2, sql=PERSON, writes=["s3://lake/out"]), 60, budget)

    assert world.dag.outputs("load") == {"postgres:shop.public.a", "s3:lake/out"}
    assert "Ann" not in sent_to(world.sandbox)


def test_the_whole_budget_is_inside_airflows():
    budget = Budget(20)

    steps = [budget.extracting, budget.parsing, budget.sending, budget.keeping]

    assert sorted(steps, key=lambda step: step.remaining) == steps
    assert budget.keeping.remaining <= 15
