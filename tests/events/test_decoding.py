import dataclasses
import json
import random

import fastavro
import pytest

from airflow_provider_metahub.errors import InvalidRecordError, RejectedError
from airflow_provider_metahub.events import EventEnvelope, EventFilter, RelationshipChangeEvent
from airflow_provider_metahub.events.decoding import Undecodable
from airflow_provider_metahub.events.http.poll import decode_polled
from airflow_provider_metahub.events.kafka.avro import AvroDecoder
from airflow_provider_metahub.events.kafka.prefilter import make_prefilter
from airflow_provider_metahub.model.avro import avro_schema
from tests.events import stream
from tests.events.stream import (
    CHANGE_LOG,
    ENTITY_CHANGE,
    RELATIONSHIP_CHANGE,
    STAMP,
    avro_json,
    framed,
    log_record,
    platform_record,
    tag_change,
)

EVERYTHING = EventFilter.of()
EDGE = {"sourceUrn": "urn:li:a:1", "destinationUrn": "urn:li:b:2", "relationshipType": "OwnedBy", "operation": "ADD"}


def schema_of(schema_id):
    if schema_id not in stream.SCHEMAS:
        raise RejectedError("no such schema", 404)
    return stream.schema(schema_id)


def decode(value, route="mcl"):
    return AvroDecoder(schema_of, EVERYTHING).decode(route, value, {"kafka": {"topic": "t", "offset": 7}})


@pytest.mark.parametrize(
    ("route", "record"),
    [
        ("mcl", log_record("東京.注文", "datasetProperties", {"description": "Größe 📦"})),
        ("mcl", log_record(changeType="DELETE", aspect=None, headers={"map": "x"})),
        ("pe", platform_record(tag_change("東京.注文", "é📦"))),
        ("pe", platform_record(EDGE | {"auditStamp": STAMP}, "relationshipChangeEvent")),
    ],
)
def test_both_transports_and_the_json_form_give_one_event_with_one_id(route, record):
    from_kafka = decode(framed(record), route)
    from_http = decode_polled(route, avro_json(record).encode(), EVERYTHING, {})
    restored = EventEnvelope.from_dict(json.loads(json.dumps(from_kafka.to_dict())))

    assert (from_http.id, from_http.event) == (from_kafka.id, from_kafka.event)
    assert restored.to_dict() == from_kafka.to_dict()
    assert from_kafka.time_ms == STAMP["time"]


def test_events_are_typed_and_aspects_decoded():
    logged = decode(framed(log_record(value={"description": "Größe 📦"})))
    edge = decode(framed(platform_record(EDGE | {"auditStamp": STAMP}, "relationshipChangeEvent")), "pe")

    assert logged.event.aspect.json() == logged.to_dict()["event"]["aspect"]["value"] == {"description": "Größe 📦"}
    assert logged.event.created.actor == "urn:li:corpuser:ana"
    assert isinstance(edge.event, RelationshipChangeEvent)


def test_system_metadata_gets_its_schemas_defaults_as_in_the_official_runner_and_keeps_the_id():
    nulls = dict.fromkeys(("lastObserved", "runId", "lastRunId"))
    defaults = {"lastObserved": 0, "runId": "no-run-id-provided", "lastRunId": "no-run-id-provided"}
    record = log_record(systemMetadata=nulls | {"lastRunId": "nightly"}, previousSystemMetadata=nulls)
    wanted = EventFilter.of(CHANGE_LOG, {"systemMetadata": {"runId": "no-run-id-provided"}})

    for found in (decode(framed(record)), decode_polled("mcl", avro_json(record).encode(), wanted, {})):
        assert found.event.systemMetadata == defaults | {"lastRunId": "nightly"}
        assert found.event.previousSystemMetadata == defaults
        assert found.id == "d6982f526a8b310467569f342f5209f0"


def test_the_id_is_stable_and_tells_events_apart():
    event = stream.tag_event()

    assert event.id == "b0c6df802f4ab69b1a49dddb8dc75e92"  # Run ids and tickets made from ids outlive a release.
    assert event.id != stream.tag_event(auditStamp=STAMP | {"time": STAMP["time"] + 1}).id
    assert dataclasses.replace(event, event=stream.tag_event(tag="gold").event).id == event.id


def test_an_unknown_platform_event_is_ignored():
    assert decode(framed(platform_record({}, "notificationRequest")), "pe") is None


