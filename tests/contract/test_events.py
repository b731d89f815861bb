"""The events that each change causes."""

import io
import json
import uuid
from contextlib import closing
from itertools import dropwhile

import fastavro
import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.support.topics import TIMESERIES, VERSIONED, Recording, unpack
from tests.support.wire import (
    STAMP,
    column,
    column_lineage,
    entity_path,
    field,
    operation,
    proposal,
    schema,
    tags,
    upstreams,
)

ANA, SYSTEM = "urn:li:corpuser:ana", "urn:li:corpuser:__datahub_system"
AVRO = "com.linkedin.pegasus2avro"
# Later releases add parameters, which are marked with a plus below.
DETAILS = {"+context": "{}", "+sourceDetails": "{}"}


def caused(catalog, urn, change, name="entityChangeEvent"):
    """The platform events of `change()`. One entity's events keep their order, so two others fence them in."""
    recording, fences = Recording(catalog), [f"urn:li:domain:fence{uuid.uuid4().hex}" for _ in range(2)]
    catalog.write(urn, "subTypes", {"typeNames": []})
    catalog.write(urn, "domains", {"domains": fences[:1]})
    change()
    catalog.write(urn, "domains", {"domains": fences[1:]})
    fenced = name if catalog.release > (1, 3) else "entityChangeEvent"
    catalog.wait_for(lambda: fences[1] in json.dumps(recording.events(fenced)))
    events = recording.events(name)
    if name == fenced:
        events = dropwhile(lambda event: fences[0] not in json.dumps(event), events)
    return [event for event in events if "urn:li:domain:fence" not in json.dumps(event)]


def changes(catalog, name, old, new):
    urn = catalog.dataset()
    if old is not None:
        catalog.write(urn, name, old)
    return sorted(map(gist, caused(catalog, urn, lambda: catalog.write(urn, name, new))), key=lambda one: one[:3])


def gist(event):
    return event["category"], event["operation"], event.get("modifier", ""), event.get("parameters") or {}


def expect(catalog, category, operation, modifier="", **parameters):
    is_new = catalog.release > (1, 3)
    known = {key.lstrip("+"): value for key, value in parameters.items() if is_new or not key.startswith("+")}
    return category, operation, modifier, known


def deprecation(deprecated):
    return {"deprecated": deprecated, "note": "why", "actor": ANA}


def test_tags(catalog):
    assert changes(catalog, "globalTags", tags("a", "b"), tags("b", "c")) == [
        expect(catalog, "TAG", "ADD", "urn:li:tag:c", tagUrn="urn:li:tag:c", **DETAILS),
        expect(catalog, "TAG", "REMOVE", "urn:li:tag:a", tagUrn="urn:li:tag:a", **DETAILS),
    ]


def test_terms(catalog):
    term = "urn:li:glossaryTerm:a"
    assert changes(catalog, "glossaryTerms", None, {"terms": [{"urn": term}], "auditStamp": STAMP}) == [
        expect(catalog, "GLOSSARY_TERM", "ADD", term, termUrn=term, **DETAILS)
    ]


def test_only_the_first_domain_counts(catalog):
    urn, recording, domains = catalog.dataset(), Recording(catalog), ["urn:li:domain:a", "urn:li:domain:b"]
    catalog.write(urn, "domains", {"domains": domains})
    catalog.write(urn, "domains", {"domains": []})
    catalog.wait_for(lambda: "REMOVE" in [event["operation"] for event in recording.events()])
    assert [gist(event) for event in recording.events() if event["category"] == "DOMAIN"] == [
        expect(catalog, "DOMAIN", operation, domains[0], domainUrn=domains[0], **DETAILS)
        for operation in ("ADD", "REMOVE")
    ]


def test_an_owner_of_another_type_is_modified_on_1_3_and_replaced_later(catalog):
    old, new = ({"owners": [{"owner": ANA, "type": kind}]} for kind in ("NONE", "DATA_STEWARD"))
    seen = [(*one[:3], one[3]["ownerUrn"], one[3]["ownerType"]) for one in changes(catalog, "ownership", old, new)]
    replaced = [("OWNERSHIP", "ADD", ANA, ANA, "DATA_STEWARD"), ("OWNERSHIP", "REMOVE", ANA, ANA, "NONE")]
    assert seen == (
        replaced if catalog.release > (1, 3) else [("OWNER", "MODIFY", "DATA_STEWARD", ANA, "DATA_STEWARD")]
    )


