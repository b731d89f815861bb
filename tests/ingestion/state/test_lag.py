"""Stateful runs in quick succession, against a catalog whose index lags."""

import pytest

from tests.ingestion.recipes import file_source, record, run
from tests.support.catalog import open_catalog

ASPECT = "datahubIngestionCheckpoint"


@pytest.fixture
def catalog(played):
    with open_catalog(played, index_lag_seconds=0.5) as opened:
        yield opened


@pytest.fixture
def job(catalog):
    flow = catalog.own(f"urn:li:dataFlow:(datahub,{catalog.prefix},prod)")
    return catalog.own(f"urn:li:dataJob:({flow},default_stale_entity_removal)")


@pytest.fixture
def ingest(catalog, job, tmp_path):
    def ingest(names, state=None, **options):
        records = [record(catalog.dataset(name), "datasetProperties", {"name": name}) for name in names]
        source = file_source(tmp_path / "in.json", records, stateful_ingestion={"enabled": True, **(state or {})})
        sink = {"type": "datahub-rest", "config": catalog.rest}
        recipe = {
            "pipeline_name": catalog.prefix,
            "source": source,
            "sink": sink,
            "datahub_api": catalog.rest | options,
        }
        return run(recipe, report_to=None)

    return ingest


def removed(catalog, names):
    return [name for name in names if catalog.aspect(catalog.dataset(name), "status")["removed"]]


def test_each_run_reads_the_checkpoint_of_the_one_before(catalog, ingest):
    for names in ("abc", "abd", "ab"):
        ingest(names).raise_from_status()
    assert removed(catalog, "abcd") == ["c", "d"]


def test_a_run_whose_clock_is_behind_still_saves_the_latest_checkpoint(catalog, job, ingest):
    state = {"formatVersion": "1.0", "serde": "utf-8", "payload": '{"urns": []}'}
    ahead = {"timestampMillis": 4 * 10**12, "pipelineName": catalog.prefix, "platformInstanceId": "", "runId": "ahead"}
    catalog.write(job, ASPECT, ahead | {"config": "", "state": state})
    catalog.wait_for(lambda: catalog.timeseries(job, ASPECT))
    for names in ("ab", "a"):
        ingest(names).raise_from_status()
    assert removed(catalog, "ab") == ["b"]


def test_a_checkpoint_that_never_shows_fails_the_run_until_it_is_replaced(catalog, job, ingest):
    lost = {"name": "lost", "type": {"string": "COMMAND"}, "customProperties": {"latestCheckpointMillis": "1"}}
    catalog.write(job, "dataJobInfo", lost)
    failed = ingest("a", retry_deadline_sec=1 if catalog.sandbox else 5)
    assert (failed.report()["status"], "ignore_old_state" in failed.summary()) == ("FAILURE", True)
    ingest("ab", {"ignore_old_state": True}).raise_from_status()
    ingest("a").raise_from_status()
    assert removed(catalog, "ab") == ["b"]
