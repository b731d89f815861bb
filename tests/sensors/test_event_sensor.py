"""One DAG run holds a sensor in each situation, on each transport. The events come while none of them is looking."""

import pytest
from confluent_kafka.admin import AdminClient

from tests.sensors.catalog import TRANSPORTS, Catalog
from tests.support.needs import ROOT
from tests.support.records import table

PAST = "2020-01-01 00:00:00.000000"
WAITING = {"queued": "scheduled", "rescheduled": "up_for_reschedule", "deferred": "deferred", "retried": "up_for_retry"}

SITUATIONS = """
    from datetime import timedelta
    from airflow.providers.common.compat.sdk import DAG
    from airflow_provider_metahub.sensors import MetahubEventSensor

    def fail_once(context):
        if context["ti"].try_number == 1:
            raise RuntimeError("the worker was lost")

    SITUATIONS = {
        "queued": {"pool": "sensors_closed"},
        "rescheduled": {"mode": "reschedule", "poke_interval": 3600},
        "deferred": {"deferrable": True, "poke_interval": 1},
        "retried": {"pre_execute": fail_once, "retries": 1, "retry_delay": timedelta(hours=1)},
    }
    event = {"entityUrn": "{{ dag_run.conf.urn }}", "operation": "ADD", "modifier": {"$regex": "tag:ready"}}

    with DAG("sensors_situations", schedule=None):
        for transport in ("kafka", "http"):
            for name, options in SITUATIONS.items():
                conn_id = f"sensors_{transport}"
                MetahubEventSensor(task_id=f"{name}_{transport}", conn_id=conn_id, event=event, **options)

    with DAG("sensors_poking", schedule=None, max_active_runs=1):
        MetahubEventSensor(task_id="poke", conn_id="sensors_kafka", event=event, poke_interval=0.5)

    with DAG("sensors_endings", schedule=None, default_args={"deferrable": True, "poke_interval": 1}):
        never = {"entityUrn": "urn:li:tag:never"}
        MetahubEventSensor(task_id="timeout", conn_id="sensors_http", event=never, timeout=3600, soft_fail=True)
        MetahubEventSensor(task_id="refused", conn_id="sensors_refusing", event=never)
        MetahubEventSensor(task_id="misspelt", conn_id="sensors_http", event_type="EntityChangeEvent")
        MetahubEventSensor.partial(
            task_id="mapped", conn_id="sensors_kafka", event_type="MetadataChangeLogEvent_v1", since=timedelta(hours=1)
        ).expand(event=[{"aspectName": "globalTags", "entityUrn": {"$regex": "earlier"}}])
"""


@pytest.fixture(scope="module")
def catalog(each_airflow, kafka):
    with Catalog.on_kafka(kafka) as catalog:
        for transport in TRANSPORTS:
            each_airflow.add_connection(f"sensors_{transport}", **catalog.connection(transport))
        each_airflow.query("replace into slot_pool (pool, slots, include_deferred) values ('sensors_closed', 0, 0)")
        each_airflow.add_dags(sensors_situations=SITUATIONS)
        yield catalog
    each_airflow.kill("triggerer")


def wait_for_a_trigger_to_run(airflow, run, task_id):
    trigger_id = run.wait_for(task_id, "deferred")["trigger_id"]
    sql = "select 1 from trigger where id = ? and triggerer_id is not null"
    airflow.wait_until(lambda: airflow.query(sql, trigger_id), "the trigger to be taken")


def test_an_event_is_found_whenever_it_came(each_airflow, catalog, kafka):
    airflow, urn = each_airflow, table("situations")
    catalog.tag("ready_before_the_run", urn)
    run = airflow.trigger("sensors_situations", {"urn": urn})
    airflow.start("triggerer")
    tasks = {f"{name}_{transport}": state for name, state in WAITING.items() for transport in TRANSPORTS}
    for task_id, state in tasks.items():
        (run.wait_for if state in ("scheduled", "up_for_retry") else run.wait_until_parked)(task_id, state)
    for transport in TRANSPORTS:
        wait_for_a_trigger_to_run(airflow, run, f"deferred_{transport}")

    airflow.kill("triggerer")
    catalog.tag("ready", table("another"))
    catalog.tag("ready", urn)
    catalog.tag("ready_again", urn)
    airflow.query("update slot_pool set slots = 9 where pool = 'sensors_closed'")
    for transport in TRANSPORTS:
        run.poke_again(f"rescheduled_{transport}")
    airflow.query("update task_instance set end_date = ? where run_id = ? and task_id like 'retr%'", PAST, run.run_id)
    airflow.start("triggerer")
    run.succeed()

    found = {task_id: run.xcom(task_id) for task_id in tasks}
    assert {(one["event"]["entityUrn"], one["event"]["modifier"]) for one in found.values()} == {
        (urn, "urn:li:tag:ready")
    }
    assert len({one["id"] for one in found.values()}) == 1
    assert [list(one["meta"]) for one in found.values()] == [[task_id.split("_")[1]] for task_id in tasks]
    assert run.tries("retried_kafka") == run.tries("retried_http") == 2
    admin = AdminClient({"bootstrap.servers": kafka.bootstrap, "log_level": 0})
    groups = admin.list_consumer_groups(request_timeout=120).result()
    assert not groups.errors
    assert "metahub-reader" not in [group.group_id for group in groups.valid]


def test_an_event_is_found_between_pokes_and_while_the_whole_run_is_queued(each_airflow, catalog):
    first = each_airflow.trigger("sensors_poking", {"urn": table("first")})
    each_airflow.wait_until(lambda: first.log("poke").count("No match yet") >= 2, first.report)
    second = each_airflow.trigger("sensors_poking", {"urn": table("second")})
    catalog.tag("ready", table("second"))
    assert second.state == "queued"

    catalog.tag("ready", table("first"))

    assert first.succeed().xcom("poke")["event"]["entityUrn"] == table("first")
    assert first.log("poke").count("Looking for") == 1
    found = first.log("poke").partition("Found 'TAG ADD urn:li:tag:ready' of ")[2]
    assert table("first") in found
    assert second.succeed().xcom("poke")["event"]["entityUrn"] == table("second")


def test_how_a_deferred_sensor_ends(each_airflow, catalog, sandbox):
    each_airflow.add_connection("sensors_refusing", "metahub_rest", host=sandbox.url)
    catalog.tag("old", table("earlier"))
    run = each_airflow.trigger("sensors_endings")
    each_airflow.start("triggerer")
    run.wait_until_parked("refused")
    run.wait_until_parked("timeout")

    each_airflow.query(
        "update task_instance set trigger_timeout = start_date where run_id = ? and task_id = 'timeout'", run.run_id
    )
    sandbox.faults.status(403)
    run.wait()

    assert run.states() == {"timeout": "skipped", "refused": "failed", "misspelt": "failed", "mapped[0]": "success"}
    assert "the token needs the privilege to read events" in run.log("refused")
    assert "Did you mean 'EntityChangeEvent_v1'?" in run.log("misspelt")
    assert run.xcom("mapped", map_index=0)["event"]["aspect"]["value"] == {"tags": [{"tag": "urn:li:tag:old"}]}


def test_the_example_announces_who_added_the_tag(each_airflow):
    urn = table("example_of_a_sensor")
    each_airflow.add_dags(ROOT / "dags_examples/wait_for_tag.py")
    run = each_airflow.trigger("metahub_wait_for_tag", {"urn": urn, "tag": "urn:li:tag:gold"})

    Catalog(each_airflow.sandbox).tag("gold", urn)

    assert run.succeed().xcom("announce").endswith(f" added urn:li:tag:gold to {urn}")
