import io
import json

import fastavro
import pytest
from confluent_kafka import Producer

from airflow_provider_metahub.model.avro import avro_schema
from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import ORDERS, RAW, call, operation, tags, unique_topics, write


def decoded(sandbox, message):
    number = int.from_bytes(message.value()[1:5])
    schema = json.loads(call(sandbox, "GET", f"/schema-registry/api/schemas/ids/{number}").json()["schema"])
    return fastavro.schemaless_reader(io.BytesIO(message.value()[5:]), schema)


def status(urn, value):
    record = {"entityType": "dataset", "entityUrn": urn, "changeType": "UPSERT", "aspectName": "status"}
    record["aspect"] = {"value": json.dumps(value).encode(), "contentType": "application/json"}
    fastavro.schemaless_writer(buffer := io.BytesIO(), avro_schema("MetadataChangeProposal"), record)
    return b"\0\0\0\0\x10" + buffer.getvalue()


def produce(kafka, topic, *values):
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "enable.idempotence": True})
    for value in values:
        producer.produce(topic, value, b"key")
    assert producer.flush(120) == 0


def test_each_event_is_published_once_across_a_restart(kafka, tmp_path):
    options = {
        "kafka": kafka.bootstrap,
        "topics": unique_topics("mcl_timeseries", "pe"),
        "database": tmp_path / "catalog.db",
    }
    with Sandbox(**options) as sandbox:
        write(sandbox, ORDERS, "operation", operation(1))
        sandbox.flush()
    with Sandbox(**options) as sandbox:
        write(sandbox, ORDERS, "globalTags", tags("é"))
        sandbox.flush()
        (logged,), events = (kafka.messages(name) for name in options["topics"].values())

        assert (logged.key().decode(), decoded(sandbox, logged)["aspectName"]) == (ORDERS, "operation")
        names = ["entityChangeEvent", "entityChangeEvent", "relationshipChangeEvent"]
        assert [event.key().decode() for event in events] == [f"{name}-{ORDERS}" for name in names]
        assert json.loads(decoded(sandbox, events[1])["payload"]["value"])["modifier"] == "urn:li:tag:é"


def test_proposals_are_consumed_and_bad_ones_go_to_the_failure_topic(kafka):
    names = unique_topics("mcp", "mcp_failed")
    with Sandbox(kafka=kafka.bootstrap, topics=names, version="v1.3.0") as sandbox:
        produce(kafka, names["mcp"], status(RAW, {"removed": 3}), status(ORDERS, {"removed": False}))

        assert sandbox.wait_for(sandbox.urns, 120) == [ORDERS]
        (message,) = sandbox.wait_for(lambda: kafka.messages(names["mcp_failed"]), 120)
        failure = decoded(sandbox, message)
        assert (failure["metadataChangeProposal"]["entityUrn"], "removed" in failure["error"]) == (RAW, True)


@pytest.mark.parametrize("garbage", [None, b"\0\0\0\0\x10\xff\xff"])
def test_the_consumer_stops_at_a_message_that_it_cannot_decode(kafka, garbage):
    name = kafka.topic("sandbox_mcp")
    produce(kafka, name, status(RAW, {}), garbage, status(ORDERS, {}))
    with Sandbox(kafka=kafka.bootstrap, topics={"mcp": name}) as sandbox:
        assert "stopped at offset 1" in sandbox.wait_for(lambda: sandbox.dropped, 120)[0].reason
    assert sandbox.urns() == [RAW]
