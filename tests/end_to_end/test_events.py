"""From a change made through the web app's GraphQL to sensors, DAG runs and actions."""

import json
import threading
from datetime import UTC, datetime

import pytest

from airflow_provider_metahub.events.http.saved_offsets import cursor_urn
from tests.actions.running import Runner
from tests.events.mock_server import MockServer
from tests.support.catalog import open_catalog
from tests.support.topics import PLATFORM, end_of, poll_once
from tests.support.wire import call, described

pytestmark = pytest.mark.newest_sandbox

TRANSPORTS = ("kafka", "http")
SENSORS = 50

TAGGED = """
    from airflow.sdk import DAG, Asset, AssetWatcher, task
    from airflow_provider_metahub.sensors import MetahubEventSensor
    from airflow_provider_metahub.triggers import MetahubEventTrigger, triggering_events

    with DAG("{prefix}_sensors", schedule=None, default_args=dict(deferrable=True)):
        for transport in ("kafka", "http"):
            MetahubEventSensor(task_id=transport, conn_id="{prefix}_" + transport, event={event})

    for name in ("{prefix}_kafka", "{prefix}_http"):
        trigger = MetahubEventTrigger(conn_id=name, event={event})
        with DAG(name, schedule=[Asset(name, watchers=[AssetWatcher(name=name, trigger=trigger)])]):
            task(lambda **context: triggering_events(context), task_id="handle")()
"""

# Each task starts in the triggerer, and its pool is closed: a hundred worker processes would take minutes.
CROWD = """
    from airflow.sdk import DAG, BaseOperator
    from airflow.triggers.base import StartTriggerArgs

    with DAG("{name}", schedule=None):
        for number, wait in enumerate({waits}):
            arguments = dict(conn_id="{name}", wait=wait, poke_interval=60, silent_fail=False)
            waiting = BaseOperator(task_id=f"wait_{{number}}", pool="{name}")
            waiting.start_from_trigger = True
            waiting.start_trigger_args = StartTriggerArgs(
                "airflow_provider_metahub.triggers.deferred.EventWaitTrigger", "execute_complete", arguments
            )
"""


@pytest.fixture(scope="module")
def catalog(played, airflow, request):
    if airflow.version < (3, 3):
        pytest.skip("watchers need Airflow 3.3")
    with open_catalog(played, lambda: request.getfixturevalue("kafka"), log_requests=False) as opened:
        airflow.start("triggerer")
        yield opened
        airflow.kill("triggerer")


def create_tag(catalog, name):
    mutation = "mutation($name: String!) { createTag(input: {id: $name, name: $name}) }"
    return catalog.own(catalog.graphql(mutation, name=catalog.name(name))["createTag"])


def add_tag(catalog, tag, urn):
    mutation = "mutation($tag: String!, $urn: String!) { addTag(input: {tagUrn: $tag, resourceUrn: $urn}) }"
    assert catalog.graphql(mutation, tag=tag, urn=urn)["addTag"]


