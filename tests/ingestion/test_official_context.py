"""What the official pipeline gives a source, and does around it, holds for a connector in our child process."""

import sqlite3
from contextlib import closing

import pytest

from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.ingestion import Pipeline
from tests.ingestion.databases.facts import facts_of, read_proposals
from tests.ingestion.official import awkward, ingest_officially, runtime
from tests.ingestion.recipes import file_source, removed, rest_sink, run, succeed, tables
from tests.support.records import description, table

pytestmark = pytest.mark.service


@pytest.fixture
def shop(tmp_path):
    """A source for the official package, over a table and a view with mixed-case names."""
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.executescript("CREATE TABLE Orders (Id INT); CREATE VIEW Recent AS SELECT Id FROM Orders")
    config = {"platform": "sqlite", "connect_uri": f"sqlite:///{tmp_path}/shop.db", "platform_instance": "East"}
    yield {"type": "sqlalchemy", "config": config | {"convert_urns_to_lowercase": True}}
    assert not (tmp_path / "refused-hosts").exists()


def to_file(path):
    return {"type": "file", "config": {"filename": str(path)}}


def in_child(source, folder, **recipe):
    succeed({"source": source | {"official": runtime(folder)}, "sink": to_file(folder / "ours.json"), **recipe})
    return read_proposals(folder / "ours.json")


def test_convert_urns_to_lowercase_is_obeyed(shop, tmp_path):
    datasets = {each.urn for each in in_child(shop, tmp_path) if each.entity_type == "dataset"}

    assert datasets == {
        f"urn:li:dataset:(urn:li:dataPlatform:sqlite,east.main.{name},PROD)" for name in ("orders", "recent")
    }


def test_the_records_are_those_of_the_official_pipeline(shop, tmp_path):
    flags = {"generate_browse_path_v2": False}
    ingest_officially({"source": shop, "flags": flags, "sink": to_file(tmp_path / "theirs.json")})

    assert facts_of(in_child(shop, tmp_path, flags=flags)) == facts_of(read_proposals(tmp_path / "theirs.json"))


def test_the_recipes_flags_reach_the_connector(shop, tmp_path):
    proposals = in_child(shop, tmp_path, flags={"generate_browse_path_v2": False, "set_system_metadata": False})

    assert {"schemaMetadata", "browsePathsV2"} & {each.aspect_name for each in proposals} == {"schemaMetadata"}
    assert not [each for each in proposals if each.aspect_name == "schemaMetadata" and each.system_metadata]


def test_a_built_in_source_still_refuses_the_flags_that_it_lacks(shop):
    with pytest.raises(ConfigError, match="not built in: 'generate_browse_path_v2'"):
        Pipeline.create({"source": shop, "flags": {"generate_browse_path_v2": False}}, dry_run=True)


def test_a_connector_with_two_names_knows_which_was_used(tmp_path):
    """Only under this name is `uri_args` allowed, and a driver in it required."""
    config = {"host_port": "127.0.0.1:9", "uri_args": {"Encrypt": "yes"}}
    pipeline = run({"source": {"type": "mssql-odbc", "config": config, "official": runtime(tmp_path)}}, dry_run=True)

    with pytest.raises(MetahubError, match="must contain a 'driver'"):
        pipeline.raise_from_status()


def test_a_bad_record_fails_the_run_and_spares_the_next(sandbox, tmp_path):
    pipeline = run({"source": awkward(tmp_path, "go on after a bad record"), "sink": rest_sink(sandbox)})

    assert (pipeline.counts()["failures"], description(sandbox)) == (1, "after")
    assert "orders,PROD)-datasetProperties is left out" in pipeline.summary()


def test_a_removal_passes_the_official_transformers(sandbox, tmp_path):
    official = runtime(tmp_path) | {"transformers": [{"type": "renaming.ToDev"}]}
    for names in ("abc", "ab"):
        source = file_source(tmp_path / "in.json", tables(*names), stateful_ingestion={"enabled": True})
        succeed({"pipeline_name": "p", "source": source | {"official": official}, "sink": rest_sink(sandbox)})

    assert removed(sandbox) == {table("c").replace("PROD", "DEV")}
