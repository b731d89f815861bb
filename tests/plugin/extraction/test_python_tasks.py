"""SQL that Python code runs through hooks, engines and cursors."""

import gc
import io
import sqlite3
import weakref
from contextlib import closing, suppress

import pytest
import sqlalchemy
from sqlalchemy import text

from tests.plugin.extraction.conftest import TABLES
from tests.plugin.extraction.running import Ran, connect

COPY = "INSERT INTO audit (order_id, total) SELECT id, amount FROM orders"
COPIED = {"orders.id>audit.order_id", "orders.amount>audit.total"}


def hook(conn_id):
    from airflow.providers.common.compat.sdk import BaseHook

    return BaseHook.get_connection(conn_id).get_hook()


def hook_with(connect_to):
    """One that is defined only while the task runs, for a driver that has no provider here."""
    from airflow.providers.common.sql.hooks.sql import DbApiHook

    return type("OwnHook", (DbApiHook,), {"conn_name_attr": "own_conn_id", "get_conn": lambda _: connect_to()})


def test_a_write_after_thousands_of_statements_is_seen(world, lite):
    def work():
        reads = [f"SELECT amount FROM orders WHERE id = {number}" for number in range(3000)]
        hook("lite").run([*reads, *(f"SELECT id AS c{number} FROM orders" for number in range(230)), COPY])

    ran = Ran(world, work)

    assert (ran.flow, ran.columns, ran.changes) == ("orders > audit", COPIED, {"audit": ("INSERT", 2)})
    assert not ran.report.observed.is_cut_off


def test_the_rows_of_repeated_statements_add_up_and_reach_the_operation(world, lite):
    Ran(world, lambda: hook("lite").run([f"INSERT INTO other VALUES ({number})" for number in range(300)]))

    [dataset] = world.sent.plan().lineage.outputs
    assert world.sandbox.timeseries(dataset, "operation")[0]["numAffectedRows"] == 300


def test_an_engine_counts_only_what_succeeded_and_stayed(world, lite):
    def work():
        engine = sqlalchemy.create_engine(f"sqlite:///{lite}", future=True)
        sqlalchemy.inspect(engine).get_columns("other")
        with engine.begin() as connection:
            connection.execute(text(COPY))
        with suppress(sqlalchemy.exc.DBAPIError), engine.begin() as connection:
            connection.execute(text("INSERT INTO other VALUES (1)"))
            connection.execute(text("INSERT INTO absent VALUES (1)"))
        with engine.connect() as never_committed:
            never_committed.execute(text("DELETE FROM orders"))
        with sqlalchemy.create_engine("sqlite://", future=True).begin() as in_memory:
            in_memory.execute(text("CREATE TABLE scratch (id int)"))

    ran = Ran(world, work)

    assert (ran.flow, ran.columns, ran.changes) == ("orders > audit", COPIED, {"audit": ("INSERT", 2)})


@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_an_engine_that_commits_each_statement_and_a_bulk_insert(world, shop, driver):
    if driver == "psycopg" and sqlalchemy.__version__.startswith("1."):
        pytest.skip("SQLAlchemy 1.4 has no such driver")

    def work():
        engine = sqlalchemy.create_engine(
            shop.url.replace("psycopg2", driver), isolation_level="AUTOCOMMIT", future=True
        )
        other = sqlalchemy.Table("other", sqlalchemy.MetaData(), autoload_with=engine)
        with engine.connect() as connection:
            connection.execute(text("INSERT INTO audit SELECT * FROM orders WHERE id > :id"), {"id": 0})
            connection.execute(other.insert(), [{"id": number} for number in range(2500)])

    ran = Ran(world, work)

    assert (ran.flow, ran.columns) == ("public.orders > public.audit public.other", COPIED)
    assert ran.changes["public.other"] in (("INSERT", 2500), ("INSERT", None))


def test_airflows_own_database_is_no_input(world):
    from airflow import settings

    def work():
        with settings.engine.begin() as connection:
            connection.execute(text("CREATE TABLE IF NOT EXISTS airflows_own (id int)"))

    assert Ran(world, work).line.startswith("Lineage: none found. Give the task inlets and outlets")


