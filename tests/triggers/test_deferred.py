"""The triggers of deferred sensors, on an event loop of the test's own."""

import asyncio
import json
import threading
from datetime import UTC, datetime

import pytest

from tests.sensors.catalog import Catalog, added
from tests.support.records import ORDERS, table
from tests.triggers.triggerer import PATIENCE_SECONDS, until


@pytest.fixture
def waiting(connect, sandbox):
    """Starts a trigger, and gives the task that ends with what it fires."""
    from airflow_provider_metahub.triggers.deferred import EventWaitTrigger

    conn_id, since = connect(Catalog(sandbox).connection("http")), datetime.now(UTC).isoformat()

    def start(tag, cursor=None, silent_fail=False, poke_interval=0):
        wait = {"event_type": "EntityChangeEvent_v1", "event": json.dumps(added(tag)), "since": since, "cursor": cursor}
        return fired(EventWaitTrigger(conn_id, wait, poke_interval=poke_interval, silent_fail=silent_fail))

    return start


def fired(trigger):
    async def first():
        return (await asyncio.wait_for(anext(trigger.run()), PATIENCE_SECONDS)).payload

    return asyncio.create_task(first())


def urn_of(outcome):
    return json.loads(outcome["result"])["event"]["entityUrn"]


def is_poll(request):
    return "events/poll" in request.path


@pytest.mark.parametrize(("status", "silent_fail"), [(503, False), (403, True)])
def test_an_outage_or_a_silenced_error_is_waited_out(waiting, sandbox, status, silent_fail):
    async def scenario():
        with sandbox.faults.status(status, when=is_poll) as fault:
            task = waiting("new", silent_fail=silent_fail)
            await until(lambda: fault.hits)
            Catalog(sandbox).tag("new", ORDERS)
        return await task

    assert urn_of(asyncio.run(scenario())) == ORDERS


def test_a_429_does_not_cost_a_poke_interval(waiting, sandbox):
    async def scenario():
        with sandbox.faults.status(429, when=is_poll, times=2):
            Catalog(sandbox).tag("new", ORDERS)
            return await waiting("new", poke_interval=3600)

    assert urn_of(asyncio.run(scenario())) == ORDERS


def test_a_look_that_gets_no_further_ends_so_that_the_sensor_can_time_out(sandbox, connect, monkeypatch):
    from airflow_provider_metahub.sensors import MetahubEventSensor

    monkeypatch.setattr("airflow_provider_metahub.triggers.waits.STALLED_SECONDS", 0.1)
    conn_id = connect(Catalog(sandbox).connection("http"))
    sensor = MetahubEventSensor(task_id="starved", conn_id=conn_id, since="2025-01-01", deferrable=False)
    Catalog(sandbox).tag("new", ORDERS)

    with sandbox.faults.status(429, when=is_poll):
        assert not sensor.poke({})
    assert sensor.poke({})


def test_many_sensors_wait_on_one_thread(waiting, sandbox):
    def threads():
        return {thread for thread in threading.enumerate() if thread.name.startswith("metahub-")}

    async def scenario():
        others, tasks = threads(), [waiting(f"tag_{number % 2}") for number in range(300)]
        await until(lambda: sum(map(is_poll, sandbox.requests)) > 4)
        assert len(threads() - others) == 1
        for number in range(2):
            Catalog(sandbox).tag(f"tag_{number}", table(f"table_{number}"))
        found = await asyncio.gather(*tasks)
        await until(lambda: not threads() - others)
        return found

    assert list(map(urn_of, asyncio.run(scenario()))) == [table("table_0"), table("table_1")] * 150


def test_a_cursor_that_has_expired_fails_the_task(waiting, sandbox):
    from airflow_provider_metahub.events import EventFilter, open_reader
    from airflow_provider_metahub.transport import RestConfig

    config = RestConfig.parse({"server": sandbox.url}, "test")
    with open_reader(config, EventFilter.of("EntityChangeEvent_v1")) as reader:
        reader.read()
    Catalog(sandbox).tag("new", ORDERS)
    sandbox.expire_events()

    async def scenario():
        return await waiting("new", cursor=reader.cursor)

    assert "The cursor has expired" in asyncio.run(scenario())["error"]


def test_a_check_on_a_kafka_connection_says_what_it_needs(connect):
    from airflow_provider_metahub.triggers.deferred import CheckWaitTrigger

    conn_id = connect({"conn_type": "metahub_kafka", "host": "127.0.0.1:9"})

    async def scenario():
        return await fired(CheckWaitTrigger(conn_id, {"kind": "operation", "check": {"urn": ORDERS}}, 0, False))

    assert "Kafka serves no reads; use a metahub_rest connection" in asyncio.run(scenario())["error"]
