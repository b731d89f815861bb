import json
import time
from datetime import UTC, datetime

import pytest

from airflow_provider_metahub.errors import RejectedError, UnavailableError
from airflow_provider_metahub.events import CursorExpiredError, EventFilter, open_reader
from airflow_provider_metahub.transport import RestConfig
from tests.events.http.route import PollRoute, names, read_up_to
from tests.events.mock_server import MockServer
from tests.events.stream import ENTITY_CHANGE, LONG_AGO, avro_json, dataset, platform_record, tag_change
from tests.support.wire import tags, write

TAGGED = EventFilter.of(ENTITY_CHANGE, {"category": "TAG"})


def reader_of(server, **start):
    return open_reader(RestConfig(server=server.url), TAGGED, **start)


def tag(sandbox, name):
    write(sandbox, dataset(name), "globalTags", tags("pii"))


def test_starts_at_a_time_resumes_at_a_cursor_and_fails_when_that_expires(sandbox):
    tag(sandbox, "old")
    time.sleep(0.002)
    since = datetime.now(UTC)
    tag(sandbox, "a")

    with reader_of(sandbox, since=since) as reader:
        assert ([event.event.entityUrn for event in reader.read()], reader.caught_up) == ([dataset("a")], True)
    tag(sandbox, "b")
    with reader_of(sandbox, cursor=json.loads(json.dumps(reader.cursor))) as resumed:
        assert [event.event.entityUrn for event in resumed.read()] == [dataset("b")]
    sandbox.expire_events()
    with reader_of(sandbox, cursor=reader.cursor) as late, pytest.raises(CursorExpiredError, match="were deleted"):
        late.read()


def test_bad_messages_are_passed_and_errors_leave_the_cursor_alone(caplog):
    values = [None, "not JSON", '{"name": 1', avro_json(platform_record(tag_change("é")))]
    page = {"offsetId": "opaque+/=", "count": 4, "events": [{"value": value} for value in values]}

    def answer(request):
        if request.query["limit"] == "0":
            return 200, {"offsetId": "first" if "lookbackWindowDays" in request.query else "last"}
        return replies.pop() if replies else (200, page)

    replies = []
    with MockServer(answer) as server, reader_of(server, since=LONG_AGO) as reader:
        assert [event.event.entityUrn for event in reader.read()] == [dataset("é")]
        assert caplog.text.count("Cannot decode the message at topic PlatformEvent_v1") == 3
        for reply, error, message in [
            ((503, {"errorMessage": "Events are off"}), UnavailableError, "503"),
            ((200, "<html>Sign in</html>"), UnavailableError, "did not answer with events"),
            ((403, ""), RejectedError, "privilege to read events"),
            ((500, {"errorMessage": "Failed to decode and parse offsetId: x"}), CursorExpiredError, "the cursor"),
        ]:
            replies.append(reply)
            with pytest.raises(error, match=message):
                reader.read()
            assert server.requests[-1].query["offsetId"] == "opaque+/="


def test_a_short_or_empty_page_is_not_the_end_of_the_topic():
    with PollRoute() as route, route.reader() as reader:
        everything, route.page_sizes, found = route.add(5), [2, 0, 1], []
        while not reader.caught_up:
            found += names(reader.read())

    assert found == everything


def test_a_reader_catches_up_with_what_it_first_found_while_more_keeps_coming(monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.events.http.shared_topic.END_SECONDS", 0)
    with PollRoute() as route, route.reader() as reader:
        route.add(2)
        route.page_sizes, route.before_page = [1, 1], lambda: route.add(2)
        assert [(len(reader.read()), reader.caught_up) for _ in range(2)] == [(1, False), (1, True)]


def test_a_429_is_followed_by_a_pause_and_another_request(caplog):
    with PollRoute() as route, route.reader() as reader:
        everything, route.script = route.add(), [(429, {"errorMessage": "Too many simultaneous requests"})] * 2
        assert (reader.read(), reader.caught_up) == ([], False)
        assert read_up_to(reader, 1) == everything

    assert len(route.requests) == 5
    assert caplog.text.count("answered 429") == 1


def test_a_long_retry_after_is_obeyed_without_blocking_a_read(monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.events.http.turns.PATIENCE_SECONDS", 0.01)
    with PollRoute() as route, route.reader() as reader:
        route.script = [(429, "", {"Retry-After": 3600})]
        assert [reader.read() for _ in range(3)] == [[]] * 3

    assert len(route.requests) == 1


@pytest.mark.parametrize(
    ("offsets", "words"), [([0, 1], "2 events of PlatformEvent_v1 were deleted"), ([9, 3], "ends before the cursor")]
)
def test_a_cursor_outside_of_one_partition_has_expired(offsets, words):
    with PollRoute(2) as route, route.reader(offsets) as reader, pytest.raises(CursorExpiredError, match=words):
        route.add(5)
        route.oldest["pe-0"] = 2
        read_up_to(reader, 99)
