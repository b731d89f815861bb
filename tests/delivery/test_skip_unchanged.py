"""The REST sink's `skip_unchanged`, which compares with the server and with no memory of its own."""

import json
import time

import pytest

from airflow_provider_metahub.delivery import MetahubRestSink, PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.model import Proposal, TagsPatch, hard_delete, to_proposals
from tests.support import wire

HOUR_MS = 3_600_000


def described(urn, text="same", **more):
    return Proposal.from_json(urn, "datasetProperties", {"description": text}, **more)


def deliver(catalog, proposals, **options):
    """The counts of what was written and of what was left out."""
    with MetahubRestSink.create({**catalog.rest, "skip_unchanged": True, **options}, PipelineContext("run")) as sink:
        for proposal in proposals:
            sink.write(proposal)
    assert not sink.report.failures
    return sink.report.total_records_written, sink.report.total_records_unchanged


@pytest.mark.parametrize("mode", ["ASYNC_BATCH", "SYNC"])
def test_only_what_differs_from_the_catalog_is_sent(catalog, mode):
    urns, owners = [catalog.dataset(name) for name in "abc"], [{"owner": "urn:li:corpuser:ana", "type": "DATAOWNER"}]
    values = {
        "ownership": {"owners": owners},
        "schemaMetadata": wire.schema(wire.column("é")),
        "upstreamLineage": wire.upstreams(catalog.dataset("raw")),
        "globalTags": {"tags": [{"tag": catalog.urn("tag", "pii")}]},
        "status": {},
    }
    proposals = [*map(described, urns), *(Proposal.from_json(urns[0], *one) for one in values.items())]
    assert deliver(catalog, proposals, mode=mode) == (8, 0)
    assert deliver(catalog, proposals, mode=mode) == (0, 8)

    catalog.send(wire.described("edited by a person", urns[1]))
    catalog.call("POST", "/entities", {"urn": urns[2]}, action="delete")

    assert deliver(catalog, proposals, mode=mode) == (2, 6)
    assert [catalog.aspect(urn, "datasetProperties")["description"] for urn in urns] == ["same"] * 3


def test_a_value_that_an_earlier_record_changes_is_sent_again(catalog):
    edited, deleted, patched = urns = [catalog.dataset(name) for name in "abc"]
    untagged = Proposal.from_json(patched, "globalTags", {"tags": []})
    deliver(catalog, [*map(described, urns), untagged])

    changes = [described(edited, "other"), hard_delete(deleted), TagsPatch(patched).add(catalog.urn("tag", "t"))]
    proposals = [*(one for change in changes for one in to_proposals(change)), *map(described, urns), untagged]

    assert deliver(catalog, proposals)[1] == 1
    assert [catalog.aspect(urn, "datasetProperties")["description"] for urn in urns] == ["same"] * 3
    assert catalog.aspect(patched, "globalTags") == {"tags": []}


def test_a_key_creates_its_entity_and_a_timeseries_value_is_always_sent(catalog):
    urn = catalog.urn("tag", "bare")
    operation = Proposal.from_json(catalog.dataset(), "operation", wire.operation(1_000))
    proposals = [Proposal.from_json(urn, "tagKey", {"name": catalog.name("bare")}), operation]

    assert deliver(catalog, proposals) == (2, 0) and catalog.exists(urn)
    assert deliver(catalog, [operation]) == (1, 0)


def test_last_ingested_is_refreshed_by_one_aspect_after_the_interval(catalog):
    urn, now = catalog.dataset(), int(time.time() * 1000)

    def run(hours_ago):
        metadata = {"lastObserved": now - hours_ago * HOUR_MS, "runId": f"run-{hours_ago}"}
        status = Proposal.from_json(urn, "status", {}, system_metadata=metadata)
        counts = deliver(catalog, [described(urn, system_metadata=metadata), status], refresh_interval_hours=5)
        shown = catalog.system_metadata(urn, "status")
        return *counts, shown["runId"], (now - shown["lastObserved"]) // HOUR_MS

    assert [run(10), run(6), run(4), run(0)] == [
        (2, 0, "run-10", 10),
        (0, 2, "run-10", 10),
        (1, 1, "run-4", 4),
        (0, 2, "run-4", 4),
    ]


def test_stale_entities_are_still_removed_and_restored_and_the_report_is_true(catalog, tmp_path):
    urns, path = [catalog.dataset(name) for name in "abcd"], tmp_path / "records.json"
    config = {"path": str(path), "stateful_ingestion": {"enabled": True}}
    sink = {"type": "datahub-rest", "config": catalog.rest}
    recipe = {"pipeline_name": catalog.name("nightly"), "source": {"type": "file", "config": config}, "sink": sink}

    def ingest(present):
        records = [one for urn in present for one in (wire.described("d", urn), wire.proposal(urn, "status", {}))]
        path.write_text(json.dumps(records))
        pipeline = Pipeline.create(recipe, skip_unchanged=True, history=False)
        pipeline.run()
        pipeline.raise_from_status()
        return pipeline

    ingest(urns)
    second = ingest(urns[:3])

    counts = second.counts()
    assert [counts[name] for name in ("records_read", "records_written", "records_unchanged", "stale_entities")] == [
        6,
        1,
        6,
        1,
    ]
    assert "6 unchanged" in second.summary()
    assert [catalog.aspect(urn, "status")["removed"] for urn in urns] == [False, False, False, True]
    assert ingest(urns).counts()["records_written"] == 1 and not catalog.aspect(urns[3], "status")["removed"]


@pytest.mark.sandbox_only
def test_a_token_that_may_not_read_sends_everything_with_one_warning(catalog):
    proposals = [described(catalog.dataset(f"t{number}")) for number in range(30)]
    deliver(catalog, proposals)
    sink = MetahubRestSink.create({**catalog.rest, "skip_unchanged": True}, PipelineContext("run"))
    with catalog.sandbox.faults.status(403, when=lambda request: "batchGet" in request.path), sink:
        for proposal in proposals:
            sink.write(proposal)
    assert (sink.report.total_records_written, len(sink.report.warnings)) == (30, 1)


def test_it_is_refused_where_it_could_not_be_right(tmp_path):
    with pytest.raises(ConfigError, match="cannot see what waits in the server's queue"):
        MetahubRestSink.create(
            {"server": "http://127.0.0.1:9", "skip_unchanged": True, "emit_mode": "ASYNC"}, PipelineContext("r")
        )
    with pytest.raises(ConfigError, match="needs a REST sink"):
        Pipeline.create(
            {"source": {"type": "file", "config": {"path": "x"}}, "sink": {"type": "console"}}, skip_unchanged=True
        )