@pytest.mark.parametrize(
    ("route", "value", "reason"),
    [
        ("mcl", None, "null"),
        ("mcl", b"", "framing"),
        ("mcl", b'{"entityType": "dataset"}', "framing"),
        ("mcl", b"\0\0\0\0\x63abc", "no schema 99"),
        ("mcl", framed(log_record())[:60], ""),
        ("mcl", framed(platform_record(tag_change())), "entityType"),
        ("pe", framed(log_record()), "no field 'name'"),
        ("pe", framed(platform_record({"category": "TAG"})), "entityType"),
        ("pe", framed(platform_record([])), "object"),
    ],
)
def test_a_bad_message_is_reported_with_its_place(route, value, reason):
    found = decode(value, route)

    assert isinstance(found, Undecodable)
    assert found.value == value
    assert "topic t, offset 7" in str(found)
    assert reason in found.reason


def test_damaged_bytes_never_raise():
    rng, decoder = random.Random(5), AvroDecoder(schema_of, EventFilter.of(CHANGE_LOG, {"aspectName": "status"}))
    outcomes = set()
    for _ in range(3000):
        route, record = rng.choice([("mcl", log_record()), ("pe", platform_record(tag_change()))])
        value = bytearray(framed(record))
        start = rng.randrange(5, len(value))
        value[start : start + rng.randint(0, 6)] = rng.randbytes(rng.randint(0, 6))
        decoder.rejects(bytes(value))
        outcomes.add(type(decoder.decode(route, bytes(value), {})))
    assert outcomes == {EventEnvelope, Undecodable, type(None)}


@pytest.mark.parametrize("data", [{}, {"event_type": "Other", "event": {}}, {"event_type": CHANGE_LOG, "event": 1}])
def test_from_dict_refuses_what_is_no_event(data):
    with pytest.raises(InvalidRecordError, match="Not an event"):
        EventEnvelope.from_dict(data)


@pytest.mark.parametrize(
    "predicate",
    [
        {"aspectName": "status"},
        {"entityType": "chart", "changeType": ["DELETE", "RESTATE"]},
        {"entityUrn": {"$regex": "é"}},
        [{"aspectName": {"$not": "status"}, "aspect": {"value": {"removed": True}}}, {"entityType": "chart"}],
    ],
)
def test_the_screen_rejects_only_what_the_filter_would(predicate):
    rng, wanted = random.Random(1), EventFilter.of(CHANGE_LOG, predicate)
    rejects, rejected = make_prefilter(stream.schema(18), wanted), 0
    for _ in range(400):
        record = log_record(
            entityType=rng.choice(["dataset", "dataset", "chart", "x" * 70]),
            entityUrn=rng.choice([None, *(rng.choice("aé") * n for n in (0, 31, 32, 63, 64, 500, 8191, 8192))]),
            changeType=rng.choice(["UPSERT", "DELETE", "RESTATE"]),
            aspectName=rng.choice(["status", "status", "domains", "domains", None, "", "y" * 70]),
            entityKeyAspect=rng.choice([None, None, None, {"value": b"{}", "contentType": "application/json"}]),
            value={"removed": rng.random() < 0.5},
        )
        if rejects(value := framed(record)):
            rejected += 1
            assert not wanted.matches(decode(value))
    assert rejected > 10


def test_another_writer_layout_gets_no_screen():
    reordered = avro_schema("MetadataChangeLog")
    reordered["fields"].insert(1, {"name": "tenant", "type": "string"})

    assert make_prefilter(fastavro.parse_schema(reordered), EVERYTHING) is None


@pytest.mark.parametrize(
    ("event_type", "predicate"),
    [
        (ENTITY_CHANGE, {"modifier": "urn:li:tag:é"}),
        (ENTITY_CHANGE, {"modifier": None, "operation": ["ADD", "MODIFY"], "entityUrn": {"$regex": "é"}}),
        (ENTITY_CHANGE, [{"operation": "ADD", "parameters": {"tagUrn": "urn:li:tag:a"}}, {"category": "OWNER"}]),
        ([ENTITY_CHANGE, RELATIONSHIP_CHANGE], {"relationshipType": {"$exists": True}, "operation": "ADD"}),
        (RELATIONSHIP_CHANGE, None),
    ],
)
def test_the_screen_of_platform_events_rejects_only_sound_events_that_the_filter_would(event_type, predicate):
    rng, wanted = random.Random(2), EventFilter.of(event_type, predicate)
    rejects, rejected = make_prefilter(stream.schema(4), wanted), 0
    for _ in range(300):
        name, operation = rng.choice(["a", "é", "\n application/json" * 500]), rng.choice(["ADD", "REMOVE"])
        change = tag_change(name, rng.choice("aé"), operation=operation, **rng.choice([{}, {"modifier": None}]))
        edge = EDGE | {"auditStamp": STAMP, "operation": operation}
        sound = [platform_record(change), platform_record(edge, "relationshipChangeEvent")]
        assert not rejects(framed(platform_record(edge)))
        assert not rejects(framed(sound[0])[:-1])
        if rejects(value := framed(rng.choice(sound))):
            rejected += 1
            assert not wanted.matches(decode(value, "pe"))
    assert rejected > 10
