"""What only a sandbox can be made to do with its events. The rest is in tests/contract/."""

import json

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.sandbox.store import now_ms
from tests.support.topics import TIMESERIES, VERSIONED, end_of, partitions, poll, unpack
from tests.support.wire import JOB, ORDERS, operation, proposal, send, tags, write

RUN = "urn:li:dataProcessInstance:1"


def entity_changes(sandbox, **query):
    page = poll(sandbox, pollTimeoutSeconds=0, **(query or {"lookbackWindowDays": 1})).json()
    records = [json.loads(event["value"]) for event in page["events"]]
    return [unpack(record["payload"]) for record in records if record["name"] == "entityChangeEvent"]


def page_of(sandbox, **query):
    page = poll(sandbox, TIMESERIES, pollTimeoutSeconds=0, **query).json()
    return page["count"], *partitions(page["offsetId"]).values()


def test_a_run_event_does_not_know_a_job_that_came_in_the_same_batch(sandbox):
    send(
        sandbox,
        proposal(RUN, "dataProcessInstanceRelationships", {"parentTemplate": JOB, "upstreamInstances": []}),
        proposal(RUN, "dataProcessInstanceRunEvent", {"timestampMillis": 1, "status": "STARTED"}),
    )
    assert [(event["operation"], event.get("parameters")) for event in entity_changes(sandbox)] == [("STARTED", None)]


def test_an_expired_offset_gives_nothing_and_a_look_back_gives_what_is_kept(sandbox):
    expired = end_of(sandbox, TIMESERIES)
    write(sandbox, ORDERS, "operation", operation(1))
    sandbox.expire_events()
    write(sandbox, ORDERS, "operation", operation(2))
    assert [page_of(sandbox, offsetId=expired), page_of(sandbox, lookbackWindowDays=1)] == [(0, 0), (1, 2)]


@pytest.mark.parametrize(("days", "count"), [(0, 0), (1, 1)])
def test_a_look_back_that_finds_nothing_so_new_starts_at_the_beginning(sandbox, monkeypatch, days, count):
    write(sandbox, ORDERS, "operation", operation(1))
    monkeypatch.setattr("airflow_provider_metahub.sandbox.routes.poll.now_ms", lambda: now_ms() + 3 * 86_400_000)
    assert page_of(sandbox, lookbackWindowDays=days) == (count, 1)


def test_an_older_server_has_one_topic_and_another_name_for_owners():
    with Sandbox(older=True) as sandbox:
        write(sandbox, ORDERS, "ownership", {"owners": [{"owner": "urn:li:corpuser:ana", "type": "NONE"}]})
        assert entity_changes(sandbox)[-1]["category"] == "OWNER"
        assert poll(sandbox, VERSIONED).status == 500


def test_offsets_outlive_a_restart(tmp_path):
    with Sandbox(database=tmp_path / "catalog.db") as sandbox:
        write(sandbox, ORDERS, "globalTags", tags("a"))
        offset = end_of(sandbox)
        write(sandbox, ORDERS, "globalTags", tags("a", "b"))
    with Sandbox(database=tmp_path / "catalog.db") as sandbox:
        assert [event["modifier"] for event in entity_changes(sandbox, offsetId=offset)] == ["urn:li:tag:b"]