@pytest.mark.parametrize("module", ["psycopg2", "psycopg"])
def test_a_statement_that_psycopg_composes(world, shop, module):
    driver, sql = pytest.importorskip(module), pytest.importorskip(f"{module}.sql")
    names = {"to": sql.Identifier("public", "audit"), "least": sql.Literal("15"), "most": sql.Placeholder()}
    query = sql.SQL("INSERT INTO {to} SELECT id, amount FROM orders WHERE amount BETWEEN {least} AND {most}")

    def work():
        own = hook_with(lambda: driver.connect(shop.url.replace("+psycopg2", "")))("shop")
        own.run([query.format(**names)], parameters=(99,))

    ran = Ran(world, work)

    assert (ran.flow, ran.columns) == ("public.orders > public.audit", COPIED)


def test_cursors_are_left_alone_by_default_and_the_log_says_so(world, lite):
    def work():
        with closing(hook("lite").get_conn()) as connection:
            connection.execute(COPY)
            return type(connection)

    ran = Ran(world, work)

    assert (ran.flow, ran.result) == (">", sqlite3.Connection)
    assert "unless [metahub] capture_cursors is set" in ran.line


def test_the_cursors_of_sqlite(make_world, lite):
    def work():
        with closing(hook("lite").get_conn()) as connection, connection:
            assert isinstance(connection, sqlite3.Connection)
            connection.row_factory = sqlite3.Row
            connection.cursor().execute(COPY)
            with suppress(sqlite3.Error):
                connection.execute("DELETE FROM absent")
            connection.executemany("INSERT INTO other VALUES (?)", [(1,), (2,), (3,)])
            totals = [row["amount"] for row in connection.execute("SELECT amount FROM orders")]
        hook("lite").run("UPDATE other SET id = 0")
        return totals

    ran = Ran(make_world(capture_cursors=True), work)

    assert (ran.result, ran.flow, ran.columns) == ([10, 20], "orders > audit other", COPIED)
    assert ran.changes == {"audit": ("INSERT", 2), "other": ("INSERT", 6)}


def test_the_cursors_of_psycopg2(make_world, shop):
    import psycopg2
    from psycopg2 import extras, sql

    def work():
        with closing(hook_with(lambda: psycopg2.connect(shop.url.replace("+psycopg2", "")))("shop").get_conn()) as own:
            psycopg2.extensions.register_type(psycopg2.extensions.UNICODE, own)
            own.cursor().execute(query=COPY)
            extras.execute_values(own.cursor(), sql.SQL("INSERT INTO other VALUES %s"), [(one,) for one in range(250)])
            own.cursor().copy_from(io.StringIO("7\n"), "other")
            own.commit()
            with own.cursor(cursor_factory=extras.RealDictCursor) as cursor:
                cursor.execute("SELECT count(*) FROM other")
                return cursor.fetchone()

    ran = Ran(make_world(capture_cursors=True), work)

    assert (ran.result, ran.flow) == ({"count": 251}, "public.orders public.other > public.audit public.other")
    assert (ran.columns, ran.changes["public.other"]) == (COPIED, ("INSERT", 251))


def test_the_cursors_of_psycopg(make_world, shop):
    psycopg = pytest.importorskip("psycopg")

    def work():
        with hook_with(lambda: psycopg.connect(shop.url.replace("+psycopg2", "")))("shop").get_conn() as own:
            own.execute(COPY)
            with own.cursor().copy("COPY other FROM STDIN") as copy:
                copy.write_row([1])
        return weakref.ref(own)

    gc.disable()
    try:
        ran = Ran(make_world(capture_cursors=True), work)
    finally:
        gc.enable()

    assert (ran.result(), ran.columns) == (None, COPIED)
    assert ran.changes == {"public.audit": ("INSERT", 2), "public.other": ("INSERT", 1)}


def test_the_cursors_of_pymysql_and_the_columns_that_mariadb_tells(make_world, mariadb, monkeypatch):
    database = mariadb.database()
    database.execute(TABLES)
    connect(monkeypatch, "maria", database)

    def work():
        with hook_with(database._connect)("maria").get_conn() as own, own.cursor() as cursor:
            cursor.execute("INSERT INTO audit SELECT * FROM orders")
            cursor.executemany("INSERT INTO other VALUES (%s)", [(1,), (2,), (3,)])

    ran = Ran(make_world(capture_cursors=True), work)

    assert (ran.columns, ran.changes) == (COPIED, {"audit": ("INSERT", 2), "other": ("INSERT", 3)})
