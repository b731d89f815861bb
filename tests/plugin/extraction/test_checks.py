"""Checks become assertions, which the circuit breaker reads."""

from datetime import timedelta

import pytest

from airflow_provider_metahub.lineage import record, record_check
from airflow_provider_metahub.transport import MetahubClient
from airflow_provider_metahub.transport.checks import AssertionCheck
from tests.plugin.extraction.running import Ran
from tests.support import pages
from tests.support.planted import sent_to

SUM = "SELECT sum(amount) FROM orders"
JOINED = {"partition_clause": "id NOT IN (SELECT id FROM other)"}


def operator(kind):
    from airflow.providers.common.sql.operators import sql

    return getattr(sql, f"SQL{kind}CheckOperator")


def cases(limit):
    """With a limit of 5 each has a check that fails, and with 50 none."""
    columns = {"amount": {"max": {"leq_to": limit}, "null_check": {"equal_to": 0}}}
    return {
        "Column": {"table": "orders", "column_mapping": columns, **JOINED},
        "Table": {"table": "orders", "checks": {"small": {"check_statement": f"amount < {limit}"}}, **JOINED},
        "": {"sql": f"SELECT sum(amount) < {limit} FROM orders"},
        "Value": {"sql": SUM, "pass_value": limit, "tolerance": 0.5},
        "Threshold": {"sql": SUM, "min_threshold": "SELECT count(*) FROM other", "max_threshold": limit},
    }


@pytest.mark.parametrize(
    ("kind", "name"),
    [("Column", "amount.max"), ("Table", "small"), ("", "load"), ("Value", "load"), ("Threshold", "load")],
)
def test_a_check_that_fails_and_then_passes_is_one_assertion(world, lite, kind, name):
    others = {("orders", "amount.null_check"): "SUCCESS"} if kind == "Column" else {}

    failed = Ran(world, operator(kind), fails=True, conn_id="lite", **cases(5)[kind])
    passed = Ran(world, operator(kind), run=2, conn_id="lite", **cases(50)[kind])

    assert failed.checks == {("orders", name): "FAILURE", **others}
    assert passed.checks == {("orders", name): "SUCCESS", **others}
    series = [world.sandbox.timeseries(urn, "assertionRunEvent") for urn in world.sandbox.urns("assertion")]
    assert [len(events) for events in series] == [2] * len(passed.checks)


def test_an_interval_check_keeps_its_values_to_itself(world, lite):
    class Rendered(operator("Interval")):
        def execute(self, context):
            self.sql1, self.sql2 = (sql.rpartition("=")[0] + f"={day}" for sql, day in ((self.sql1, 2), (self.sql2, 1)))
            return super().execute(context)

    metrics = {"COUNT(*)": 1.5, "SUM(amount * 7771 * ('planted' <> ''))": 1.5}
    ran = Ran(
        world, Rendered, fails=True, conn_id="lite", table="orders", date_filter_column="id", metrics_thresholds=metrics
    )

    assert sorted(ran.checks.values()) == ["FAILURE", "SUCCESS"]
    assert "planted" not in sent_to(world.sandbox) and "155420" not in sent_to(world.sandbox)


def test_a_check_that_could_not_run_is_an_error(world, lite):
    mapping = {"gone": {"null_check": {"equal_to": 0}}}

    ran = Ran(world, operator("Column"), fails=True, conn_id="lite", table="orders", column_mapping=mapping)

    assert ran.checks == {("orders", "gone.null_check"): "ERROR"}


def test_the_breaker_works_from_airflow_alone_and_names_the_failed_check(own):
    def load(is_whole):
        record(outputs=own.orders)
        record_check(own.orders, "has every shop", is_whole, column="shop_id")
        record_check(own.orders, "has every shop", True)

    check = AssertionCheck(urn=own.orders, index_lag=timedelta(0))
    with MetahubClient(**own.catalog.rest) as client:
        Ran(own, lambda: load(True))
        own.catalog.wait_for(lambda: pages.last_update(own.catalog, own.orders))
        pages.shows(own.catalog, lambda: check.obstacles(client), [])
        Ran(own, lambda: load(False), run=2)

        [assertion] = pages.assertions(own.catalog, own.orders)
        blocked = f"{own.orders} has assertions that did not pass: 'has every shop' {assertion} (FAILURE)"
        pages.shows(own.catalog, lambda: check.obstacles(client), [blocked])
