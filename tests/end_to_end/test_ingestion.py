"""A PostgreSQL recipe with stale removal, in every way that it can be delivered."""

import pytest

from tests.ingestion.databases.running import login
from tests.ingestion.recipes import ingest
from tests.support import pages
from tests.support.catalog import open_catalog

pytestmark = pytest.mark.newest_sandbox

SCHEMA = """
    create table orders (id int primary key, amount numeric); create table refunds (id int);
    create table a (id int); create table b (id int); create view totals as select sum(amount) as total from orders;
"""
SINKS = {
    **{mode: {"mode": mode} for mode in ("SYNC", "ASYNC", "ASYNC_BATCH")},
    "OPENAPI": {"endpoint": "OPENAPI"},
    "queued": {"emit_mode": "ASYNC"},
    "traced": {"emit_mode": "ASYNC_WAIT"},
    "kafka": None,
}


@pytest.mark.parametrize("way", SINKS)
def test_a_second_run_removes_the_table_that_has_gone(played, postgres, request, way):
    with open_catalog(played, (lambda: request.getfixturevalue("kafka")) if way == "kafka" else None) as catalog:
        database = postgres.database(catalog.prefix)
        database.execute(SCHEMA)
        source = {"database": database.name, **login(database), "stateful_ingestion": {"enabled": True}}
        sink = {"type": "datahub-rest", "config": catalog.rest | (SINKS[way] or {})}
        if way == "kafka":
            sink = {"type": "datahub-kafka", "config": catalog.kafka | {"rest_fallback": catalog.rest}}
        recipe = {"pipeline_name": catalog.name("shop"), "source": {"type": "postgres", "config": source}, "sink": sink}

        first = ingest(recipe)
        database.execute("drop table refunds")
        second = ingest(recipe)

        assert (first.returncode, second.returncode) == (0, 0), first.stdout + second.stdout
        assert (" queued, 0 failures" in second.stdout) == (way in ("queued", "kafka"))
        a, b, orders, refunds, totals = (
            f"urn:li:dataset:(urn:li:dataPlatform:postgres,{database.name}.public.{name},PROD)"
            for name in ("a", "b", "orders", "refunds", "totals")
        )
        pages.shows(catalog, lambda: catalog.aspect(refunds, "status"), {"removed": True})
        pages.shows(catalog, lambda: pages.search(catalog, database.name, "DATASET"), [a, b, orders, totals])
        pages.shows(catalog, lambda: pages.column_impact(catalog, orders, "amount"), [(totals, "total")])
        folder = catalog.aspect(orders, "browsePathsV2")["path"][0]["urn"]
        pages.shows(catalog, lambda: pages.browse(catalog, "DATASET").get(folder), 4)
        pages.shows(
            catalog,
            lambda: [[run.get("status") for run in one["runs"]] for one in pages.ingestion_history(catalog)],
            [["SUCCESS", "SUCCESS"]],
        )
