import json
import time
from datetime import UTC, datetime

import pytest

from airflow_provider_metahub.errors import RejectedError, UnavailableError
from airflow_provider_metahub.events import CursorExpiredError, EventFilter, open_reader
from airflow_provider_metahub.transport import RestConfig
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
    with MockServer(lambda request: (200, page)) as server, reader_of(server, since=LONG_AGO) as reader:
        assert [event.event.entityUrn for event in reader.read()] == [dataset("é")]
        assert caplog.text.count("Cannot decode the message at topic PlatformEvent_v1") == 3
        for reply, error, message in [
            ((429, {"errorMessage": "Too many requests"}), UnavailableError, "429"),
            ((200, "<html>Sign in</html>"), UnavailableError, "did not answer with events"),
            ((403, ""), RejectedError, "privilege to read events"),
            ((500, {"errorMessage": "Failed to decode and parse offsetId: x"}), CursorExpiredError, "the cursor"),
        ]:
            server.script.append(reply)
            with pytest.raises(error, match=message):
                reader.read()
            assert server.requests[-1].query["offsetId"] == "opaque+/="
