"""The poll route. Other clients of a real server add events of their own between those of a test."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.topics import (
    PLATFORM,
    TIMESERIES,
    VERSIONED,
    Recording,
    distance,
    end_of,
    offset_id_of,
    partitions,
    poll,
    poll_once,
)
from tests.support.wire import operation

CONSUMERS, FULL = 5, 5000


def add_events(catalog, count):
    """The end of the timeseries topic before and after."""
    before, recording = end_of(catalog, TIMESERIES), Recording(catalog, TIMESERIES)
    for number in range(count):
        catalog.write(catalog.dataset(), "operation", operation(number + 1))
    recording.wait_for(count)
    return before, end_of(catalog, TIMESERIES)


@pytest.mark.parametrize("topic", [PLATFORM, VERSIONED, TIMESERIES])
def test_an_offset_id_is_the_base64_of_an_offset_for_each_partition(catalog, topic):
    page = poll(catalog, topic, limit=0).json()
    offsets = partitions(page["offsetId"])
    assert (page["count"], page["events"]) == (0, [])
    assert offsets
    assert all(name.rpartition("-")[2].isdigit() and offset >= 0 for name, offset in offsets.items())
    assert partitions(poll(catalog, topic, limit=0, offsetId=offset_id_of(offsets)).json()["offsetId"]) == offsets


def test_pages_follow_one_another_to_the_end_and_count_one_offset_for_each_event(catalog):
    offset_id, end = add_events(catalog, 3)
    values = []
    while left := max(0, distance(offset_id, end)):
        page = poll(catalog, TIMESERIES, offsetId=offset_id, limit=max(1, left - 1)).json()
        assert distance(offset_id, page["offsetId"]) == page["count"] == len(page["events"]) <= max(1, left - 1)
        offset_id, values = page["offsetId"], values + [event["value"] for event in page["events"]]
    own = [value for value in values if catalog.prefix in value]
    assert len(own) == len(set(own)) == 3


def test_a_look_back_with_no_limit_gives_the_place_where_it_starts(catalog):
    before, _ = add_events(catalog, 1)
    day, ever = (poll(catalog, TIMESERIES, limit=0, lookbackWindowDays=days).json() for days in (1, 10_000))
    assert day["events"] == ever["events"] == []
    assert distance(ever["offsetId"], day["offsetId"]) >= 0 <= distance(day["offsetId"], before)


def test_a_poll_lasts_until_its_page_is_full_or_its_time_is_up(catalog):
    before, _ = add_events(catalog, 1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(poll, catalog, TIMESERIES, offsetId=before, limit=2, pollTimeoutSeconds=10)
        assert poll(catalog, TIMESERIES, offsetId=before, limit=FULL).json()["count"] < FULL
        catalog.write(catalog.dataset(), "operation", operation(2))
        assert waiting.result().json()["count"] == 2


def test_an_offset_that_does_not_exist_is_no_error_and_gives_none_of_the_kept_events(catalog):
    _, end = add_events(catalog, 1)
    absent = offset_id_of({name: offset + 10**9 for name, offset in partitions(end).items()})
    page = poll(catalog, TIMESERIES, offsetId=absent, limit=FULL).json()
    # Events that come during the call are given, and only they move the offset.
    assert page["count"] <= distance(end, end_of(catalog, TIMESERIES))
    assert page["count"] or partitions(page["offsetId"]) == partitions(absent)


@pytest.mark.parametrize(("query", "words"), [({"topic": "Other"}, ""), ({"offsetId": "%%"}, "parse offsetId")])
def test_a_bad_topic_or_offset_is_a_500(catalog, query, words):
    answer = poll(catalog, **query)
    # DataHub 1.3 checks the privilege for the topic first, and nobody has one for an unknown topic.
    if "topic" in query and catalog.release <= (1, 3):
        assert answer.status == 403
    else:
        assert (answer.status, words in answer.json()["errorMessage"]) == (500, True)


def test_from_1_6_on_five_waiting_polls_leave_the_next_a_429(catalog):
    with ThreadPoolExecutor(CONSUMERS) as pool:
        seconds = 2 if catalog.sandbox else 4
        held = [pool.submit(poll_once, catalog, TIMESERIES, limit=FULL, pollTimeoutSeconds=seconds) for _ in range(5)]
        refusals = []
        while not (refusals or any(each.done() for each in held)):
            refusals += [answer for answer in [poll_once(catalog, PLATFORM, limit=0)] if answer.status != 200]
            time.sleep(0.1)
    assert [answer.status for answer in refusals] == ([429] if catalog.release >= (1, 6) else [])
    assert all("Too many simultaneous requests" in answer.json()["errorMessage"] for answer in refusals)
