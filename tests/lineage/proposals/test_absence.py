"""A run that did not touch a table is weak evidence that the task no longer does."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.proposals.edges import MAX_REMEMBERED_EDGES
from airflow_provider_metahub.lineage.report import Dag
from tests.lineage.own_world import OwnWorld
from tests.lineage.world import LOAD, attempt, dag_end, task_end
from tests.support import pages

HOURS_A_DAY = 24


def end(run, table=None, definition="first", column="id", **fields):
    sql = table and f"INSERT INTO {table} (id) SELECT {column} FROM orders"
    return replace(task_end(LOAD, run, sql=sql, definition=definition, **fields), dag=Dag(dag_id="daily"))


def written(own):
    """The outputs, and each column edge as `column read > table written`."""
    shown = own.shown()
    columns = {f"{up[1]} > {_table(down[0])}" for up, down in shown["columns"]}
    return {_table(urn) for urn in shown["outputs"]}, columns


def _table(urn):
    return urn.rpartition(".")[2].partition(",")[0]


def test_a_day_with_no_rows_removes_nothing_and_a_new_definition_does(own):
    own.send(end(1, "copy"), end(2))
    assert written(own) == ({"copy"}, {"id > copy"})
    assert pages.sql(own.catalog, own.load) == ["INSERT INTO copy (id) SELECT id FROM orders"]

    own.send(end(3, definition="second"))
    assert written(own) == (set(), set())
    assert pages.sql(own.catalog, own.load) == []


@pytest.mark.newest_sandbox
def test_a_run_that_was_cut_off_removes_nothing_even_with_a_new_definition(own):
    own.send(end(1, "copy"), end(2, "other", "second", is_cut_off=True))
    assert written(own)[0] == {"copy", "other"}

    own.send(end(3, "other", "second"))
    assert written(own) == ({"other"}, {"id > other"})


@pytest.mark.newest_sandbox
def test_tables_and_columns_go_after_the_stated_silence(catalog, tmp_path):
    own = OwnWorld(catalog, tmp_path, edge_expiry_days=2)
    own.send(end(0, "monthly"), end(1, "copy", column="code"), end(2 * HOURS_A_DAY - 1, "copy"))
    assert written(own) == ({"monthly", "copy"}, {"id > monthly", "code > copy", "id > copy"})

    own.send(end(2 * HOURS_A_DAY, "copy"))
    assert written(own) == ({"copy"}, {"code > copy", "id > copy"})

    own.send(end(2 * HOURS_A_DAY + 1, "copy"))
    assert written(own) == ({"copy"}, {"id > copy"})


@pytest.mark.newest_sandbox
@pytest.mark.parametrize(("definition", "tables"), [("first", {"a", "b"}), ("second", {"b"})])
def test_two_runs_that_end_together_give_what_they_would_in_turn(own, definition, tables):
    own.send(end(0, "a"))
    with ThreadPoolExecutor() as pool:
        list(pool.map(own.send, [end(1, "a"), end(2, "b", definition)]))
    own.drain()

    assert written(own) == (tables, {f"id > {table}" for table in tables})


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_dag_run_may_end_ahead_of_its_indexes(world, order):
    world.send(*(end(1, table, map_index=index) for index, table in enumerate("ab")))
    results = [attempt("load", 2, "success", map_index=index) for index in (0, 1)]
    reports = [end(2, "a", "second", map_index=0), end(2, "c", "second", map_index=1), dag_end([LOAD], 2, results)]

    for number in order:
        world.spool(reports[number])
        world.drain()

    assert (
        {name[-1] for name in world.dag.outputs("load")}
        == {down[-4] for _, down in world.dag.columns("load")}
        == {"a", "c"}
    )


def test_a_task_that_names_another_dataset_on_each_run_keeps_the_newest(world):
    days = range(MAX_REMEMBERED_EDGES + 5)
    world.spool(*(task_end(LOAD, day, writes=[f"s3://lake/{day}"], definition="first") for day in days))

    world.drain()

    assert world.dag.outputs("load") == {f"s3:lake/{day}" for day in days[5:]}
