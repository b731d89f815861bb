import json
from urllib.parse import quote

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import JOB, ORDERS, RAW, call, described, operation, proposal, send, write

MALFORMED = {
    "long URN": proposal(f"urn:li:tag:{'é' * 90}", "status", {"removed": False}),
    "padded URN": proposal("urn:li:tag:a ", "status", {"removed": False}),
    "bad environment": described("x", ORDERS.replace("PROD", "MOON")),
    "unknown entity type": proposal("urn:li:planet:a", "status", {"removed": False}),
    "other entity type": described("x", RAW) | {"entityType": "tag"},
    "delete": proposal(RAW, "status", {}, "DELETE"),
    "content type": described("x", RAW) | {"aspect": {"value": "{}", "contentType": "text/plain"}},
    "unreadable patch": proposal(RAW, "globalTags", [{"op": "move", "path": "/tags"}], "PATCH"),
}
INVALID = {
    "wrong type": (proposal(RAW, "status", {"removed": "no"}), 422),
    "unknown field": (proposal(RAW, "status", {"removed": False, "colour": "red"}), 422),
    "Avro wrapper": (proposal(RAW, "datasetProperties", {"description": {"string": "x"}}), 422),
    "aspect of another entity": (proposal(RAW, "tagProperties", {"name": "x"}), 422),
    "not an object": (proposal(RAW, "status", []), 422),
    "not JSON": (proposal(RAW, "status", "{"), 500),
}


def read(sandbox, urn, name, version=0):
    return call(sandbox, "GET", f"/aspects/{quote(urn, safe='')}", aspect=name, version=version)


def test_a_write_is_read_back_with_the_aspects_that_the_server_adds(sandbox):
    assert send(sandbox, described("café 😀")).json() == {"value": "success"}

    value = {"com.linkedin.dataset.DatasetProperties": {"description": "café 😀"}}
    assert read(sandbox, ORDERS, "datasetProperties").json() == {"version": 0, "aspect": value}
    assert read(sandbox, ORDERS, "status").status == 404
    key = {"platform": "urn:li:dataPlatform:postgres", "name": "shop.public.orders", "origin": "PROD"}
    assert sandbox.aspect(ORDERS, "datasetKey") == key
    assert sandbox.aspect(ORDERS, "browsePathsV2") == {"path": [{"id": "shop"}, {"id": "public"}]}
    assert sandbox.dump() == {ORDERS: {"datasetProperties": {"description": "café 😀"}}}


@pytest.mark.parametrize("bad", [*MALFORMED.values(), *(item for item, _ in INVALID.values())])
def test_a_bad_item_is_dropped_from_a_batch_that_answers_200(sandbox, bad):
    assert send(sandbox, bad, described("good")).status == 200
    assert sandbox.urns() == [ORDERS]
    assert [item.urn for item in sandbox.dropped] == [bad["entityUrn"]]
    assert send(sandbox, bad).status == 422


def test_an_older_server_drops_malformed_items_and_fails_the_batch_for_invalid_ones():
    with Sandbox(older=True) as sandbox:
        assert {send(sandbox, bad).status for bad in MALFORMED.values()} == {200}
        for name, (bad, status) in INVALID.items():
            assert send(sandbox, described("good"), bad).status == status, name
        assert sandbox.urns() == []


def test_custom_aspects_are_stored_once_named():
    with Sandbox(custom_aspects=["quality", "status"]) as sandbox:
        send(sandbox, proposal(ORDERS, "quality", {"score": 1}), proposal(ORDERS, "status", {"colour": "red"}))
        assert sandbox.dump() == {ORDERS: {"quality": {"score": 1}, "status": {"colour": "red"}}}


def test_a_value_is_bytes_with_one_character_each(sandbox):
    assert send(sandbox, proposal(ORDERS, "datasetProperties", '{"description": "😀"}')).status == 400
    write(sandbox, ORDERS, "datasetProperties", '{"description": "é Ã©"}')
    assert sandbox.aspect(ORDERS, "datasetProperties") == {"description": "\ufffd é"}


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b'{"proposals": [{}]}', b'{"x":' + b"[" * 100_000])
def test_a_malformed_envelope_is_a_400(sandbox, body):
    answer = call(sandbox, "POST", "/aspects", body, action="ingestProposalBatch")
    assert (answer.status, answer.json()["status"]) == (400, 400)


def test_sizes_are_limited_per_string_and_per_asynchronous_message(sandbox):
    assert send(sandbox, described("x" * 16_000_000)).status == 400
    assert send(sandbox, described("x" * 6_000_000), asynchronous=True).status == 500
    assert sandbox.urns() == []
    assert send(sandbox, described("x" * 6_000_000)).status == 200


def test_a_failed_batch_keeps_its_timeseries_values_and_nothing_else(sandbox):
    send(sandbox, described("first"))
    batch = [described("x", RAW), described("again", change="CREATE"), proposal(ORDERS, "operation", operation(1))]

    assert send(sandbox, *batch).status == 422
    assert sandbox.dump() == {ORDERS: {"datasetProperties": {"description": "first"}, "operation": [operation(1)]}}


def test_an_asynchronous_failure_touches_only_its_item(sandbox):
    send(sandbox, described("first"))
    assert send(sandbox, described("again", change="CREATE"), described("x", RAW), asynchronous=True).status == 200
    assert sandbox.urns() == [ORDERS, RAW]
    assert "already exists" in sandbox.dropped[0].reason


