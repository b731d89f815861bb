"""Where each kind of operator keeps its SQL. The cloud operators are stand-ins with the real ones' attributes."""

import json
from types import SimpleNamespace

import pytest

from airflow_provider_metahub.lineage.capture.journal import Journal
from airflow_provider_metahub.lineage.capture.sites import site_of_hook
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.report import Change
from airflow_provider_metahub.model import Urn, make_dataset_urn
from tests.lineage.world import lineage_of, settings

COPY = "INSERT INTO b (id) SELECT id FROM a"
CONNECTIONS = {
    "snow": {"conn_type": "snowflake", "schema": "S", "extra": {"database": "DB", "account": "acct"}},
    "bricks": {"conn_type": "databricks", "host": "example.invalid"},
    "google": {"conn_type": "google_cloud_platform", "extra": {"extra__google_cloud_platform__project": "proj"}},
    "pg": {"conn_type": "postgres", "login": "ana", "extra": {"options": "-c search_path=mart,public"}},
    "red": {"conn_type": "postgres", "schema": "dev", "extra": {"redshift": True}},
    "my": {"conn_type": "mysql", "schema": "shop"},
    "trino": {"conn_type": "trino", "schema": "web"},
    "odbc": {"conn_type": "odbc", "schema": "erp"},
}


@pytest.fixture(autouse=True)
def connections(monkeypatch):
    for name, fields in CONNECTIONS.items():
        monkeypatch.setenv(f"AIRFLOW_CONN_{name.upper()}", json.dumps(fields))


def operator(kind, **attributes):
    return type(kind, (SimpleNamespace,), {})(**attributes)


def ran(conn_id, sql, **reported):
    return SimpleNamespace(conn_name_attr="my_conn_id", my_conn_id=conn_id), {"sql": sql, **reported}


def observe(task, *hook_entries, declared=None, is_cut_off=False, **options):
    from airflow_provider_metahub.plugin.extraction import bigquery, sql, transfers
    from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

    notes = Journal()
    notes.statements.is_cut_off = is_cut_off
    for hook, value in hook_entries:
        channel = notes.statements.channel(site_of_hook(hook, value.get("default_db")))
        channel.add(value["sql"], value.get("row_count", -1), "hooks")
    task.dag = SimpleNamespace(task_dict={"t": declared or task})
    task_instance = SimpleNamespace(task=task, task_id="t", map_index=-1)
    ended = EndedTask(task_instance, settings(ask_database=False, **options), "success", None, notes)
    return bigquery.extract(ended) + transfers.extract(ended) + sql.extract(ended)


def flow(task, *hook_entries, **options):
    """Such as `platform:read > platform:written`."""
    lineage = lineage_of(observe(task, *hook_entries, **options), DatasetNamer(settings(**options)))
    sides = (
        [":".join(Urn.parse(urn).parts[:2]).split(":", 3)[3] for urn in side]
        for side in (lineage.inputs, lineage.outputs)
    )
    return " > ".join(map(" ".join, sides))


@pytest.mark.parametrize(
    ("kind", "attributes", "prefix"),
    [
        ("SQLExecuteQueryOperator", {"conn_id": "snow"}, "snowflake:db.s"),
        (
            "SQLExecuteQueryOperator",
            {"conn_id": "snow", "hook_params": {"database": "X", "schema": "Y"}},
            "snowflake:x.y",
        ),
        ("SQLExecuteQueryOperator", {"conn_id": "pg"}, "postgres:ana.mart"),
        ("SQLExecuteQueryOperator", {"conn_id": "pg", "database": "other"}, "postgres:other.mart"),
        ("SQLExecuteQueryOperator", {"conn_id": "red"}, "redshift:dev.public"),
        ("SQLExecuteQueryOperator", {"conn_id": "my"}, "mysql:shop"),
        ("SQLExecuteQueryOperator", {"conn_id": "trino"}, "trino:hive.web"),
        (
            "DatabricksSqlOperator",
            {"databricks_conn_id": "bricks", "catalog": "main", "schema": "s"},
            "databricks:main.s",
        ),
        ("RedshiftDataOperator", {"aws_conn_id": None, "database": "dev"}, "redshift:dev.public"),
        (
            "AthenaOperator",
            {"aws_conn_id": "not_stored", "database": "lake", "query": COPY, "sql": None},
            "athena:lake",
        ),
    ],
)
def test_tables_are_placed_by_the_operator_and_its_connection(kind, attributes, prefix):
    assert flow(operator(kind, **{"sql": COPY, **attributes})) == f"{prefix}.a > {prefix}.b"


def table(name):
    return {"datasetId": "set", "tableId": name}