def test_structured_properties_give_events_after_1_3(catalog):
    retention = catalog.urn("structuredProperty", "retention")
    definition = {"qualifiedName": catalog.name("retention"), "valueType": "urn:li:dataType:datahub.number"}
    catalog.write(retention, "propertyDefinition", definition | {"entityTypes": ["urn:li:entityType:datahub.dataset"]})
    old, new = ({"properties": [{"propertyUrn": retention, "values": [{"double": days}]}]} for days in (1.0, 2.5))
    seen = [(*one[:3], one[3]["propertyValues"]) for one in changes(catalog, "structuredProperties", old, new)]
    assert seen == [("STRUCTURED_PROPERTY", "MODIFY", retention, "[2.5]")] * (catalog.release > (1, 3))


@pytest.mark.parametrize(
    ("name", "old", "new", "category", "operation", "parameters"),
    [
        ("deprecation", None, deprecation(True), "DEPRECATION", "MODIFY", {"status": "DEPRECATED", "+note": "why"}),
        ("deprecation", deprecation(True), deprecation(False), "DEPRECATION", "MODIFY", {"status": "ACTIVE"}),
        ("editableDatasetProperties", {"description": "a"}, {}, "DOCUMENTATION", "REMOVE", {"description": "a"}),
        ("status", {"removed": False}, {"removed": True}, "LIFECYCLE", "SOFT_DELETE", {}),
        ("status", {"removed": True}, {"removed": False}, "LIFECYCLE", "REINSTATE", {}),
    ],
)
def test_a_change_with_one_event(catalog, name, old, new, category, operation, parameters):
    assert changes(catalog, name, old, new) == [expect(catalog, category, operation, **parameters)]


def test_a_description_gives_its_event_twice_on_1_3(catalog):
    event = expect(catalog, "DOCUMENTATION", "MODIFY", description="é😀")
    seen = changes(catalog, "datasetProperties", {"description": "a"}, {"description": "é😀"})
    assert seen == [event] * (1 if catalog.release > (1, 3) else 2)


def test_the_first_status_reinstates_only_on_1_3(catalog):
    seen = changes(catalog, "status", None, {"removed": False})
    assert seen == [expect(catalog, "LIFECYCLE", "REINSTATE")] * (catalog.release <= (1, 3))


def test_columns(catalog):
    def change(operation, name, kind):
        urn = field(catalog.dataset(), name)
        parameters = {"fieldPath": name, "fieldUrn": urn, "nullable": False, "modificationCategory": kind}
        return "TECHNICAL_SCHEMA", operation, urn, parameters

    old = schema(column("a"), column("b", "DATE"), column("f", "BLOB"))
    new = schema(column("a", "INT"), column("day", "DATE"), column("e"))
    assert changes(catalog, "schemaMetadata", old, new) == [
        change("ADD", "e", "OTHER"),
        change("MODIFY", "a", "TYPE_CHANGE"),
        change("MODIFY", "b", "RENAME"),
        change("REMOVE", "f", "OTHER"),
    ]


def test_a_tag_of_a_column_is_reported_on_the_column(catalog):
    urn, tagged = catalog.dataset(), {"editableSchemaFieldInfo": [{"fieldPath": "id", "globalTags": tags("a")}]}
    recording = Recording(catalog)
    catalog.write(urn, "editableSchemaMetadata", tagged)
    [event] = catalog.wait_for(lambda: [event for event in recording.events() if event["category"] == "TAG"])
    parent = urn if catalog.release > (1, 3) else field(urn, "id")
    parameters = {"fieldPath": "id", "parentUrn": parent, "tagUrn": "urn:li:tag:a", "+context": "{}"}
    assert (event["entityType"], event["entityUrn"]) == ("schemaField", field(urn, "id"))
    assert gist(event) == expect(catalog, "TAG", "ADD", "urn:li:tag:a", **parameters)


def test_lineage_gives_no_entity_change(catalog):
    assert changes(catalog, "upstreamLineage", None, upstreams(catalog.dataset("raw"))) == []


def test_edges_of_tables_and_columns_give_relationship_events_after_1_3(catalog):
    orders, raw = catalog.dataset(), catalog.dataset("raw")
    columns = field(orders, "a"), field(raw, "b")

    def change():
        catalog.write(orders, "upstreamLineage", upstreams(raw, columns=[column_lineage(*columns)]))
        catalog.write(orders, "upstreamLineage", upstreams(raw))

    events = caused(catalog, orders, change, "relationshipChangeEvent")
    seen = sorted(
        (one["operation"], one["relationshipType"], one["sourceUrn"], one["destinationUrn"]) for one in events
    )
    of_columns = [(each, "DownstreamOf", one, columns[1]) for each in ("ADD", "REMOVE") for one in (orders, columns[0])]
    edges = [("ADD", "DownstreamOf", orders, raw), *of_columns]
    assert seen == (edges if catalog.release > (1, 3) else [])


