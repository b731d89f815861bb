from urllib.parse import quote

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import JOB, ORDERS, RAW, call, described, proposal, send, write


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


def test_what_is_dropped_with_a_200_is_listed(sandbox):
    assert send(sandbox, proposal("urn:li:tag:a,b", "status", {}), described("good")).status == 200
    assert ([item.urn for item in sandbox.dropped], sandbox.urns()) == (["urn:li:tag:a,b"], [ORDERS])


@pytest.mark.parametrize(("options", "status"), [({}, 422), ({"version": "v1.7.0"}, 200)])
def test_the_aspects_of_1_7_need_that_version(options, status):
    with Sandbox(**options) as sandbox:
        assert send(sandbox, proposal(ORDERS, "usageFeatures", {})).status == status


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


def test_an_asynchronous_failure_touches_only_its_item(sandbox):
    send(sandbox, described("first"))
    assert send(sandbox, described("again", change="CREATE"), described("x", RAW), asynchronous=True).status == 200
    assert sandbox.urns() == [ORDERS, RAW]
    assert "already exists" in sandbox.dropped[0].reason


def test_only_the_final_state_of_a_synchronous_batch_is_stored(sandbox):
    send(sandbox, described("a"), described("b"))
    assert [value["description"] for value in sandbox.history(ORDERS, "datasetProperties")] == ["b"]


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


def test_a_snapshot_is_split_and_trimmed(sandbox):
    aspects = [{"com.linkedin.common.Status": {"removed": False, "colour": "red"}}]
    snapshot = {"com.linkedin.metadata.snapshot.DataJobSnapshot": {"urn": JOB, "aspects": aspects}}
    assert call(sandbox, "POST", "/entities", {"entity": {"value": snapshot}}, action="ingest").status == 200
    assert sandbox.dump() == {JOB: {"status": {"removed": False}}}
