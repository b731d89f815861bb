"""A sensor's look on a busy catalog, and filters that cannot match."""

import json
from datetime import UTC, datetime

import pytest

from airflow_provider_metahub.events import EventFilter
from tests.events.http.route import PollRoute
from tests.events.stream import ENTITY_CHANGE, STAMP, avro_json, dataset, platform_record, tag_change
from tests.triggers.triggerer import State

SINCE_MS = STAMP["time"] + 1_000


def event(name, after_ms):
    return avro_json(platform_record(tag_change(name, auditStamp=STAMP | {"time": SINCE_MS + after_ms})))


OLD, LONG_AGO, NEW, WANTED = event("old", -1), event("old", -7_200_000), event("new", 1), event("wanted", 0)


@pytest.fixture
def sensor(monkeypatch):
    from airflow_provider_metahub.sensors import MetahubEventSensor

    monkeypatch.setattr("airflow_provider_metahub.events.http.turns.LONGEST_GAP_SECONDS", 0)

    def make(route, **options):
        monkeypatch.setenv("AIRFLOW_CONN_BUSY", json.dumps({"conn_type": "metahub_rest", "host": route.url}))
        query = {"event": {"entityUrn": dataset("wanted")}, "since": datetime.fromtimestamp(SINCE_MS / 1000, UTC)}
        return MetahubEventSensor(task_id="t", conn_id="busy", **{"deferrable": False, **query, **options})

    return make


def test_a_match_is_returned_while_a_backlog_and_a_burst_go_on(sensor):
    with PollRoute() as route:
        route.logs["pe-0"] += [WANTED, *[NEW] * 5_000]
        route.before_page = lambda: route.logs["pe-0"].extend([NEW] * 700)

        assert sensor(route).poke({})
        assert route.events_sent == 500


def test_a_look_through_a_backlog_ends_at_the_sensors_timeout(sensor, monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.sensors.event._FIRST_LOOK_SECONDS", 0)
    with PollRoute() as route:
        route.logs["pe-0"] += [*[NEW] * 5_000, WANTED]
        assert not sensor(route, timeout=0).poke({})
        assert route.events_sent == 500


@pytest.mark.parametrize(
    "logs",
    [
        [[*[OLD] * 200_000, WANTED, NEW]],
        [[*[OLD] * 99_000, WANTED, *[NEW] * 500, *[OLD] * 1_900, *[NEW] * 98_000]],
        [[*[LONG_AGO] * 100_000, NEW], [*[LONG_AGO] * 100_000, WANTED, *[OLD] * 3_000]],
    ],
    ids=["in order", "a slow batch", "a lagging partition"],
)
def test_a_first_look_does_not_read_the_whole_day(sensor, logs):
    with PollRoute(len(logs)) as route:
        route.logs = dict(zip(route.logs, logs, strict=True))
        assert sensor(route).poke({})
        assert len(route.requests) < 40 * len(logs)


def test_a_rescheduled_poke_goes_on_where_the_last_ended(sensor):
    context = {"task_state_store": State(other="kept")}
    with PollRoute() as route:
        route.logs["pe-0"] += [NEW] * 2_000
        assert not sensor(route, mode="reschedule").poke(context)
        route.logs["pe-0"].append(WANTED)

        assert [bool(sensor(route, mode="reschedule").poke(context)) for _ in range(2)] == [True, True]
        assert route.events_sent <= 2_002
        assert sensor(route, mode="reschedule", event={"entityUrn": dataset("new")}).poke(context)

        route.logs["pe-0"][:] = [WANTED]
        assert sensor(route, mode="reschedule").poke(context)


@pytest.mark.parametrize(
    ("predicate", "doubt"),
    [
        ({"entityUrn": dataset("a") + " "}, "it begins or ends with white space"),
        ({"entityUrn": ["shop.orders"]}, "use $regex for a part of one"),
        ({"modifier": "{{ params.tag }}"}, "a template that was not rendered"),
        ({"category": "TAGS"}, "Did you mean 'TAG'?"),
        ({"operation": "add"}, "Did you mean 'ADD'?"),
        ({"entityType": "DATASET"}, "Did you mean 'dataset'?"),
    ],
)
def test_a_filter_that_cannot_match_is_warned_of_once(predicate, doubt, caplog):
    for _ in range(2):
        EventFilter.of(ENTITY_CHANGE, predicate)
    assert caplog.text.count(doubt) == 1


def test_a_sound_filter_gets_no_warning(caplog):
    EventFilter.of(ENTITY_CHANGE, {name: value for name, value in tag_change("quiet").items() if name != "auditStamp"})
    assert not caplog.text
