"""Recipes as people write them."""

import json
import re
from importlib.metadata import Distribution
from types import SimpleNamespace

import pytest

from airflow_provider_metahub.config import load_config, parse_config
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.ingestion.official_types import OFFICIAL_TYPES, OFFICIAL_VERSION, SOURCES_WITH_EXTRA
from airflow_provider_metahub.ingestion.options import NotBuiltInError
from tests.ingestion.recipes import file_source, plugin, succeed, tables
from tests.support.needs import python_of, shared
from tests.support.records import description, table

YAML = """# Größe
source:
  type: file
  config:
    path: "PATH"
    aspect:
transformers:
pipeline_name:
sink:
  type: metahub-rest
  config:
    server: SERVER/
    token:
    mode: async_batch
    max_threads: "2"
"""
TOML = """[source]
type = "file"
config.path = "PATH"
[sink]
type = "datahub-rest"
config = { server = "SERVER", max_threads = 2 }
"""
JSON = json.dumps(parse_config(YAML, "recipe"), indent="\t")


@pytest.mark.parametrize(("name", "text"), [("r.yml", YAML), ("r.toml", TOML), ("r.json", JSON)], ids=lambda v: v[:6])
def test_a_recipe_saved_on_windows_runs(sandbox, tmp_path, name, text):
    path = file_source(tmp_path / "données 1.json", tables("a"))["config"]["path"]
    text = text.replace("PATH", path).replace("SERVER", sandbox.url).replace("\n", "\r\n")
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))

    pipeline = succeed(load_config(tmp_path / name))

    assert (description(sandbox, table("a")), pipeline.sink.config.max_threads) == ("About a", 2)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((same, same) for same in ("pa$word", "pa$$w", "$abc", "^t_.*$", "0123", "9182.10", "918273")),
        ("${A}", "x$y"),
        ("${A}.*$", "x$y.*$"),
        ("$N", "5"),
        ("${U:-d}", "d"),
        ("${E:-d}", "d"),
    ],
)
def test_a_password_reaches_the_source_as_it_is_meant(written, meant, monkeypatch):
    for name, value in {"A": "x$y", "N": "5", "E": ""}.items():
        monkeypatch.setenv(name, value)
    text = f"source:\n  type: tests.ingestion.plugins.Counting\n  config:\n    password: {written}\n"

    pipeline = Pipeline.create(parse_config(text, "recipe"), dry_run=True)

    assert pipeline.source.config.password.get_secret_value() == meant