@pytest.mark.parametrize(
    ("configuration", "expected"),
    [
        (
            {"query": {"query": COPY, "defaultDataset": {"datasetId": "set"}}},
            "bigquery:proj.set.a > bigquery:proj.set.b",
        ),
        (
            {"query": {"query": "SELECT id FROM set.a", "destinationTable": table("b")}},
            "bigquery:proj.set.a > bigquery:proj.set.b",
        ),
        (
            {"load": {"sourceUris": ["gs://in/day/*.csv"], "destinationTable": {**table("b"), "projectId": "p"}}},
            "gcs:in/day > bigquery:p.set.b",
        ),
        (
            {"extract": {"sourceTable": {**table("a"), "projectId": "p"}, "destinationUris": ["gs://out/a.csv"]}},
            "bigquery:p.set.a > gcs:out/a.csv",
        ),
    ],
)
def test_bigquery_jobs(configuration, expected):
    job = operator("BigQueryInsertJobOperator", configuration=configuration, gcp_conn_id="google", project_id=None)

    assert flow(job) == expected


def test_a_connection_that_does_not_tell_its_platform_needs_a_rule():
    task = operator("SQLExecuteQueryOperator", conn_id="odbc", sql=COPY)

    assert flow(task) == " > "
    assert flow(task, dataset_naming={"odbc": {"platform": "mssql"}}) == "mssql:erp.dbo.a > mssql:erp.dbo.b"


def test_a_cloud_connection_alone_names_no_platform():
    assert flow(operator("SpannerQuery", gcp_conn_id="google", sql=COPY)) == " > "


def test_hooks_add_only_what_the_operator_does_not_say():
    script = "CREATE TEMPORARY TABLE x AS SELECT id FROM a; -- stage\nSELECT id /* all */ FROM x"
    task = operator("Transfer", conn_id="my", sql=script)

    assert (
        flow(task, ran("my", "SELECT id  FROM x;"), ran("my", "INSERT INTO b VALUES (%s)"))
        == "mysql:shop.a > mysql:shop.b"
    )


@pytest.mark.parametrize(
    ("kind", "attributes", "expected"),
    [
        ("S3ToSqlOperator", {"s3_bucket": "in", "s3_key": "a.csv"}, "s3:in/a.csv > "),
        ("SqlToS3Operator", {"s3_bucket": None, "s3_key": "s3://out/b.csv"}, " > s3:out/b.csv"),
        ("GCSToS3Operator", {"gcs_bucket": "in", "prefix": "a/", "dest_s3_key": "s3://out/b/"}, "gcs:in/a > s3:out/b"),
        (
            "GCSToBigQueryOperator",
            {"bucket": "in", "source_objects": ["a/*.csv"], "destination_project_dataset_table": "p:set.b"},
            "gcs:in/a > bigquery:p.set.b",
        ),
        (
            "BigQueryToGCSOperator",
            {
                "source_project_dataset_table": "set.a",
                "project_id": "p",
                "destination_cloud_storage_uris": ["gs://o/b"],
            },
            "bigquery:p.set.a > gcs:o/b",
        ),
        (
            "MySQLToGCSOperator",
            {
                "sql": "SELECT 1 FROM a",
                "mysql_conn_id": "my",
                "gcp_conn_id": "google",
                "bucket": "o",
                "filename": "b/{}.gz",
            },
            "mysql:shop.a > gcs:o/b",
        ),
        ("S3KeySensor", {"bucket_name": "in", "s3_key": "a.csv"}, " > "),
    ],
)
def test_transfers_name_their_files_and_tables(kind, attributes, expected):
    assert flow(operator(kind, **attributes)) == expected


def test_an_operator_with_two_connections_is_placed_by_its_hooks():
    task = operator("Copy", source_conn_id="my", destination_conn_id="snow", sql="SELECT id FROM a")
    entries = [ran("my", task.sql), ran("snow", "INSERT INTO b VALUES (%s)", default_db="X")]

    assert flow(task, *entries) == "mysql:shop.a > snowflake:x.s.b"


def test_the_hooks_tell_which_of_the_operators_statements_changed_rows():
    task = operator(
        "SQLExecuteQueryOperator", conn_id="my", sql="DELETE FROM a WHERE id < 0;\nDELETE FROM b WHERE id > 0"
    )
    entries = [
        ran("my", "DELETE FROM a WHERE id < 0;", row_count=0),
        ran("my", "DELETE FROM b WHERE id > 0", row_count=7),
    ]

    lineage = lineage_of(observe(task, *entries), DatasetNamer(settings()))

    assert len(lineage.outputs) == 2
    assert lineage.changes == (Change(dataset=make_dataset_urn("mysql", "shop.b"), effect="DELETE", rows=7),)


@pytest.mark.parametrize(
    ("template", "is_fixed"),
    [("DELETE FROM a WHERE day = '{{ ds }}'", True), ("DELETE FROM {{ params.table }} WHERE day = '2026'", False)],
)
def test_sql_is_fixed_unless_a_template_reaches_beyond_its_literals(template, is_fixed):
    task, declared = (
        operator("SQLExecuteQueryOperator", conn_id="my", sql=sql)
        for sql in ("DELETE FROM a WHERE day = '2026'", template)
    )

    assert observe(task, declared=declared).scripts[0].is_fixed is is_fixed


def test_the_limit_on_what_hooks_report_cuts_off_only_a_task_that_has_no_sql_of_its_own():
    tasks = operator("Python"), operator("SQLExecuteQueryOperator", conn_id="my", sql=COPY)

    assert [observe(task, ran("my", COPY), is_cut_off=True).is_cut_off for task in tasks] == [True, False]