def test_an_entity_is_created_and_hard_deleted(catalog):
    recording, job = Recording(catalog), catalog.job()
    catalog.write(job, "subTypes", {"typeNames": []})
    catalog.call("POST", "/entities", {"urn": job}, action="delete")
    catalog.wait_for(lambda: len(recording.events()) >= 2)
    seen = [(event["entityType"], event["entityUrn"], *gist(event)[:2]) for event in recording.events()]
    assert seen == [("dataJob", job, "LIFECYCLE", "CREATE"), ("dataJob", job, "LIFECYCLE", "HARD_DELETE")]


def test_runs_and_assertions_give_events_and_operations_give_none(catalog):
    recording, job, orders = Recording(catalog), catalog.job(), catalog.dataset()
    run, assertion = catalog.urn("dataProcessInstance", "run"), catalog.urn("assertion", "fresh")
    result = {"type": "FAILURE", "nativeResultType": "airflow"}
    checked = {"timestampMillis": 3, "runId": "r", "asserteeUrn": orders, "assertionUrn": assertion}

    def seen():
        return [(event["entityUrn"], *gist(event)) for event in recording.events() if event["category"] != "LIFECYCLE"]

    catalog.write(orders, "operation", operation(1))
    catalog.write(run, "dataProcessInstanceRelationships", {"parentTemplate": job, "upstreamInstances": []})
    catalog.write(run, "dataProcessInstanceRunEvent", {"timestampMillis": 1, "status": "STARTED", "attempt": 2})
    catalog.write(run, "dataProcessInstanceRunEvent", {"timestampMillis": 2, "status": "COMPLETE", "result": result})
    catalog.wait_for(lambda: len(seen()) >= 2)
    catalog.write(assertion, "assertionRunEvent", checked | {"status": "COMPLETE", "result": {"type": "FAILURE"}})
    catalog.wait_for(lambda: len(seen()) >= 3)
    outcome = {"assertionResult": "FAILURE", "asserteeUrn": orders, "runId": "r", "runResult": "COMPLETE"}
    assert seen() == [
        (run, "RUN", "STARTED", "", {"attempt": 2, "dataJobUrn": job}),
        (run, "RUN", "COMPLETED", "", {"runResult": "FAILURE", "dataJobUrn": job}),
        (assertion, "RUN", "COMPLETED", "", outcome),
    ]


def log_of(catalog, change):
    """The versioned log's records of `change(urn)`, on a dataset that exists."""
    urn, recording = catalog.dataset(), Recording(catalog, VERSIONED)

    def fences():
        names = [record["aspectName"]["string"] for record in recording.records()]
        return [number for number, name in enumerate(names) if name == "institutionalMemory"]

    catalog.write(urn, "subTypes", {"typeNames": []})
    catalog.write(urn, "institutionalMemory", {"elements": []})
    change(urn)
    link = {"url": "http://127.0.0.1/", "description": "", "createStamp": STAMP}
    catalog.write(urn, "institutionalMemory", {"elements": [link]})
    first, last = catalog.wait_for(lambda: len(found := fences()) == 2 and found)
    return recording.records()[first + 1 : last]


def kinds(records):
    return [(record["aspectName"]["string"], record["changeType"]) for record in records]


def value_of(record, key="aspect"):
    return record[key] and unpack(record[key][f"{AVRO}.mxe.GenericAspect"])


def stamp_of(record):
    return record["created"][f"{AVRO}.common.AuditStamp"]


def test_the_log_has_whole_values_with_a_character_for_each_byte_also_after_a_patch(catalog):
    def change(urn):
        catalog.write(urn, "datasetProperties", {"name": "é😀", "description": "a"})
        catalog.write(urn, "datasetProperties", [{"op": "add", "path": "/description", "value": "b"}], "PATCH")

    first, second = log = log_of(catalog, change)
    values = [value_of(second, key) for key in ("previousAspectValue", "aspect")]
    assert kinds(log) == [("datasetProperties", "UPSERT")] * 2
    assert value_of(first, "previousAspectValue") is None
    assert [(value["name"], value["description"]) for value in values] == [("é😀", "a"), ("é😀", "b")]


