import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import (
    JOB,
    ORDERS,
    RAW,
    STAMP,
    call,
    column,
    column_lineage,
    described,
    field,
    operation,
    proposal,
    schema,
    send,
    tags,
    upstreams,
    write,
)

PLATFORM, VERSIONED, TIMESERIES = (
    "PlatformEvent_v1",
    "MetadataChangeLog_Versioned_v1",
    "MetadataChangeLog_Timeseries_v1",
)
ANA, RUN = "urn:li:corpuser:ana", "urn:li:dataProcessInstance:1"
PROPERTY = "urn:li:structuredProperty:retention"


def poll(sandbox, topic=PLATFORM, **query):
    return call(sandbox, "GET", "/openapi/v1/events/poll", topic=topic, **{"pollTimeoutSeconds": 0, **query})


def records(sandbox, topic, **query):
    page = poll(sandbox, topic, **(query or {"lookbackWindowDays": 1})).json()
    return [json.loads(event["value"]) for event in page["events"]]


def unpack(generic):
    return json.loads(generic["value"].encode("latin-1"))


def platform_events(sandbox, name="entityChangeEvent", **query):
    return [unpack(record["payload"]) for record in records(sandbox, PLATFORM, **query) if record["name"] == name]


def owners(kind):
    return {"owners": [{"owner": ANA, "type": kind}]}


def retention(days):
    return {"properties": [{"propertyUrn": PROPERTY, "values": [{"double": days}]}]}


def deprecation(deprecated):
    return {"deprecated": deprecated, "note": "", "actor": ANA}


def column_change(operation, name, kind):
    parameters = {"fieldPath": name, "fieldUrn": field(ORDERS, name), "nullable": False, "modificationCategory": kind}
    return "TECHNICAL_SCHEMA", operation, parameters


CASES = [
    (
        "globalTags",
        tags("a", "b"),
        tags("b", "c"),
        [("TAG", "REMOVE", {"tagUrn": "urn:li:tag:a"}), ("TAG", "ADD", {"tagUrn": "urn:li:tag:c"})],
    ),
    (
        "glossaryTerms",
        None,
        {"terms": [{"urn": "urn:li:glossaryTerm:a"}], "auditStamp": STAMP},
        [("GLOSSARY_TERM", "ADD", {"termUrn": "urn:li:glossaryTerm:a"})],
    ),
    (
        "ownership",
        owners("NONE"),
        owners("DATA_STEWARD"),
        [("OWNERSHIP", "MODIFY", {"ownerUrn": ANA, "ownerType": "DATA_STEWARD"})],
    ),
    (
        "domains",
        {"domains": ["urn:li:domain:a"]},
        {"domains": []},
        [("DOMAIN", "REMOVE", {"domainUrn": "urn:li:domain:a"})],
    ),
    (
        "structuredProperties",
        retention(1.0),
        retention(2.5),
        [("STRUCTURED_PROPERTY", "MODIFY", {"propertyUrn": PROPERTY, "propertyValues": "[2.5]"})],
    ),
    ("deprecation", None, deprecation(True), [("DEPRECATION", "MODIFY", {"status": "DEPRECATED"})]),
    ("deprecation", deprecation(True), deprecation(False), [("DEPRECATION", "MODIFY", {"status": "ACTIVE"})]),
    (
        "datasetProperties",
        {"description": "a"},
        {"description": "é😀"},
        [("DOCUMENTATION", "MODIFY", {"description": "é😀", "previousDescription": "a"})],
    ),
    ("editableDatasetProperties", {"description": "a"}, {}, [("DOCUMENTATION", "REMOVE", {"description": "a"})]),
    ("status", None, {"removed": False}, [("LIFECYCLE", "REINSTATE", None)]),
    ("status", {"removed": False}, {"removed": True}, [("LIFECYCLE", "SOFT_DELETE", None)]),
    (
        "schemaMetadata",
        schema(column("a"), column("b", "DATE"), column("c", "BLOB")),
        schema(column("a", "INT"), column("day", "DATE"), column("e")),
        [
            column_change("MODIFY", "a", "TYPE_CHANGE"),
            column_change("MODIFY", "b", "RENAME"),
            column_change("ADD", "e", "OTHER"),
            column_change("REMOVE", "c", "OTHER"),
        ],
    ),
    (
        "editableSchemaMetadata",
        None,
        {"editableSchemaFieldInfo": [{"fieldPath": "id", "globalTags": tags("a")}]},
        [("TAG", "ADD", {"fieldPath": "id", "parentUrn": ORDERS, "tagUrn": "urn:li:tag:a"})],
    ),
    ("operation", None, operation(1), []),
    ("upstreamLineage", None, upstreams(RAW), []),
]


@pytest.mark.parametrize(("name", "old", "new", "expected"), CASES)
def test_entity_change_events(sandbox, name, old, new, expected):
    write(sandbox, ORDERS, *((name, old) if old else ("subTypes", {"typeNames": []})))
    offset = poll(sandbox).json()["offsetId"]
    write(sandbox, ORDERS, name, new)

    events = platform_events(sandbox, offsetId=offset)
    assert [(event["category"], event["operation"], event.get("parameters")) for event in events] == expected