def test_a_tag_fires_a_sensor_starts_a_dag_and_runs_an_action_on_both_transports(airflow, catalog, tmp_path):
    prefix, orders, tag = catalog.prefix, catalog.dataset(), create_tag(catalog, "pii")
    event = {"category": "TAG", "operation": "ADD", "modifier": tag}
    catalog.send(described("Orders", orders))
    extra = {"schema_registry_url": catalog.registry_url, "topic_routes": catalog.kafka["topic_routes"]}
    airflow.add_connection(f"{prefix}_kafka", "metahub_kafka", host=catalog.bootstrap, extra=extra)
    airflow.add_connection(f"{prefix}_http", "metahub_rest", host=catalog.url, password=catalog.token)
    airflow.add_dags(**{prefix: TAGGED.format(prefix=prefix, event=event)})
    sensors = airflow.trigger(f"{prefix}_sensors")
    cursors = "select 1 from asset_state_store join asset on asset.id = asset_id where name like ?"

    with Runner(tmp_path) as runner:
        actions = runner.start(*action_arguments(runner, catalog, event))
        for transport, ready in zip(TRANSPORTS, ("assigned", "reading"), strict=True):
            sensors.wait_until_parked(transport)
            actions.wait_to_say(f"{prefix}_{transport}: {ready} ")
        airflow.wait_until(lambda: len(airflow.query(cursors, f"{prefix}%")) == 2, "the watchers to start")

        add_tag(catalog, tag, orders)

        logs = [tmp_path / f"{transport}.jsonl" for transport in TRANSPORTS]
        actions.wait_until(lambda: all(log.read_text().endswith("\n") for log in logs))
        assert actions.stop() == 0
    found = [json.loads(log.read_text()) for log in logs]
    for transport in TRANSPORTS:
        [run] = airflow.wait_until(lambda transport=transport: airflow.runs(f"{prefix}_{transport}"), "a DAG run")
        found += [sensors.succeed().xcom(transport), *run.succeed().xcom("handle")]
        airflow.pause(run.dag_id)
    # Parsing a paused DAG takes its watcher away.
    airflow.add_dags(**{prefix: TAGGED.format(prefix=prefix, event=event)})

    assert sorted(key for one in found for key in one["meta"]) == ["http"] * 3 + ["kafka"] * 3
    assert {(one["id"], one["event"]["entityUrn"]) for one in found} == {(found[0]["id"], orders)}


def action_arguments(runner, catalog, event):
    connection, topic = catalog.kafka["connection"], catalog.topics["pe"]
    sources = {"kafka": {"connection": connection, "topic_routes": {"pe": topic}}, "http": {}}
    for transport, source in sources.items():
        yield "-c"
        yield runner.config(
            {"type": transport, "config": source},
            name=catalog.name(transport),
            datahub=catalog.rest,
            filter={"event_type": "EntityChangeEvent_v1", "event": event},
            action={"type": "audit", "config": {"path": str(runner.folder / f"{transport}.jsonl")}},
        )
    catalog.own(cursor_urn(f"urn:li:dataHubAction:{catalog.name('http')}"))


class Gateway(MockServer):
    """Passes polls on to the catalog, and counts those in progress."""

    def __init__(self, catalog):
        self.most_at_once = self._at_once = 0
        self._catalog, self._lock = catalog, threading.Lock()
        super().__init__(self._pass_on)

    def _pass_on(self, request):
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        answer = call(self._catalog, "GET", request.target)
        with self._lock:
            self._at_once -= 1
        return answer.status, answer.json()


def test_fifty_deferred_sensors_hold_one_consumer_and_all_fire(airflow, catalog):
    name, urns = catalog.name("crowd"), [catalog.dataset(f"crowd_{number}") for number in range(SENSORS)]
    query = {"event_type": "EntityChangeEvent_v1", "since": datetime.now(UTC).isoformat()}
    waits = []
    for urn in urns:
        # As after their first looks, which ended at different places.
        cursor = {"version": 1, "source": "http", "since_ms": 0, "offset_ids": {PLATFORM: end_of(catalog)}}
        waits.append(query | {"cursor": cursor, "event": json.dumps({"entityUrn": urn, "category": "TAG"})})
        catalog.send(described("One of many", urn))
    tag = create_tag(catalog, "ready")
    airflow.query("insert into slot_pool (pool, slots, include_deferred) values (?, 0, 0)", name)

    with Gateway(catalog) as gateway:
        airflow.add_connection(name, "metahub_rest", host=gateway.url)
        airflow.add_dags(**{name: CROWD.format(name=name, waits=waits)})
        run = airflow.trigger(name)
        airflow.wait_until(lambda: all(run.log(f"wait_{number}") for number in range(SENSORS)), run.report)
        others = [poll_once(catalog, limit=0).status for _ in range(5)]

        for urn in urns:
            add_tag(catalog, tag, urn)

        airflow.wait_until(lambda: set(run.states().values()) == {"scheduled"}, run.report)
    fired = [run.task(f"wait_{number}")["next_kwargs"] for number in range(SENSORS)]
    run.mark(None, "failed")

    assert all(urn in outcome for urn, outcome in zip(urns, fired, strict=True))
    assert (gateway.most_at_once, others) == (1, [200] * 5)
