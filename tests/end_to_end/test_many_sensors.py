"""A thousand deferred sensors on a real triggerer, which is killed when half of them have fired."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.compatibility.upgrade import python_for
from tests.support import wire
from tests.support.airflow_server import AirflowServer

pytestmark = [pytest.mark.slow, pytest.mark.newest_sandbox]

# Airflow reads a task's whole DAG for each trigger that it starts, so the DAGs are small.
SENSORS, DAGS = 1_000, 40
# Each task starts in the triggerer, and its pool is closed: two thousand worker processes would take an hour.
CROWD = """
    import json
    from airflow.sdk import DAG, BaseOperator
    from airflow.triggers.base import StartTriggerArgs

    for first in range({dags}):
        with DAG("crowd_%d" % first, schedule=None, max_active_tasks={sensors}):
            for number in range(first, {sensors}, {dags}):
                event = json.dumps(dict(entityUrn="{prefix}%d" % number, aspectName="tagProperties"))
                wait = dict(event_type="MetadataChangeLogEvent_v1", event=event, since="{since}", cursor=None)
                arguments = dict(conn_id="catalog", wait=wait, poke_interval=60, silent_fail=False)
                waiting = BaseOperator(task_id=str(number), pool="closed")
                waiting.start_from_trigger = True
                waiting.start_trigger_args = StartTriggerArgs(
                    "airflow_provider_metahub.triggers.deferred.EventWaitTrigger", "execute_complete", arguments
                )
"""


def threads_of(airflow):
    """In the triggerer's largest process."""
    children = Path(f"/proc/{airflow.pid('triggerer')}/task").glob("*/children")
    pids = [pid for path in children for pid in path.read_text().split()]
    return max(len(list(Path(f"/proc/{pid}/task").iterdir())) for pid in pids)


@pytest.mark.parametrize("transport", ["kafka", "http"])
def test_each_fires_once_with_its_own_event(kafka_catalog, transport, tmp_path):
    catalog, prefix = kafka_catalog, f"urn:li:tag:{kafka_catalog.name('')}"
    urns = [catalog.own(f"{prefix}{number}") for number in range(SENSORS)]

    def release(numbers):
        for start in range(0, len(numbers), 100):
            records = (wire.proposal(urns[one], "tagProperties", {"name": "n"}) for one in numbers[start : start + 100])
            assert catalog.send(*records).status == 200

    def fired():
        rows = airflow.query(
            "select task_id, next_kwargs from task_instance where state = 'scheduled' and next_method not null"
        )
        return {int(row["task_id"]): row["next_kwargs"] for row in rows if "result" in row["next_kwargs"]}

    with AirflowServer(python_for("airflow"), home=tmp_path) as airflow:
        if transport == "kafka":
            extra = {"schema_registry_url": catalog.registry_url, "topic_routes": catalog.kafka["topic_routes"]}
            airflow.add_connection("catalog", "metahub_kafka", host=catalog.bootstrap, extra=extra)
        else:
            airflow.add_connection("catalog", "metahub_rest", host=catalog.url, password=catalog.token)
        airflow.query("insert into slot_pool (pool, slots, include_deferred) values ('closed', 0, 0)")
        since = datetime.now(UTC).isoformat()
        airflow.add_dags(crowd=CROWD.format(sensors=SENSORS, dags=DAGS, prefix=prefix, since=since))
        for number in range(DAGS):
            airflow.trigger(f"crowd_{number}")
        airflow.start("triggerer")

        release(range(0, SENSORS, 2))
        airflow.wait_until(lambda: len(fired()) >= SENSORS // 2, lambda: f"{len(fired())} to be half", 600)
        before, threads = fired(), threads_of(airflow)
        airflow.kill("triggerer")
        release(range(1, SENSORS, 4))
        airflow.start("triggerer")
        release(range(3, SENSORS, 4))
        airflow.wait_until(lambda: len(fired()) == SENSORS, lambda: f"{len(fired())} to be all", 600)
        after, log = fired(), airflow.component_log("triggerer")

    assert before.keys() == set(range(0, SENSORS, 2)) and before.items() <= after.items()
    assert all(f'{urn}\\"' in after[number] for number, urn in enumerate(urns))
    assert threads < 50 and "Too many open files" not in log