def test_an_entity_is_created_and_hard_deleted(sandbox):
    write(sandbox, JOB, "subTypes", {"typeNames": []})
    call(sandbox, "POST", "/entities", {"urn": JOB}, action="delete")
    seen = [(event["entityType"], event["operation"]) for event in platform_events(sandbox)]
    assert seen == [("dataJob", "CREATE"), ("dataJob", "HARD_DELETE")]


def test_a_run_event_knows_its_job_only_if_that_was_written_earlier(sandbox):
    result = {"type": "FAILURE", "nativeResultType": "airflow"}
    send(
        sandbox,
        proposal(RUN, "dataProcessInstanceRelationships", {"parentTemplate": JOB, "upstreamInstances": []}),
        proposal(RUN, "dataProcessInstanceRunEvent", {"timestampMillis": 1, "status": "STARTED"}),
    )
    write(sandbox, RUN, "dataProcessInstanceRunEvent", {"timestampMillis": 2, "status": "COMPLETE", "result": result})
    seen = [(event["operation"], event.get("parameters")) for event in platform_events(sandbox)]
    assert seen == [("STARTED", None), ("COMPLETED", {"runResult": "FAILURE", "dataJobUrn": JOB})]


def test_relationship_events_cover_tables_and_columns(sandbox):
    write(
        sandbox,
        ORDERS,
        "upstreamLineage",
        upstreams(RAW, columns=[column_lineage(field(ORDERS, "a"), field(RAW, "b"))]),
    )
    write(sandbox, ORDERS, "upstreamLineage", upstreams(RAW))
    events = platform_events(sandbox, "relationshipChangeEvent")
    assert [(event["operation"], event["sourceUrn"], event["destinationUrn"]) for event in events] == [
        ("ADD", ORDERS, RAW),
        ("ADD", field(ORDERS, "a"), field(RAW, "b")),
        ("REMOVE", field(ORDERS, "a"), field(RAW, "b")),
    ]


def test_the_log_is_in_avro_json_and_silent_on_unchanged_aspects_but_for_lineage(sandbox):
    for text in ("a", "é", "é"):
        send(sandbox, described(text), proposal(ORDERS, "upstreamLineage", upstreams(RAW)))
    write(sandbox, ORDERS, "operation", operation(1))

    log = records(sandbox, VERSIONED)[3:]
    assert [(record["aspectName"]["string"], record["changeType"]) for record in log] == [
        ("datasetProperties", "UPSERT"),
        ("upstreamLineage", "UPSERT"),
        ("datasetProperties", "UPSERT"),
        ("upstreamLineage", "RESTATE"),
        ("upstreamLineage", "RESTATE"),
    ]
    values = [log[2][key]["com.linkedin.pegasus2avro.mxe.GenericAspect"] for key in ("previousAspectValue", "aspect")]
    assert [unpack(value) for value in values] == [{"description": "a"}, {"description": "é"}]
    assert [record["aspectName"] for record in records(sandbox, TIMESERIES)] == [{"string": "operation"}]


def test_paging_starts_at_the_end_and_jumps_over_expired_events(sandbox):
    def next_offset(page):
        return page["count"], json.loads(base64.b64decode(page["offsetId"]))[f"{TIMESERIES}-0"]

    write(sandbox, ORDERS, "operation", operation(0))
    first = poll(sandbox, TIMESERIES).json()
    send(sandbox, *(proposal(ORDERS, "operation", operation(time)) for time in (1, 2, 3)))
    second = poll(sandbox, TIMESERIES, offsetId=first["offsetId"], limit=2).json()
    sandbox.expire_events()
    write(sandbox, ORDERS, "operation", operation(4))
    third = poll(sandbox, TIMESERIES, offsetId=second["offsetId"]).json()
    assert [next_offset(page) for page in (first, second, third)] == [(0, 1), (2, 3), (1, 5)]


def test_a_poll_waits_for_a_full_page(sandbox):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(poll, sandbox, TIMESERIES, lookbackWindowDays=1, limit=2, pollTimeoutSeconds=10)
        sandbox.wait_for(lambda: sandbox.requests)
        for time in (1, 2):
            write(sandbox, ORDERS, "operation", operation(time))
        assert waiting.result().json()["count"] == 2


@pytest.mark.parametrize("query", [{"topic": "Other"}, {"offsetId": "%%"}, {"offsetId": "e30="}])
def test_a_bad_topic_or_offset_is_a_500(sandbox, query):
    answer = poll(sandbox, **query)
    assert (answer.status, list(answer.json())) == (500, ["errorMessage"])


def test_an_older_server_has_one_topic_and_another_name_for_owners():
    with Sandbox(older=True) as sandbox:
        write(sandbox, ORDERS, "ownership", owners("NONE"))
        assert platform_events(sandbox)[-1]["category"] == "OWNER"
        assert poll(sandbox, VERSIONED).status == 500


def test_offsets_outlive_a_restart(tmp_path):
    with Sandbox(database=tmp_path / "catalog.db") as sandbox:
        write(sandbox, ORDERS, "globalTags", tags("a"))
        offset = poll(sandbox).json()["offsetId"]
        write(sandbox, ORDERS, "globalTags", tags("a", "b"))
    with Sandbox(database=tmp_path / "catalog.db") as sandbox:
        assert [event["modifier"] for event in platform_events(sandbox, offsetId=offset)] == ["urn:li:tag:b"]