def test_only_the_final_state_of_a_synchronous_batch_is_stored(sandbox):
    send(sandbox, described("a"), described("b"))
    send(sandbox, described("c"), described("d"), asynchronous=True)
    assert [value["description"] for value in sandbox.history(ORDERS, "datasetProperties")] == ["b", "c", "d"]


def test_a_synchronous_write_can_overtake_an_asynchronous_one(sandbox):
    with sandbox.paused():
        send(sandbox, described("early"), asynchronous=True)
        send(sandbox, described("late"))
    assert sandbox.aspect(ORDERS, "datasetProperties") == {"description": "early"}


def test_an_unchanged_write_moves_last_observed_but_not_the_version(sandbox):
    for text, time in (("a", 1), ("b", 2), ("b", 3)):
        send(sandbox, described(text, systemMetadata={"lastObserved": time, "runId": f"run-{time}"}))

    metadata = sandbox.system_metadata(ORDERS, "datasetProperties")
    assert [metadata[key] for key in ("version", "lastObserved", "runId", "lastRunId")] == ["2", 3, "run-3", "run-2"]
    assert list(read(sandbox, ORDERS, "datasetProperties", 1).json()["aspect"].values()) == [{"description": "a"}]
    assert read(sandbox, ORDERS, "datasetProperties", 2).status == 404


@pytest.mark.parametrize(
    ("change", "headers", "status", "kept"),
    [
        ("UPSERT", {"If-Version-Match": "1"}, 200, "new"),
        ("UPSERT", {"If-Version-Match": "-1"}, 422, "old"),
        ("UPSERT", {"If-Unmodified-Since": "2001-01-01T00:00:00Z"}, 422, "old"),
        ("UPSERT", {"If-Unmodified-Since": "2999-01-01T00:00:00Z"}, 200, "new"),
        ("UPSERT", {"If-Modified-Since": "2999-01-01T00:00:00Z"}, 422, "old"),
        ("UPSERT", {"If-Modified-Since": "yesterday"}, 422, "old"),
        ("CREATE", {}, 422, "old"),
        ("CREATE", {"If-None-Match": "*"}, 200, "old"),
        ("CREATE_ENTITY", {}, 422, "old"),
        ("CREATE_ENTITY", {"If-None-Match": "*"}, 200, "old"),
    ],
)
def test_conditional_writes(sandbox, change, headers, status, kept):
    assert send(sandbox, described("old", headers={"If-Version-Match": "-1"})).status == 200
    assert send(sandbox, described("new", change=change, headers=headers)).status == status
    assert sandbox.aspect(ORDERS, "datasetProperties") == {"description": kept}


def test_timeseries_values_collide_unless_their_message_ids_differ(sandbox):
    values = [operation(5, numAffectedRows=1), operation(5, numAffectedRows=2), operation(5, messageId="b")]
    send(sandbox, *(proposal(ORDERS, "operation", value) for value in [*values, operation(3)]))
    assert sandbox.timeseries(ORDERS, "operation") == [operation(3), *values[1:]]


def test_timeseries_reads_filter_and_come_newest_first(sandbox):
    for time, kind in ((1, "INSERT"), (2, "INSERT"), (3, "DROP"), (4, "INSERT")):
        write(sandbox, ORDERS, "operation", operation(time, operationType=kind))

    def times(**query):
        body = {"urn": ORDERS, "entity": "dataset", "aspect": "operation", **query}
        values = call(sandbox, "POST", "/aspects", body, action="getTimeseriesAspectValues").json()["value"]["values"]
        return [json.loads(value["aspect"]["value"])["timestampMillis"] for value in values]

    inserts = {"or": [{"and": [{"field": "operationType", "values": ["INSERT"], "condition": "EQUAL"}]}]}
    assert times(latestValue=True) == [4, 3, 2, 1]
    assert times(limit=2, filter=inserts) == [4, 2]
    assert times(startTimeMillis=2, endTimeMillis=3, filter={"or": [{"and": []}]}) == [3, 2]


def test_a_snapshot_is_split_and_trimmed(sandbox):
    aspects = [{"com.linkedin.common.Status": {"removed": False, "colour": "red"}}]
    snapshot = {"com.linkedin.metadata.snapshot.DataJobSnapshot": {"urn": JOB, "aspects": aspects}}
    assert call(sandbox, "POST", "/entities", {"entity": {"value": snapshot}}, action="ingest").status == 200
    assert sandbox.dump() == {JOB: {"status": {"removed": False}}}


def test_soft_and_hard_deletes(sandbox):
    def exists(**body):
        return call(sandbox, "POST", "/entities", {"urn": ORDERS, **body}, action="exists").json()["value"]

    send(sandbox, proposal(ORDERS, "status", {"removed": True}), proposal(ORDERS, "operation", operation(1)))
    assert (exists(), exists(includeSoftDelete=False)) == (True, False)

    deleted = call(sandbox, "POST", "/entities", {"urn": ORDERS}, action="delete").json()
    assert deleted == {"value": {"urn": ORDERS, "rows": 4, "timeseriesRows": 1}}
    assert (exists(), sandbox.timeseries(ORDERS, "operation")) == (False, [])
