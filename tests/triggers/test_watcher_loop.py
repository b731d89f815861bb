"""When a watcher's cursor moves, and what it does when the catalog misbehaves."""

import asyncio
import copy
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events import CursorExpiredError
from tests.sensors.catalog import Catalog, added
from tests.support.records import table
from tests.triggers.triggerer import State, kafka_clients, until, watching

URNS = [table(f"burst_{number:02}") for number in range(20)]


@pytest.fixture
def triggers(monkeypatch):
    pytest.importorskip("airflow.triggers.shared_stream")
    from airflow_provider_metahub import triggers

    monkeypatch.setattr("airflow_provider_metahub.triggers.watcher_loop.READ_SECONDS", 0.1)
    monkeypatch.setattr("airflow_provider_metahub.triggers.watcher_loop.LONGEST_PAUSE_SECONDS", 0.1)
    return triggers


@pytest.fixture
def watcher(triggers, connect):
    def make(catalog, transport="http", **options):
        conn_id = connect(catalog.connection(transport))
        return triggers.MetahubEventTrigger(conn_id=conn_id, event=added("new"), **{"min_interval": 0, **options})

    return make


def test_a_cancel_after_the_fifth_of_twenty_loses_none_and_closes_the_consumer(watcher, kafka):
    async def scenario(catalog):
        trigger, state, others = watcher(catalog, "kafka"), State(), kafka_clients()
        async with watching(trigger, state) as first:
            await until(lambda: state)
            consumer = await until(lambda: kafka_clients() - others)
            for count, urn in enumerate(URNS[:4], 1):
                catalog.tag("new", urn)
                await until(lambda count=count: len(first.events) == count)
            first.confirms = False
            catalog.tag("new", URNS[4])
            await until(lambda: first.unconfirmed)
            assert kafka_clients() & consumer, "the consumer was replaced between events"
            catalog.tag("new", *URNS[5:])
        await until(lambda: not kafka_clients() & consumer)
        async with watching(trigger, state) as second:
            await until(lambda: len(second.events) >= 16)
        return first, second

    with Catalog.on_kafka(kafka) as catalog:
        first, second = asyncio.run(scenario(catalog))

    assert first.urns == URNS[:5]
    assert sorted(second.urns) == URNS[4:]
    assert [event["id"] for event in second.events].count(first.events[4]["id"]) == 1


def test_events_that_airflow_never_confirms_leave_the_cursor_where_it_was(watcher, sandbox):
    async def scenario(catalog, state):
        async with watching(watcher(catalog), state) as watch:
            watch.confirms = False
            before = copy.deepcopy(await until(lambda: state))
            catalog.tag("new", URNS[0])
            await until(lambda: watch.unconfirmed)
            catalog.tag("new", URNS[1])
            await asyncio.sleep(1.5)
            assert (state, watch.urns) == (before, URNS[:1])
            watch.confirm()
            await until(lambda: state != before and watch.urns == URNS[:2])

    asyncio.run(scenario(Catalog(sandbox), State()))


def test_a_large_backlog_is_split_and_spaced(watcher, sandbox, monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.triggers.watcher_loop.MAX_PAYLOAD_BYTES", 5000)
    catalog = Catalog(sandbox)
    trigger = watcher(catalog, since=datetime.now(UTC) - timedelta(hours=1), min_interval=timedelta(seconds=0.3))
    catalog.tag("new", *URNS)

    async def scenario():
        async with watching(trigger, State()) as watch:
            await until(lambda: len(watch.events) >= len(URNS))
        return watch

    start = time.monotonic()
    watch = asyncio.run(scenario())

    assert sorted(watch.urns) == URNS
    assert len(watch.payloads) >= 3
    assert time.monotonic() - start >= 0.6


@pytest.mark.parametrize("status", [503, 401])
def test_events_of_a_time_when_the_catalog_refused_are_delivered_afterwards(watcher, sandbox, status):
    async def scenario(catalog, state):
        with sandbox.faults.status(status, when=lambda request: "events/poll" in request.path) as fault:
            async with watching(watcher(catalog), state) as watch:
                await until(lambda: fault.hits)
                catalog.tag("new", URNS[0])
                hits = fault.hits
                await until(lambda: fault.hits > hits + 1)
                fault.remove()
                return await until(lambda: watch.urns)

    assert asyncio.run(scenario(Catalog(sandbox), State())) == URNS[:1]


def test_an_expired_cursor_fails_a_run_and_the_watcher_goes_on(triggers, watcher, sandbox, monkeypatch):
    from airflow.sdk import Asset

    async def scenario(catalog, state):
        trigger = watcher(catalog)
        async with watching(trigger, state) as watch:
            before = copy.deepcopy(await until(lambda: state))
            catalog.tag("new", URNS[0])
            await until(lambda: state != before)
        catalog.tag("new", URNS[1])
        sandbox.expire_events()
        catalog.tag("new", URNS[2])
        async with watching(trigger, state) as watch:
            await until(lambda: watch.events)
        return watch.payloads

    payloads = asyncio.run(scenario(Catalog(sandbox), State()))

    monkeypatch.setattr("airflow_provider_metahub.triggers.asset_events.asset_events_between", lambda *_: [])
    updates = [
        SimpleNamespace(extra={"payload": payload}) for payload in [*payloads, payloads[-1], "of another trigger"]
    ]
    run = SimpleNamespace(run_after=None, start_date=None)
    context = {"dag_run": run, "triggering_asset_events": {Asset("asset"): updates}}
    with pytest.raises(CursorExpiredError, match=r"were deleted.*allow_gaps"):
        triggers.triggering_events(context)
    assert [one["event"]["entityUrn"] for one in triggers.triggering_events(context, allow_gaps=True)] == [URNS[2]]


def test_one_filter_written_in_several_ways_is_one_trigger(triggers):
    ways = [
        {"event": {"category": "TAG", "operation": ["ADD"]}, "since": "2025-01-31T07:00+01:00"},
        {"event": {"operation": ("ADD",), "category": "TAG"}, "since": datetime(2025, 1, 31, 6, tzinfo=UTC)},
        {"event": '{"operation": ["ADD"], "category": "TAG"}', "since": "2025-01-31 06:00"},
    ]

    assert len({repr(triggers.MetahubEventTrigger(**options).serialize()) for options in ways}) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event_type": "EntityChange"}, "Did you mean 'EntityChangeEvent_v1'"),
        ({"event": {"catgory": "TAG"}}, "Did you mean 'category'"),
        ({"event": "category: TAG"}, "`event` must be a mapping"),
        ({"event": {"category": {"TAG"}}}, "`event` must be a mapping"),
        ({"since": "yesterday"}, "`since` must be a time"),
        ({"since": timedelta(hours=1)}, "`since` must be a time"),
        ({"min_interval": -1}, "not negative"),
        ({"min_interval": "10s"}, "seconds or a timedelta"),
    ],
)
def test_a_bad_option_is_refused_when_the_dag_file_is_parsed(triggers, options, message):
    with pytest.raises(ConfigError, match=message):
        triggers.MetahubEventTrigger(**options)
