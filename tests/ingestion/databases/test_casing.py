"""A server, or the environment, may ask for lower-case dataset names."""

import sqlite3
from contextlib import closing

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.ingestion.databases.facts import differences, facts_of, read_proposals
from tests.ingestion.databases.running import login, recipe, unique
from tests.ingestion.official import ingest_officially, runtime
from tests.ingestion.recipes import rest_sink, run, succeed

SCHEMA = 'CREATE TABLE "Orders, New" (Id INT); CREATE VIEW Recent AS SELECT Id FROM main."Orders, New"'
SOURCES = ["built in", pytest.param("official", marks=pytest.mark.service)]


@pytest.fixture
def lowercasing():
    with Sandbox(lowercase_dataset_names=True) as running:
        yield running


@pytest.fixture
def shop(request, tmp_path):
    # The two kinds of source name the tables of a SQLite file alike only if it is called so.
    with closing(sqlite3.connect(tmp_path / "main.db")) as database:
        database.executescript(SCHEMA)
    config = {"platform": "sqlite", "connect_uri": f"sqlite:///{tmp_path}/main.db", "platform_instance": "East"}
    return {
        "type": "sqlalchemy",
        "config": config,
        "official": runtime(tmp_path) if request.param == "official" else None,
    }


def dataset(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:sqlite,East.main.{name},PROD)"


def assert_named(catalog, table, view):
    assert sorted(catalog.urns("dataset")) == [dataset(table), dataset(view)]
    assert [each["dataset"] for each in catalog.aspect(dataset(view), "upstreamLineage")["upstreams"]] == [
        dataset(table)
    ]


@pytest.mark.parametrize("shop", SOURCES, indirect=True)
def test_the_server_of_datahub_api_lowers_names_but_not_instances_or_escapes(shop, lowercasing):
    succeed({"source": shop, "sink": rest_sink(lowercasing), "datahub_api": {"server": lowercasing.url}})

    assert_named(lowercasing, "orders%2C new", "recent")


@pytest.mark.parametrize("shop", SOURCES, indirect=True)
def test_the_server_of_the_sink_alone_does_not(shop, lowercasing):
    succeed({"source": shop, "sink": rest_sink(lowercasing)})

    assert sorted(lowercasing.urns("dataset")) == [dataset("Orders%2C New"), dataset("Recent")]


@pytest.mark.parametrize("shop", SOURCES, indirect=True)
def test_the_official_variable_does(shop, sandbox, monkeypatch):
    monkeypatch.setenv("DATAHUB_DATASET_URN_TO_LOWER", "true")

    succeed({"source": shop, "sink": rest_sink(sandbox)})

    assert_named(sandbox, "orders%2C new", "recent")


@pytest.mark.parametrize("shop", ["built in"], indirect=True)
def test_a_server_that_does_not_ask_changes_nothing(shop, sandbox):
    succeed({"source": shop, "sink": rest_sink(sandbox), "datahub_api": {"server": sandbox.url}})

    assert_named(sandbox, "Orders%2C New", "Recent")


@pytest.mark.parametrize("shop", ["built in"], indirect=True)
def test_nothing_is_named_while_the_casing_is_unknown(shop, sandbox):
    elsewhere = {"server": f"{sandbox.url}/nowhere"}

    pipeline = run({"source": shop, "sink": rest_sink(sandbox), "datahub_api": elsewhere})

    assert (pipeline.report()["status"], sandbox.urns("dataset")) == ("FAILURE", [])


def test_the_official_pipeline_names_everything_alike(mariadb, lowercasing, tmp_path):
    name, other = unique("Shop"), unique("Other")
    mariadb.admin.execute(f"""
        CREATE DATABASE {name}; CREATE DATABASE {other}; CREATE TABLE {other}.Rates (Rate INT); USE {name};
        CREATE TABLE People (Id INT PRIMARY KEY);
        CREATE TABLE Orders (Id INT, Buyer INT, CONSTRAINT Bought FOREIGN KEY (Buyer) REFERENCES People (Id));
        CREATE VIEW Priced AS SELECT o.Id, r.Rate FROM Orders o JOIN {other}.Rates r ON r.Rate = o.Id""")
    config = {**login(mariadb.admin), "database_pattern": {"allow": [name, other]}, "platform_instance": "East"}

    def recipes(tool):
        for index, options in enumerate([config, config | {"convert_urns_to_lowercase": True}]):
            yield recipe("mysql", options, f"{tmp_path}/{tool}{index}.json") | {
                "datahub_api": {"server": lowercasing.url}
            }

    # First, because the official package keeps the casing for the rest of its process.
    ingest_officially(
        {"source": {"type": "mysql", "config": config}, "sink": rest_sink(lowercasing)}, *recipes("theirs")
    )
    for each in recipes("ours"):
        succeed(each)

    assert f"urn:li:dataset:(urn:li:dataPlatform:mysql,East.{name}.Orders,PROD)" in lowercasing.urns("dataset")
    for index, instance in enumerate(["East", "east"]):
        theirs, ours = (facts_of(read_proposals(tmp_path / f"{tool}{index}.json")) for tool in ("theirs", "ours"))
        assert (
            f"{instance}.{other.lower()}.rates"
            in ours[f"{instance}.{name.lower()}.priced", "upstreamLineage", "tables"]
        )
        assert differences(theirs, ours) == {}
