"""The breakers as tasks, against a catalog whose index lags."""

import json
import time
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from airflow.providers.common.compat.sdk import AirflowException

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.operators import AssertionCheckOperator, OperationCheckOperator
from airflow_provider_metahub.sensors import AssertionSensor, OperationSensor
from tests.support import pages
from tests.support.assertions import assertion_info, assertion_result
from tests.support.catalog import open_catalog
from tests.support.tokens import limited
from tests.support.wire import operation

pytestmark = pytest.mark.newest_sandbox
LAG_SECONDS = 0.5


@pytest.fixture
def catalog(played):
    with open_catalog(played, index_lag_seconds=LAG_SECONDS) as opened:
        yield opened


@pytest.fixture
def passes(catalog, monkeypatch):
    def passes(task_class, user=catalog):
        connection = {"conn_type": "metahub_rest", "host": user.url, "password": user.token}
        monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", json.dumps(connection))
        task = task_class(task_id="breaker", urn=catalog.dataset())
        if catalog.sandbox:
            task.index_lag = timedelta(seconds=LAG_SECONDS + 0.01)
        context = {"dag_run": SimpleNamespace(conf={})}
        try:
            return bool(task.poke(context) if hasattr(task, "poke") else task.execute(context))
        except AirflowException:
            return False

    return passes


def now_ms():
    return int(time.time() * 1000)


@pytest.fixture
def sound(catalog):
    """The URN of an assertion that passed after the dataset's last change, as the catalog already shows."""
    orders, urn, changed = catalog.dataset(), catalog.urn("assertion", "rows"), now_ms() - 2000
    catalog.write(orders, "operation", operation(changed))
    catalog.send(assertion_info(urn, orders), assertion_result(urn, orders, "SUCCESS", changed + 1000))
    pages.shows(
        catalog,
        lambda: (pages.last_update(catalog, orders), pages.assertions(catalog, orders)),
        (changed, {urn: "SUCCESS"}),
    )
    return urn


@pytest.mark.parametrize("task_class", [AssertionCheckOperator, AssertionSensor])
def test_a_failure_that_was_just_written_blocks(catalog, sound, passes, task_class):
    catalog.send(assertion_result(sound, catalog.dataset(), "FAILURE", now_ms()))
    assert not passes(task_class)


def test_a_change_that_was_just_written_is_not_covered_by_older_results(catalog, sound, passes):
    catalog.write(catalog.dataset(), "operation", operation(now_ms()))
    assert not passes(AssertionCheckOperator)


def test_an_operator_does_not_fail_for_what_was_just_written(catalog, passes):
    orders, urn = catalog.dataset(), catalog.urn("assertion", "rows")
    # The clean-up of earlier tests can hold up a real index for longer than the breakers wait.
    catalog.write(orders, "operation", operation(1))
    catalog.wait_for(lambda: catalog.timeseries(orders, "operation"))
    catalog.write(orders, "operation", operation(now_ms()))
    assert passes(OperationCheckOperator)
    catalog.send(assertion_info(urn, orders), assertion_result(urn, orders, "SUCCESS", now_ms()))
    assert passes(AssertionCheckOperator)


def test_a_soft_deleted_dataset_blocks_at_once(catalog, sound, passes):
    assert [passes(sensor) for sensor in (AssertionSensor, OperationSensor)] == [True, True]
    catalog.write(catalog.dataset(), "status", {"removed": True})
    assert [passes(sensor) for sensor in (AssertionSensor, OperationSensor)] == [False, False]


@pytest.mark.parametrize(
    ("task_class", "condition"),
    [
        (AssertionSensor, "an assertion that passed and none that failed since its last change"),
        (OperationCheckOperator, "an operation in the last day"),
    ],
)
def test_a_pass_is_logged_with_a_link(catalog, sound, passes, task_log, task_class, condition):
    assert passes(task_class)
    assert f"The check passed: each dataset must have {condition}" in task_log.text
    assert f"/dataset/{quote(catalog.dataset(), safe='')}" in task_log.text


def test_a_readers_token_is_enough(catalog, sound, passes):
    with limited(catalog, role="Reader") as reader:
        assert passes(AssertionCheckOperator, reader)


@pytest.mark.parametrize("task_class", [AssertionCheckOperator, OperationSensor])
def test_a_token_that_may_not_see_operations_fails_the_task(catalog, passes, request, task_class):
    with limited(catalog, without=["VIEW_DATASET_OPERATIONS"]) as user:
        request.getfixturevalue("sound")
        with pytest.raises(RejectedError, match="lacks VIEW_DATASET_OPERATIONS"):
            passes(task_class, user)
