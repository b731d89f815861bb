"""An operation says what a task did to a table's rows, and so whether the table is fresh."""

import time

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Dag, Task
from airflow_provider_metahub.transport import MetahubClient
from airflow_provider_metahub.transport.checks import OperationCheck
from tests.lineage.own_world import OwnWorld
from tests.lineage.world import LOAD, task_end
from tests.plugin.recorded import updates

FILL = "INSERT INTO t SELECT * FROM a"


def types_of(operations):
    return [one.get("customOperationType", one["operationType"]) for one in operations]


@pytest.mark.parametrize(
    ("sql", "row_counts", "expected"),
    [
        (FILL, (), ["INSERT"]),
        (FILL, (3,), ["INSERT"]),
        (FILL, (0,), []),
        ("UPDATE t SET n = 1", (), ["UPDATE"]),
        ("DELETE FROM t WHERE n = 1", (), ["DELETE"]),
        ("CREATE TABLE t AS SELECT * FROM a", (), ["CREATE"]),
        ("CREATE TABLE IF NOT EXISTS t (id int)", (), []),
        ("CREATE INDEX i ON t (id)", (), []),
        ("TRUNCATE t", (), ["TRUNCATE"]),
        (f"TRUNCATE t; {FILL}", (), ["INSERT"]),
        (("TRUNCATE t", FILL), (None, 0), ["TRUNCATE"]),
        ("DROP TABLE t", (), ["DROP"]),
        ("DROP TABLE t; CREATE TABLE t AS SELECT * FROM a", (), ["CREATE"]),
    ],
)
def test_an_operation_has_its_real_type_or_there_is_none(world, sql, row_counts, expected):
    world.send(task_end(LOAD, sql=sql, row_counts=row_counts))

    assert types_of(updates(world.sandbox, "postgres:shop.public.t")) == expected


def test_a_declared_outlet_that_a_hook_emptied_may_have_been_filled_unseen(world):
    world.send(task_end(Task(task_id="load", outlets=("postgres://db.internal:5432/shop/public/t",)), sql="TRUNCATE t"))

    assert types_of(updates(world.sandbox, "postgres:shop.public.t")) == ["UPDATE"]


@pytest.mark.parametrize(
    ("sql", "obstacle"),
    [("TRUNCATE copy", "was emptied at"), ("DROP TABLE copy", "was dropped at"), ("UPDATE copy SET id = 1", None)],
)
def test_the_breaker_blocks_on_a_table_that_was_filled_and_then_lost_its_rows(catalog, tmp_path, sql, obstacle):
    own, now_ms = OwnWorld(catalog, tmp_path), int(time.time() * 1000)
    for run, text in enumerate(["INSERT INTO copy SELECT * FROM orders", sql]):
        own.send(replace(task_end(LOAD, run, sql=text), dag=Dag(dag_id="daily"), time_ms=now_ms + run))
    catalog.wait_for(lambda: len(catalog.timeseries(own.copy, "operation")) == 2)

    with MetahubClient(**catalog.rest) as client:
        found = [OperationCheck(urn=own.copy, operation_type=kind).obstacles(client) for kind in (None, "INSERT")]

    assert [[obstacle in reason for reason in reasons] for reasons in found] == [[True] if obstacle else []] * 2