def test_the_log_is_silent_on_an_unchanged_aspect_but_for_lineage(catalog):
    stamped = {"upstreams": [{"dataset": catalog.dataset("raw"), "type": "COPY", "auditStamp": STAMP}]}

    def change(urn):
        for name, value in [("globalTags", tags("a")), ("upstreamLineage", stamped)] * 2:
            catalog.write(urn, name, value)

    assert kinds(log_of(catalog, change)) == [("globalTags", "UPSERT"), *[("upstreamLineage", "UPSERT")] * 2]


def test_a_run_id_that_was_not_sent_is_null_in_the_log(catalog):
    metadata = {"systemMetadata": {"lastObserved": 5}}
    [record] = log_of(catalog, lambda urn: catalog.write(urn, "globalTags", tags("a"), **metadata))
    assert record["systemMetadata"][f"{AVRO}.mxe.SystemMetadata"]["runId"] is None


def test_a_write_is_stamped_with_its_user_and_the_delete_of_an_aspect_with_the_system(catalog):
    def change(urn):
        catalog.write(urn, "globalTags", tags("a"))
        assert catalog.call("DELETE", entity_path(urn, "globalTags")).status == 200

    recording, user = Recording(catalog), catalog.graphql("{ me { corpUser { urn } } }")["me"]["corpUser"]["urn"]
    written, deleted = log = log_of(catalog, change)
    assert kinds(log) == [("globalTags", "UPSERT"), ("globalTags", "DELETE")]
    assert (value_of(deleted), value_of(deleted, "previousAspectValue")) == (None, tags("a"))
    assert [stamp_of(record)["actor"] for record in log] == [user, SYSTEM]
    added = catalog.wait_for(lambda: [event for event in recording.events() if event["category"] == "TAG"])[0]
    assert added["auditStamp"] == {key: stamp_of(written)[key] for key in ("time", "actor")}


def test_a_hard_delete_is_one_record_of_the_key(catalog):
    def change(urn):
        catalog.call("POST", "/entities", {"urn": urn}, action="delete")

    assert [kind for kind in kinds(log_of(catalog, change)) if kind[1] == "DELETE"] == [("datasetKey", "DELETE")]


def test_timeseries_have_a_log_of_their_own_without_previous_values(catalog):
    recording = Recording(catalog, TIMESERIES)
    assert log_of(catalog, lambda urn: [catalog.write(urn, "operation", operation(time)) for time in (1, 2)]) == []
    log = recording.wait_for(2)
    assert [(value_of(one)["timestampMillis"], one["previousAspectValue"]) for one in log] == [(1, None), (2, None)]


def test_kafka_has_each_event_under_its_key_framed_with_an_id_of_the_registry(kafka_catalog):
    catalog, urn, found = kafka_catalog, kafka_catalog.dataset(), {}
    routes = {catalog.topics[route]: route for route in ("mcl", "mcl_timeseries", "pe")}
    settings = {"bootstrap.servers": catalog.bootstrap, "group.id": catalog.prefix, "enable.auto.commit": False}

    def read_on():
        for message in consumer.consume(1000, 0.1):
            if (message.key() or b"").endswith(urn.encode()):
                path = f"/schema-registry/api/schemas/ids/{int.from_bytes(message.value()[:5])}"
                writer = fastavro.parse_schema(json.loads(catalog.call("GET", path).json()["schema"]))
                record = fastavro.schemaless_reader(io.BytesIO(message.value()[5:]), writer, None)
                found[routes[message.topic()], message.key().decode(), record.get("aspectName")] = record
        return found.keys() >= expected

    expected = {
        ("mcl", urn, "globalTags"),
        ("mcl_timeseries", urn, "operation"),
        ("pe", f"entityChangeEvent-{urn}", None),
    }
    with closing(Consumer(settings | {"log_level": 0})) as consumer:
        known = consumer.list_topics(timeout=60).topics
        places = [TopicPartition(topic, number) for topic in routes for number in known[topic].partitions]
        # A sandbox's topics are empty, and so new that the broker may not answer for them yet.
        ends = [0 if catalog.sandbox else consumer.get_watermark_offsets(place, timeout=60)[1] for place in places]
        consumer.assign([TopicPartition(one.topic, one.partition, end) for one, end in zip(places, ends, strict=True)])
        catalog.send(proposal(urn, "globalTags", tags("é")), proposal(urn, "operation", operation(1)))
        catalog.wait_for(read_on)
    assert json.loads(found["mcl", urn, "globalTags"]["aspect"]["value"]) == tags("é")
