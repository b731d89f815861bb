"""Options, credentials, and the recipes of the manual."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import yaml

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.ingestion.databases.mysql.source import MySqlSource
from airflow_provider_metahub.ingestion.databases.postgres.source import PostgresSource
from tests.ingestion.databases.running import login, ours, recipe, unique
from tests.support.manual import example

SCHEMA = "CREATE TABLE people (id INT PRIMARY KEY, email TEXT); CREATE VIEW v AS SELECT id FROM people"


def create(source_type, **config):
    return Pipeline.create({"source": {"type": source_type, "config": config}}, dry_run=True)


def airflow_connection(conn_type, database=None, **extra):
    fields = {"host": None, "port": None, "login": None, "password": None, "schema": None}
    if database:
        values = (database.host, database.port, database.user, database.password, database.name)
        fields = dict(zip(fields, values, strict=True))
    return SimpleNamespace(conn_id="warehouse", conn_type=conn_type, extra_dejson=extra, **fields)


def metahub(*arguments, recipe_text, **variables):
    command = [sys.executable, "-X", "importtime", "-m", "airflow_provider_metahub.cli", *arguments, "-c", "-"]
    return subprocess.run(command, input=recipe_text, text=True, capture_output=True, env=os.environ | variables)


@pytest.mark.parametrize(
    ("heading", "platform", "loads_sqlalchemy"),
    [("PostgreSQL", "postgres", False), ("MySQL and MariaDB", "mysql", False), ("Profiling", "postgres", True)],
)
def test_the_manuals_recipes(postgres, mariadb, sandbox, heading, platform, loads_sqlalchemy):
    database = (postgres if platform == "postgres" else mariadb).database()
    database.execute(f"{SCHEMA}; INSERT INTO people VALUES (1, 'ann@example.com')")

    done = metahub(
        "ingest",
        recipe_text=example("databases.md", heading, "yaml"),
        DATABASE_HOST_PORT=database.host_port,
        DATABASE_NAME=database.name,
        DATABASE_USER=database.user,
        DATABASE_PASSWORD=database.password,
        DATAHUB_GMS_URL=sandbox.url,
    )

    assert done.returncode == 0, done.stdout
    place = f"{database.name}.public" if platform == "postgres" else database.name
    view, table = (f"urn:li:dataset:(urn:li:dataPlatform:{platform},{place}.{name},PROD)" for name in ("v", "people"))
    assert [each["dataset"] for each in sandbox.aspect(view, "upstreamLineage")["upstreams"]] == [table]
    assert len(sandbox.timeseries(table, "datasetProfile")) == (heading == "Profiling")
    assert not sandbox.dropped
    sent = "".join(str(request.body) for request in sandbox.requests)
    assert "people" in sent
    assert database.password not in sent
    assert "ann@example.com" not in sent
    assert (" sqlalchemy\n" in done.stderr) == loads_sqlalchemy


def test_the_manuals_sqlite_recipe(sandbox, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SCHEMA)
    monkeypatch.setenv("DATABASE_FILE", f"{tmp_path}/shop.db")
    monkeypatch.setenv("DATAHUB_GMS_URL", sandbox.url)

    Pipeline.create(yaml.safe_load(example("databases.md", "SQLite and other databases", "yaml"))).run()

    assert "urn:li:dataset:(urn:li:dataPlatform:sqlite,shop.people,PROD)" in sandbox.urns("dataset")
    from_airflow = airflow_connection("sqlite")
    from_airflow.host = f"{tmp_path}/shop.db"
    run = ours("sqlalchemy", {"conn_id": "warehouse"}, resolve_connection=lambda _: from_airflow)
    assert run.entities("Table") == {"shop.people"}


def test_an_airflow_connection_keeps_its_tls_beside_the_recipes_options(postgres):
    database = postgres.database()
    database.execute(SCHEMA)
    config = yaml.safe_load(example("databases.md", "An Airflow connection", "yaml"))["source"]["config"]

    def run(source_type, **extra):
        connections = {"warehouse": airflow_connection("postgres", database, cursor="dictcursor", **extra)}
        return ours(source_type, config, resolve_connection=connections.get)

    assert run("postgres").entities("Table") == {f"{database.name}.public.people"}
    assert "public.people" in run("sqlalchemy").entities("Table")
    for source_type in ("postgres", "sqlalchemy"):
        assert "does not support SSL" in run(source_type, sslmode="require").problems("failures")[database.name]


@pytest.mark.parametrize(
    ("extra", "is_read"),
    [
        ({"charset": "utf8mb4", "local_infile": True, "connect_timeout": "20"}, True),
        ({"ssl_mode": "disabled"}, True),
        ({"ssl_mode": "REQUIRED"}, False),
        ({"ssl": '{"check_hostname": false}'}, False),
    ],
)
def test_a_mysql_connection_that_asks_for_tls_does_not_go_without(mariadb, extra, is_read):
    connection = airflow_connection("mysql", mariadb.database(), **extra)

    run = ours("mysql", {"conn_id": "warehouse"}, resolve_connection=lambda _: connection)

    assert (bool(run.entities("Database")), "SSL" in str(run.problems("failures"))) == (is_read, not is_read)


@pytest.mark.parametrize(
    ("extra", "message"),
    [({"iam": True}, "IAM"), ({"ssl_mode": "strict"}, "ssl_mode one of"), ({"ssl_mode": "VERIFY_CA"}, "needs a CA")],
)
def test_a_connection_that_cannot_be_used(extra, message):
    connection = airflow_connection("mysql", **extra)
    with pytest.raises(ConfigError, match="warehouse has no host"):
        MySqlSource.options_from(connection)
    connection.host = "127.0.0.1"
    with pytest.raises(ConfigError, match=message):
        MySqlSource.options_from(connection)


def test_a_mysql_connection_keeps_its_checks_beside_a_ca(mariadb):
    connection = airflow_connection("mysql", mariadb.admin, ssl_mode="VERIFY_IDENTITY", ssl_ca="ca.pem")

    arguments = MySqlSource.options_from(connection)["options"]["connect_args"]

    assert arguments == {"ssl": {"ca": "ca.pem", "check_hostname": True, "verify_mode": "required"}}


def test_a_wrong_password_appears_nowhere(postgres, mariadb, tmp_path):
    password = "wr0ng/p@ss-9f3"
    for source_type, config in [
        ("postgres", {**login(postgres.admin), "password": password}),
        ("mysql", {"sqlalchemy_uri": mariadb.admin.url.replace(mariadb.admin.password, quote(password, safe=""))}),
        ("sqlalchemy", {"connect_uri": postgres.admin.url.replace(postgres.admin.password, password)}),
    ]:
        text = json.dumps(recipe(source_type, config, f"{tmp_path}/out.json"))
        done = metahub("--debug", "ingest", "--report-to", f"{tmp_path}/report.json", recipe_text=text)

        shown = done.stdout + done.stderr + (tmp_path / "report.json").read_text()
        assert done.returncode != 0
        assert any(words in shown for words in ("authentication failed", "Access denied", "%40"))
        assert "ss-9f3" not in shown


@pytest.mark.parametrize(
    ("host_port", "host", "port"),
    [("db", "db", None), (" db:5433/ ", "db", 5433), ("[::1]:5433", "::1", 5433), ("/run/pg", "/run/pg", None)],
)
def test_forms_of_host_port(host_port, host, port):
    found = PostgresSource.create({"host_port": host_port, "password": 1234}, PipelineContext("run")).config.login
    assert (found["host"], found["port"], found["password"]) == (host, port, "1234")


@pytest.mark.parametrize(
    ("source_type", "config", "message"),
    [
        ("postgres", {}, "give host_port, sqlalchemy_uri or conn_id"),
        ("postgres", {"host_port": "postgresql://db/x"}, "a URL goes in sqlalchemy_uri"),
        ("postgres", {"host_port": "db", "fold_partition": True}, "did you mean 'fold_partitions'"),
        ("postgres", {"host_port": "db", "env": "live"}, "must be one of"),
        ("postgres", {"host_port": "db", "include_query_lineage": True}, "(?s)include_query_lineage.*official:"),
        ("mysql", {"auth_mode": "AWS_IAM"}, "(?s)auth_mode.*official:"),
        ("mysql", {"profiling": {"tags_to_ignore_sampling": ["pii"]}}, "(?s)tags_to_ignore_sampling.*official:"),
        ("mysql", {"schema_pattern": {}, "database_pattern": {}}, "give only one"),
        ("mysql", {"options": {"connect_args": "ssl"}}, "connect_args must be a mapping"),
        ("mysql", {"sqlalchemy_uri": "user:hunter22@db"}, "must look like dialect"),
        ("sqlalchemy", {"connect_uri": "mysql://user:hunter22/db"}, "must look like dialect"),
    ],
)
def test_mistakes_are_named_before_connecting(source_type, config, message):
    with pytest.raises(ConfigError, match=message) as caught:
        create(source_type, **config)
    assert "hunter22" not in str(caught.value)


def test_options_without_effect_are_logged(caplog):
    create("postgres", host_port="db", top_n_queries=5, include_query_lineage=False, profiling={"use_sampling": True})
    assert [message.rpartition(" ")[2] for message in caplog.messages] == ["top_n_queries", "use_sampling"]


def test_a_missing_driver_names_the_extra(postgres, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg2", None)
    for config in (login(postgres.admin), {"sqlalchemy_uri": postgres.admin.url}):
        with pytest.raises(MetahubError, match=r"airflow-provider-metahub\[postgres\]"):
            Pipeline.test_source_connection({"source": {"type": "postgres", "config": config}})


def test_a_dropped_schema_is_removed_but_not_after_a_failed_read(postgres, sandbox):
    first, second = postgres.database(prefix := unique("stale")), postgres.database(prefix)
    first.execute(f"{SCHEMA}; CREATE SCHEMA old; CREATE TABLE old.t ()")
    second.execute(f"{SCHEMA}; CREATE USER {prefix} PASSWORD '{first.password}'")
    options = {"username": prefix, "database_pattern": {"allow": [prefix]}, "stateful_ingestion": {"enabled": True}}
    sink = {"type": "datahub-rest", "config": {"server": sandbox.url}}

    def removed():
        source = {"type": "postgres", "config": login(first) | options}
        Pipeline.create({"pipeline_name": "stale", "source": source, "sink": sink}).run()
        urns = [*sandbox.urns("dataset"), *sandbox.urns("container")]
        return sorted(urn.split(":")[2] for urn in urns if sandbox.aspect(urn, "status")["removed"])

    assert removed() == []
    first.execute(f"DROP SCHEMA old CASCADE; REVOKE CONNECT ON DATABASE {second.name} FROM PUBLIC")
    assert removed() == []
    first.execute(f"GRANT CONNECT ON DATABASE {second.name} TO PUBLIC")
    assert removed() == ["container", "dataset"]
