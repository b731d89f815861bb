"""The rows of deferred sensors and watchers in Airflow's database, with their cursors."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.compatibility.contents import lacking, read_json
from tests.compatibility.scenarios import waits
from tests.compatibility.scenarios.events import EARLIER, LATER, catalog_on, tag
from tests.compatibility.surface.names import has_watchers

needs_watchers = pytest.mark.skipif(not has_watchers(), reason="watchers need Airflow 3.3")


@pytest.fixture(scope="module")
def rows(release):
    return read_json(release / "triggers.json")


@pytest.fixture(params=["http", pytest.param("kafka", marks=pytest.mark.service)])
def row_behind_an_event(request, rows, connect):
    """Gives a stored row by kind. Of the catalog's two matching events, its cursor has passed the first."""
    transport = request.param
    with catalog_on(request.getfixturevalue("kafka") if transport == "kafka" else None) as (sandbox, connection):
        connect(connection)
        tag(sandbox, EARLIER)
        tag(sandbox, LATER)

        def row(kind):
            text = json.dumps(rows[f"{kind} on {transport}"])
            if transport == "kafka":
                # The broker is shared, so the topic cannot have the name that it had.
                text = re.sub(r"\bpe_[0-9a-f]{12}\b", connection["extra"]["topic_routes"]["pe"], text)
            return json.loads(text)

        yield row


def resumed(kind, row, event):
    return getattr(waits.sensor(kind), row["next_method"])(waits.CONTEXT, event=event)


def test_a_deferred_event_sensor_goes_on_from_its_cursor(row_behind_an_event):
    row = row_behind_an_event("event sensor")

    found = resumed("event", row, waits.fire(waits.load(row)))

    assert found["event"]["entityUrn"] == LATER


@pytest.mark.parametrize("kind", ["assertion", "operation"])
def test_a_deferred_check_waits_until_it_passes(kind, rows, sandbox, connect):
    connect({"conn_type": "metahub_rest", "host": sandbox.url})
    row = rows[f"{kind} sensor"]

    with ThreadPoolExecutor(1) as pool:
        firing = pool.submit(waits.fire, waits.load(row))
        sandbox.wait_for(lambda: len(sandbox.requests) > 1 or firing.done())
        assert not firing.done()
        waits.satisfy(sandbox, kind, int(time.time() * 1000))

    assert resumed(kind, row, firing.result()) is True


def test_a_sensor_whose_trigger_fired_before_the_upgrade_resumes(rows):
    event_row, check_row = rows["event sensor on http"], rows["operation sensor"]

    assert resumed("event", event_row, event_row["fired"])["event"]["entityUrn"] == LATER
    assert resumed("operation", check_row, check_row["fired"]) is True


@needs_watchers
def test_a_watcher_finds_its_cursor_in_the_state_of_its_asset(row_behind_an_event):
    row = row_behind_an_event("watcher")
    state = waits.AssetState(row["asset_state"])

    payload = waits.watch(waits.load(row), state)

    assert [found["event"]["entityUrn"] for found in payload["events"]] == [LATER]
    assert state.keys() == row["asset_state"].keys()
    assert payload.keys() >= row["payload"].keys()
    assert payload["events"][0].keys() >= row["payload"]["events"][0].keys()


@needs_watchers
def test_an_unchanged_dag_declares_the_same_watcher(rows):
    row = rows["watcher on http"]

    assert lacking([row["classpath"], row["kwargs"]], list(waits.watcher().serialize())) == []
