"""Queued writes, over REST and over Kafka, and their traces."""

import io
import json
import os

import fastavro
import pytest
from confluent_kafka import Producer

from tests.support.wire import described, proposal

DATASETS = "/openapi/v3/entity/dataset"


def description(catalog, urn):
    return (catalog.aspect(urn, "datasetProperties") or {}).get("description")


def drained(catalog, urn):
    """Wait for what was queued for this entity, by the time of a write that is queued after it."""
    time = int.from_bytes(os.urandom(4))
    catalog.send(proposal(urn, "status", {"removed": False}, systemMetadata={"lastObserved": time}), asynchronous=True)
    catalog.wait_for(lambda: (catalog.system_metadata(urn, "status") or {}).get("lastObserved") == time)


def traced(catalog, urn, text, **more):
    """The last status of a queued write in the server's database."""
    answer = catalog.call(
        "POST", DATASETS, [{"urn": urn, "datasetProperties": {"value": {"description": text}, **more}}]
    )
    assert answer.status == 202
    path = f"/openapi/v1/trace/write/{answer.headers['traceparent'].split('-')[1]}"
    drained(catalog, urn)
    query = {"onlyIncludeErrors": "false", "detailed": "true", "skipCache": "true"}

    def settled():
        trace = catalog.call("POST", path, {urn: ["datasetProperties"]}, **query).json()
        status = trace[urn]["datasetProperties"]["primaryStorage"]["writeStatus"]
        return status != "PENDING" and status

    return catalog.wait_for(settled)


def test_an_entitys_writes_keep_their_order_and_even_an_unchanged_one_shows_by_its_time(catalog):
    catalog.send(described("first", orders := catalog.dataset()))
    with catalog.slow_queue():
        for text in "abc":
            assert catalog.send(described(text, orders), asynchronous=True).json() == {"value": "success"}
        drained(catalog, orders)
        assert description(catalog, orders) == "c"
        drained(catalog, orders)


def test_a_failed_condition_is_accepted_and_costs_its_neighbours_nothing(catalog):
    orders, other = catalog.dataset(), catalog.dataset("other")
    catalog.send(described("first", orders))
    assert catalog.send(described("again", orders, "CREATE"), described("a", other), asynchronous=True).status == 200
    catalog.wait_for(lambda: catalog.exists(other))
    assert description(catalog, orders) == "first"


def test_an_unknown_aspect_is_refused_before_the_queue(catalog):
    assert catalog.send(proposal(catalog.dataset(), "usageFeatures", {}), asynchronous=True).status == 422


def test_a_trace_tells_a_stored_write_from_a_refused_one(catalog):
    orders = catalog.dataset()
    assert (traced(catalog, orders, "a"), traced(catalog, orders, "a")) == ("ACTIVE_STATE", "NO_OP")
    assert traced(catalog, catalog.dataset("guarded"), "a", headers={"If-Version-Match": "4"}) == "ERROR"


def test_a_proposal_on_the_topic_in_the_registrys_schema_is_stored(kafka_catalog):
    catalog, topic = kafka_catalog, kafka_catalog.topics["mcp"]
    schema_id = catalog.call("POST", f"/schema-registry/api/subjects/{topic}-value/versions", {"schema": "{}"}).json()[
        "id"
    ]
    schema = json.loads(catalog.call("GET", f"/schema-registry/api/schemas/ids/{schema_id}").json()["schema"])
    record = described("café", orders := catalog.dataset())
    record["aspect"]["value"] = '{"description": "café"}'.encode()
    fastavro.schemaless_writer(buffer := io.BytesIO(), schema, record)

    producer = Producer({"bootstrap.servers": catalog.bootstrap})
    producer.produce(topic, b"\0" + schema_id.to_bytes(4) + buffer.getvalue(), orders.encode())
    assert producer.flush(120) == 0

    assert catalog.wait_for(lambda: description(catalog, orders)) == "café"


def test_from_1_6_on_a_record_that_cannot_be_applied_takes_its_neighbours_with_it(catalog):
    if not (catalog.sandbox or os.environ.get("DATAHUB_IS_DISPOSABLE")):
        pytest.skip("it could cost other clients their queued records; set DATAHUB_IS_DISPOSABLE=1 if there are none")
    good = [catalog.dataset(f"t{number}") for number in range(20)]
    bad = proposal(catalog.job(), "dataJobInfo", [{"op": "add", "path": "/description", "value": "a"}], "PATCH")
    records = [described("a", urn) for urn in good]

    assert catalog.send(*records[:10], bad, *records[10:], asynchronous=True).status == 200
    # What is queued at once could be lost as well.
    last = catalog.dataset("last")
    catalog.wait_for(lambda: catalog.send(described("a", last), asynchronous=True) and catalog.exists(last))
    drained(catalog, last)

    assert all(map(catalog.exists, good)) == (catalog.release < (1, 6))
