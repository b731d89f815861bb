"""One record that the server cannot apply, among 200 good ones."""

import json

import pytest

from airflow_provider_metahub.model import PropertiesPatch, TagsPatch, hard_delete
from airflow_provider_metahub.transport import MetahubClient, MetahubKafkaEmitter, MetahubRestEmitter
from tests.ingestion.recipes import file_source, ingest, record, run
from tests.support.wire import column, operation, schema

GOOD = {
    "datasetProperties": {"description": "Good"},
    "editableDatasetProperties": {"description": "Better"},
    "globalTags": {"tags": []},
    "status": {"removed": False},
    "subTypes": {"typeNames": ["Table"]},
}
REST = {
    "default": {},
    "OPENAPI": {"endpoint": "OPENAPI"},
    "queued batches": {"emit_mode": "ASYNC"},
    "queued singly": {"emit_mode": "ASYNC", "mode": "ASYNC"},
    "queued over OPENAPI": {"emit_mode": "ASYNC", "endpoint": "OPENAPI"},
    "traced": {"emit_mode": "ASYNC_WAIT"},
}


def bad_records(catalog):
    """One of each kind, by URN."""
    undefined = {"propertyUrn": catalog.urn("structuredProperty", "undefined"), "values": [{"string": "a"}]}
    catalog.write(catalog.dataset("created"), "status", {"removed": False})
    records = [
        PropertiesPatch(catalog.job("absent")).set_description("a").to_obj(),
        record(catalog.dataset("undefined"), "structuredProperties", {"properties": [undefined]}),
        record(catalog.dataset("too_new"), "usageFeatures", {}),
        record(catalog.dataset("guarded"), "status", {}) | {"headers": {"If-Version-Match": "7"}},
        record(catalog.dataset("created"), "status", {"removed": True}) | {"changeType": "CREATE"},
        record(catalog.dataset("twice"), "schemaMetadata", schema(column("id"), column("id"))),
        record(catalog.dataset("mistyped"), "domains", {"domains": ["urn:li:tag:a"]}),
        record(catalog.urn("glossaryTerm", "Rev (net)"), "status", {}),
    ]
    return {one["entityUrn"]: one for one in records}


def mixed(catalog, bad):
    urns = [catalog.dataset(f"t{number}") for number in range(40)]
    good = [record(urn, name, value) for name, value in GOOD.items() for urn in urns]
    records = list(good)
    for place, one in enumerate(bad, 1):
        records.insert(place * 20, one)
    return urns, records


def stored(catalog, urns):
    with MetahubClient(**catalog.rest) as client:
        return len(client.get_versioned(dict.fromkeys(urns, GOOD)))


def recipe(catalog, path, records, sink, **options):
    source, sink = file_source(path / "records.json", records), {"type": sink, "config": options}
    return {"source": source, "sink": sink, "pipeline_name": catalog.name("records")}


def test_by_default_all_good_records_are_stored_and_the_bad_ones_named(catalog, tmp_path):
    good, records = mixed(catalog, (bad := bad_records(catalog)).values())

    done = ingest(recipe(catalog, tmp_path, records, "datahub-rest", **catalog.rest))

    assert (stored(catalog, good), done.returncode) == (200, 1)
    assert f"200 written, {len(bad)} failures" in done.stdout
    assert [urn for urn in bad if urn not in done.stdout] == []


@pytest.mark.parametrize("way", [name for name in REST if name != "default"])
def test_so_it_is_in_every_mode(catalog, tmp_path, way):
    good, records = mixed(catalog, (bad := bad_records(catalog)).values())

    report = run(recipe(catalog, tmp_path, records, "datahub-rest", **catalog.rest, **REST[way])).report()

    assert {one["urn"] for one in report["sink"]["report"]["failures"]} == bad.keys()
    assert report["sink"]["report"]["queued"] == way.startswith("queued")
    catalog.wait_for(lambda: stored(catalog, good) == 200)


def test_so_it_is_over_kafka_with_a_rest_connection(kafka_catalog, tmp_path):
    catalog = kafka_catalog
    good, records = mixed(catalog, (bad := bad_records(catalog)).values())

    report = run(
        recipe(catalog, tmp_path, records, "datahub-kafka", **catalog.kafka, rest_fallback=catalog.rest)
    ).report()

    assert {one["urn"] for one in report["sink"]["report"]["failures"]} == bad.keys()
    catalog.wait_for(lambda: stored(catalog, good) == 200)


@pytest.mark.sandbox_only
@pytest.mark.newest_sandbox
def test_kafka_alone_refuses_what_must_fail_and_warns_of_what_may(kafka_catalog, tmp_path):
    """On a server that others use, this could cost them records."""
    catalog = kafka_catalog
    _, records = mixed(catalog, bad_records(catalog).values())
    records.append(TagsPatch(catalog.dataset()).add("pii").to_obj())

    report = run(recipe(catalog, tmp_path, records, "datahub-kafka", **catalog.kafka)).report()["sink"]["report"]

    assert [one["urn"] for one in report["failures"]] == [catalog.dataset("twice"), catalog.dataset("mistyped")]
    warnings = json.dumps(report["warnings"])
    for risk in ("a patch of dataJobInfo", "structuredProperties", "usageFeatures", "a conditional write", "Rev (net)"):
        assert risk in warnings
    assert "rest_fallback" in warnings


def changes_in_order(catalog, emitter):
    """Each of the later changes is synchronous, and would overtake the earlier one."""
    gone, patched = catalog.dataset("gone"), catalog.dataset("patched")
    backlog = [record(catalog.dataset(f"t{n}"), "status", {}) for n in range(5)]
    emitter.emit_all([*backlog, *(record(urn, "datasetProperties", {"name": "first"}) for urn in (gone, patched))])
    emitter.emit(record(updated := catalog.dataset("updated"), "operation", operation(1)))
    emitter.emit_all([hard_delete(gone), hard_delete(updated), PropertiesPatch(patched).set_description("second")])
    emitter.emit_all([record(last := catalog.dataset("last"), "status", {})])
    catalog.wait_for(lambda: catalog.exists(last))

    assert (catalog.exists(gone), catalog.exists(updated)) == (False, False)
    assert catalog.aspect(patched, "datasetProperties").items() >= {"name": "first", "description": "second"}.items()


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
def test_a_delete_and_a_patch_wait_for_the_queued_writes_before_them(catalog, endpoint):
    with catalog.slow_queue(), MetahubRestEmitter(**catalog.rest, emit_mode="ASYNC", endpoint=endpoint) as emitter:
        changes_in_order(catalog, emitter)


def test_they_wait_for_kafka_too(kafka_catalog):
    with (
        kafka_catalog.slow_queue(),
        MetahubKafkaEmitter(kafka_catalog.kafka, rest_fallback=kafka_catalog.rest) as emitter,
    ):
        changes_in_order(kafka_catalog, emitter)


def test_traced_writes_are_confirmed_whatever_they_are(catalog):
    urns = [catalog.dataset(f"t{n}") for n in range(10)]
    with MetahubRestEmitter(**catalog.rest, emit_mode="ASYNC_WAIT") as emitter:
        emitter.emit(record(catalog.dataset("new"), "status", {}) | {"changeType": "CREATE"})
        for text in ("first", "first", "second"):
            emitter.emit_all(record(urn, "datasetProperties", {"description": text}) for urn in urns)
            assert {catalog.aspect(urn, "datasetProperties")["description"] for urn in urns} == {text}
    assert catalog.exists(catalog.dataset("new"))
