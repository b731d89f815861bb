"""What a task's own database is asked, and when it is not."""

import threading

import pytest

from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.lineage import script_reading
from airflow_provider_metahub.lineage.live_database import LiveDatabase
from airflow_provider_metahub.model import Urn
from airflow_provider_metahub.sql.names import Place
from tests.lineage.world import World
from tests.plugin.extraction.conftest import TABLES
from tests.plugin.extraction.running import Ran, connect
from tests.plugin.extraction.test_python_tasks import COPIED, hook_with
from tests.support import pages

STAR = "INSERT INTO audit SELECT * FROM orders"


def run_sql(world, sql, conn_id="shop", **options):
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

    return Ran(world, SQLExecuteQueryOperator, conn_id=conn_id, sql=sql, do_xcom_push=False, **options)


def ingest(database, rest):
    login = {"host_port": database.host_port, "username": database.user, "password": database.password}
    source = {"type": "postgres", "config": {"database": database.name, **login}}
    pipeline = Pipeline.create({"source": source, "sink": {"type": "datahub-rest", "config": rest}})
    pipeline.run()
    pipeline.raise_from_status()


@pytest.mark.parametrize("conn_id", ["lite", pytest.param("shop", marks=pytest.mark.service)])
def test_columns_that_the_catalog_lacks_come_from_the_database(make_world, request, conn_id):
    request.getfixturevalue(conn_id)

    assert run_sql(make_world(), STAR, conn_id).columns == COPIED
    unasked = run_sql(make_world(ask_database=False), STAR, conn_id)
    assert (unasked.columns, "cannot be" in unasked.line) == (set(), True)


def test_they_are_in_the_outbox_while_the_catalog_is_down(world, lite):
    with world.sandbox.faults.status(503):
        assert "left in the outbox for metahub_default" in run_sql(world, STAR, "lite").line
    world.drain()

    assert len(world.dag.columns("load")) == 2


def test_the_database_is_spared_what_the_catalog_has_or_the_sql_says(world, shop):
    connections = []

    def run(sql):
        def open_one():
            connections.append(shop._connect())
            return connections[-1]

        connections.clear()
        return Ran(world, lambda: hook_with(open_one)("shop").run(sql)).columns, len(connections)

    star = "INSERT INTO public.audit SELECT * FROM public.orders"
    assert run("INSERT INTO public.audit (order_id, total) SELECT id, amount FROM public.orders") == (COPIED, 1)
    assert run("SELECT * FROM public.orders") == (set(), 1)
    assert run(star) == (COPIED, 2)
    ingest(shop, {"server": world.sandbox.url})
    assert run(star) == (COPIED, 1)


def test_the_search_path_of_a_role(world, shop, monkeypatch):
    role = f"role_{shop.name}"
    shop.execute(f"""
        CREATE SCHEMA mart; CREATE SCHEMA raw; ALTER TABLE orders SET SCHEMA raw;
        CREATE TABLE public.orders (other int);
        CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{shop.password}'; ALTER ROLE {role} SET search_path = mart, raw
    """)
    connect(monkeypatch, "shop", shop, login=role)

    ran = run_sql(world, "CREATE TABLE made AS SELECT * FROM orders")

    assert (ran.flow, ran.columns) == ("raw.orders > mart.made", {"orders.id>made.id", "orders.amount>made.amount"})
    assert ran.lineage.gaps == ()


def test_a_name_stays_text_and_nothing_can_be_written(shop):
    name = "o'; DROP TABLE orders; --%s"
    shop.execute(f'CREATE TABLE "{name}" (id int)')
    connection, place = shop._connect(), Place(shop.name, None, name)
    connection.autocommit = False

    with LiveDatabase("postgres", shop.name, lambda: connection, 60) as database:
        assert database.columns([place, place._replace(table="a\\'")]) == {place: {"id": "integer"}}
        with pytest.raises(Exception, match="read-only transaction"):
            connection.cursor().execute("DELETE FROM orders")


@pytest.mark.parametrize("hangs", [True, False])
def test_a_database_that_does_not_answer_costs_only_its_answer(world, shop, monkeypatch, hangs):
    monkeypatch.setattr(script_reading, "_ASK_SECONDS", 0.2 if hangs else 60)
    opened, released = [], threading.Event()

    def open_once():
        if opened:
            released.wait(60 * hangs)
            raise OSError("password=planted")
        opened.append(shop._connect())
        return opened[0]

    ran = Ran(world, lambda: hook_with(open_once)("shop").run(STAR))
    released.set()

    assert (ran.flow, ran.report.observed.is_cut_off) == ("public.orders > public.audit", True)
    assert "the database did not tell its search path" in ran.line and "planted" not in ran.line


@pytest.mark.parametrize(
    ("insert_args", "expected"),
    [
        ({}, COPIED),
        ({"target_fields": ["total", "order_id"]}, {"orders.id>audit.total", "orders.amount>audit.order_id"}),
    ],
)
def test_a_generic_transfer_copies_columns_by_position(world, shop, lite, insert_args, expected):
    from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer

    ends = {"source_conn_id": "lite", "destination_conn_id": "shop", "destination_table": "audit"}
    ran = Ran(world, GenericTransfer, sql="SELECT * FROM orders", insert_args=insert_args, **ends)

    assert (ran.flow, ran.columns, ran.changes) == ("orders > public.audit", expected, {"public.audit": ("INSERT", 2)})


def test_a_call_reaches_the_ingested_procedure(catalog, postgres, monkeypatch, tmp_path):
    shop = postgres.database(catalog.prefix)
    shop.execute(f"""{TABLES}
        CREATE PROCEDURE fill(least_id int) LANGUAGE sql AS $$ {STAR} WHERE id >= least_id $$;
        CREATE PROCEDURE fill(a int, b int) LANGUAGE sql AS $$ INSERT INTO other VALUES (a + b) $$""")
    connect(monkeypatch, "shop", shop)
    world = World(catalog, tmp_path / "outbox", token=catalog.token, platform_instance=catalog.prefix)

    assert "a procedure that the catalog does not have" in run_sql(world, "CALL fill(1)").line
    ingest(shop, catalog.rest)
    ran = run_sql(world, "CALL fill(1)", run=2)

    [job] = pages.inputs_and_outputs(catalog, world.settings.job_urn("daily", "load"))["tasks"]
    assert catalog.aspect(job, "dataJobInfo")["name"] == "fill"
    assert [Urn.parse(urn).parts[1] for urn in ran.lineage.outputs] == [f"{shop.name}.public.audit"]
    assert (ran.columns, ran.lineage.gaps) == (COPIED, ())