def test_a_connection_gives_what_the_recipe_leaves_out_and_is_not_expanded():
    connection = SimpleNamespace(host="::1", port=5432, login="airflow", password="a${B}c", schema=None)
    recipe = {"source": plugin("Counting", conn_id="db", username="reader", password=None)}

    config = Pipeline.create(recipe, dry_run=True, resolve_connection={"db": connection}.get).source.config

    assert (config.host_port, config.username, config.password.get_secret_value()) == ("[::1]:5432", "reader", "a${B}c")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": None}, "recipe: 'source' is required"),
        ({"transformer": []}, "'transformer' is not a known option (did you mean 'transformers'?)"),
        ({"source": {"type": "file", "config": {"pth": "a"}}}, "'pth' is not a known option (did you mean 'path'?)"),
        ({"source": file_source("${METAHUB_UNSET}")}, "the environment variable METAHUB_UNSET is not set"),
        ({"source": file_source("a", stateful_ingestion={"enable": True})}, "mean 'stateful_ingestion.enabled'?"),
        ({"sink": {"type": "datahub_rest"}}, "unknown sink type 'datahub_rest' (did you mean 'datahub-rest'?)"),
        ({"source": {"type": "file", "config": {"PATH": "a"}}}, "(did you mean 'path'?)"),
        ({"source": {"type": "csv-enricher"}}, '["acryl-datahub=='),
        ({"source": {"type": "mssql"}}, '["acryl-datahub[mssql]=='),
        ({"source": file_source("s3://bucket/a.json")}, "not built in: s3:// paths. To run the official connector"),
        ({"source": {"type": "my_company.Source"}}, "cannot import 'my_company.Source'"),
        ({"source": plugin("Unfinished")}, "cannot create Unfinished: TypeError: Can't instantiate abstract class"),
        ({"transformers": [plugin("Faulty")]}, "cannot create Faulty: KeyError: 'region' (at "),
        ({"source": plugin("Counting", conn_id="db")}, "conn_id needs Airflow"),
        ({"source": {"type": "glue", "official": {"requirements": ["acryl-datahub"]}}}, "pin each one with =="),
        ({"source": {"type": "glue", "official": {}}}, "give either python or requirements"),
        ({"sink": {"type": "datahub"}}, "one of: console, datahub-kafka, datahub-rest, file"),
        ({"sink": {"type": "datahub-rest", "config": {"server": "localhost:1"}}}, "must be a URL"),
        ({"sink": {"type": "datahub-rest", "config": {"server": "http://localhost:1", "mode": "x"}}}, "'ASYNC_BATCH'"),
        ({"flags": {"generate_memory_profiles": "folder"}}, "not built in: 'generate_memory_profiles'"),
        ({"reporting": [{"type": "file"}]}, "reporting.0.config: 'filename' is required"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_opened(change, message, tmp_path):
    recipe = {"source": file_source("a.json"), "sink": {"type": "file", "config": {"filename": str(tmp_path / "out")}}}
    with pytest.raises(ConfigError, match=re.escape(message)):
        Pipeline.create(recipe | change)

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"source": {"type": "sqlalchmy"}}, "unknown source type 'sqlalchmy' (did you mean 'sqlalchemy'?)"),
        ({"source": {"type": "Postgres"}}, "(did you mean 'postgres'?)"),
        ({"source": {"type": "snowflak"}}, "(did you mean 'snowflake'?)"),
        ({"source": {"type": "my-warehouse"}}, "one of: file, mariadb, mysql, postgres, sqlalchemy"),
        ({"transformers": [{"type": "set_browsepath"}]}, "(did you mean 'set_browse_path'?)"),
    ],
)
def test_a_type_that_does_not_exist_is_not_recommended_for_installation(change, words):
    with pytest.raises(ConfigError, match=re.escape(words)) as raised:
        Pipeline.create({"source": file_source("a.json")} | change, dry_run=True)

    assert "acryl-datahub" not in str(raised.value)


@pytest.mark.service
def test_the_official_types_are_those_of_the_official_package():
    [folder] = python_of("official").parents[1].glob(f"lib/*/site-packages/acryl_datahub-{OFFICIAL_VERSION}.dist-info")
    package = Distribution.at(folder)
    for kind, names in OFFICIAL_TYPES.items():
        assert package.entry_points.select(group=f"datahub.ingestion.{kind}.plugins").names == names
    assert OFFICIAL_TYPES["source"].intersection(package.metadata.get_all("Provides-Extra")) == SOURCES_WITH_EXTRA


def test_every_public_recipe_validates_as_it_is_or_with_the_lines_that_its_error_shows(monkeypatch):
    """Nothing is run, and a dry run opens no sink."""
    monkeypatch.setenv("DATAHUB_GMS_URL", "http://127.0.0.1:1")
    refused = set()
    for path in shared("data/public/recipes").glob("*.y*ml"):
        for name in set(re.findall(r"\$\{(\w+)", path.read_text())) - {"DATAHUB_GMS_URL"}:
            monkeypatch.setenv(name, "http://127.0.0.1:1" if "URL" in name else "made-up")
        recipe = load_config(path)
        # One error for the source, and one for its transformers.
        for _ in range(2):
            try:
                Pipeline.create(recipe, dry_run=True)
            except NotBuiltInError as error:
                refused.add(recipe["source"]["type"])
                recipe["source"] |= parse_config(str(error).partition(":\n")[2], "the error")["source"]
                if "transformers" in recipe["source"]["official"]:
                    recipe["source"]["official"]["transformers"] = recipe.pop("transformers")
        Pipeline.create(recipe, dry_run=True)

    # The one for PostgreSQL has a transformer of its authors' own.
    assert refused == {"glue", "kafka", "mssql", "snowflake", "postgres"}
