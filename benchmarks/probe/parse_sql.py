"""Parses each case with one parser, and prints the results and the CPU time."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path


def name(urn):
    return urn and urn.split(",")[1]


def ours(case):
    from airflow_provider_metahub.sql import parse_lineage

    options = {key: case[key] for key in ("default_db", "default_schema", "schemas")}
    found = parse_lineage(case["sql"], case["platform"], **options)
    columns = [(name(up), a, name(down), b) for up, a, down, b in found.columns]
    return {"tables": [list(map(name, side)) for side in (found.inputs, found.outputs)], "columns": columns}


def official(case):
    from datahub.sql_parsing.schema_resolver import SchemaResolver
    from datahub.sql_parsing.split_statements import split_statements
    from datahub.sql_parsing.sqlglot_lineage import sqlglot_lineage

    resolver = SchemaResolver(platform=case["platform"])
    for urn, columns in (case["schemas"] or {}).items():
        resolver.add_raw_schema_info(urn, {column: kind or "text" for column, kind in columns.items()})
    options = {key: case[key] for key in ("default_db", "default_schema")}
    dialect = {"override_dialect": "postgres"} if case["platform"] in ("ansi", "non-validating") else {}
    statements = split_statements(case["sql"]) if ";" in case["sql"].strip().rstrip(";") else [case["sql"]]
    found = [sqlglot_lineage(sql, resolver, **options, **dialect) for sql in statements]
    columns = [
        (name(up.table), up.column, name(edge.downstream.table), edge.downstream.column)
        for one in found
        for edge in one.column_lineage or ()
        for up in edge.upstreams
    ]
    tables = [[name(urn) for one in found for urn in getattr(one, side)] for side in ("in_tables", "out_tables")]
    return {"tables": tables, "columns": columns}


def openlineage(case):
    from openlineage_sql import parse

    known = ("bigquery", "databricks", "hive", "mssql", "mysql", "postgres", "redshift", "snowflake", "sqlite")
    found = parse([case["sql"]], case["platform"] if case["platform"] in known else "generic")
    target = next((one.name for one in found.out_tables), None)
    columns = [
        (up.origin and up.origin.name, up.name, target, edge.descendant.name)
        for edge in found.column_lineage
        for up in edge.lineage
    ]
    return {"tables": [[one.name for one in side] for side in (found.in_tables, found.out_tables)], "columns": columns}


def tried(case):
    with suppress(Exception):
        return {"ours": ours, "official": official, "openlineage-sql": openlineage}[sys.argv[1]](case)


cases = json.loads(Path(sys.argv[2]).read_text())
# This loads each dialect, which a process pays for once.
for platform in {case["platform"] for case in cases}:
    tried(cases[0] | {"platform": platform, "sql": "INSERT INTO warm (a) SELECT a FROM up"})
began = time.process_time()
results = list(map(tried, cases))
print(json.dumps({"parsing": time.process_time() - began, "whole": time.process_time(), "results": results}))
