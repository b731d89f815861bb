"""Every attempt that starts ends once, with the right result, on a real scheduler of each Airflow line."""

import pytest

from tests.plugin.conftest import DAGS
from tests.plugin.recorded import NAMES, Recorded, events, updates


@pytest.fixture(scope="module")
def endings_airflow(shop_airflow):
    shop_airflow.add_dags(DAGS / "lineage_endings.py")
    return shop_airflow


@pytest.fixture(scope="module")
def dag(endings_airflow):
    run = endings_airflow.trigger("lineage_endings")
    for pokes in (1, 2):
        run.poke_again("rescheduled", pokes)
    return Recorded(run)


@pytest.mark.parametrize(
    ("task_id", "index", "expected"),
    [
        (None, -1, ["1 STARTED", "1 FAILURE"]),
        ("flaky", -1, ["1 STARTED", "1 UP_FOR_RETRY", "2 STARTED", "2 SUCCESS"]),
        ("fails", -1, ["1 STARTED", "1 FAILURE"]),
        ("skips", -1, ["1 STARTED", "1 SKIPPED"]),
        ("killed", -1, ["1 STARTED", "1 FAILURE"]),
        ("killed_once", -1, ["1 STARTED", "1 UP_FOR_RETRY", "2 STARTED", "2 SUCCESS"]),
        ("rescheduled", -1, ["1 STARTED", "1 SUCCESS"]),
        ("per_item", 0, ["1 STARTED", "1 SUCCESS"]),
        ("per_item", 1, ["1 STARTED", "1 FAILURE"]),
        ("not_taken", -1, ["0 SKIPPED"]),
        ("upstream_failed", -1, ["0 SKIPPED"]),
    ],
)
def test_each_attempt_ends_once(dag, task_id, index, expected):
    assert dag.events(task_id, index) == expected


def test_airflows_own_word_for_the_result_is_kept(dag):
    assert dag.properties("upstream_failed")["state"] == "upstream_failed"


def test_the_duration_of_a_rescheduled_sensor_runs_from_its_first_poke(dag):
    urn = NAMES.run_urn("lineage_endings", dag.run.run_id, "rescheduled")
    start, end = dag.sandbox.timeseries(urn, "dataProcessInstanceRunEvent")
    assert end["durationMillis"] == end["timestampMillis"] - start["timestampMillis"]


def test_only_success_updates_a_dataset(dag):
    counts = {name: len(updates(dag.sandbox, f"s3:endings/{name}")) for name in ("flaky", "fails", "skips", "killed")}
    assert counts == {"flaky": 1, "fails": 0, "skips": 0, "killed": 0}


def test_a_killed_task_has_the_lineage_that_it_declares(dag):
    assert (dag.inputs("killed"), dag.outputs("killed")) == ({"s3:endings/source"}, {"s3:endings/killed"})


def test_an_error_is_recorded_by_its_class(dag):
    assert dag.properties("fails")["error"] == "RuntimeError"
    assert dag.properties("bad_sql")["error"] == "OperationalError"


def test_a_connection_in_the_database_leaves_airflows_history_whole(dag):
    airflow = dag.run.airflow
    history = "select try_number from task_instance_history where run_id = ? and task_id = 'flaky'"
    assert (airflow.query(history, dag.run.run_id), dag.run.tries("flaky")) == ([{"try_number": 1}], 2)
    assert "UNEXPECTED COMMIT" not in airflow.component_log("scheduler")


@pytest.mark.parametrize(("marked", "state"), [("long_task", "success"), (None, "failed")], ids=["task", "run"])
def test_a_state_set_by_hand_ends_the_run(endings_airflow, marked, state):
    run = endings_airflow.trigger("lineage_marked")
    endings_airflow.wait_until(lambda: events(endings_airflow.sandbox, run.dag_id, run.run_id, "long_task"))

    run.mark(marked, state)

    dag, result = Recorded(run), {"success": "1 SUCCESS", "failed": "1 FAILURE"}[state]
    assert dag.events("long_task") == dag.events() == ["1 STARTED", result]
