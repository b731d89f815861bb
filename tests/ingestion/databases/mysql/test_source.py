from dataclasses import replace
from urllib.parse import quote

import pytest

from airflow_provider_metahub.ingestion.databases.mysql.types import column_type
from airflow_provider_metahub.ingestion.databases.mysql.views import create_statement
from tests.ingestion.databases.running import login, ours, unique


@pytest.fixture(scope="module")
def run(awkward_mariadb):
    return ours("mariadb", awkward_mariadb[1])


@pytest.fixture
def prefix(awkward_mariadb):
    return awkward_mariadb[0]


@pytest.mark.parametrize(
    ("table", "column", "expected"),
    [
        ("built_in", "b", ("Number", "FLOAT(7, 3) UNSIGNED")),
        ("built_in", "l", ("String", "VARCHAR(5) CHARACTER SET ascii COLLATE ascii_general_ci")),
        ("built_in", "m", ("Enum", "ENUM('A b','c)d','')")),
        ("own_types", "born", ("Number", "YEAR(4)")),
        ("own_types", "area", ("Bytes", "MULTIPOLYGON")),
        ("own_types", "address", ("String", "INET6")),
    ],
)
def test_column_types(run, prefix, table, column, expected):
    assert run.facts[f"{prefix}_app.{table}", "schemaMetadata", column, "type"] == expected


def test_names_that_differ_only_in_case_stay_apart(run, prefix):
    assert run.facts[f"{prefix}_app.people", "schemaMetadata", "order"] == ["id", "name"]
    assert run.facts[f"{prefix}_app.People", "schemaMetadata", "order"] == ["other"]
    assert run.facts[f"{prefix}_App.accounts", "schemaMetadata", "order"] == ["Number", "Region", "note"]
    assert len(run.entities("Stored Procedure")) == 3


def test_keys_and_comments(run, prefix):
    here, there = f"{prefix}_App.accounts", f"{prefix}_app.accounts"
    assert run.under(here, "schemaMetadata", "foreign key") == {
        "Reversed": (there, [(f"{here},Region", f"{there},region"), (f"{here},Number", f"{there},number")])
    }
    assert run.facts[f"{prefix}_app.People", "schemaMetadata", "other", "isPartOfKey"] is False
    people = run.under(f"{prefix}_app.people")
    assert people["schemaMetadata", "name", "description"] == 'Two\nlines, 100% "quoted", back\\slash'
    assert people["datasetProperties", "description"] == "VIEW"


@pytest.mark.parametrize(
    ("column", "upstreams"),
    [
        ("_app.checked,name", ["_app.people,name"]),
        ("_app.nested,top", ["_app.People,other"]),
        ("_app.Rich,amount * 2", ["_app.holders,amount"]),
        ("_App.matched,balance", ["_app.accounts,balance"]),
    ],
)
def test_view_lineage(run, prefix, column, upstreams):
    view = prefix + column.partition(",")[0]
    assert run.facts[view, "upstreamLineage", "column", prefix + column] == [prefix + each for each in upstreams]


@pytest.mark.parametrize("view", ["_app.holders", "_app.Rich", "_app.checked", "_app.nested", "_App.matched"])
def test_a_definition_is_what_the_server_prints(run, mariadb, prefix, view):
    database, name = (prefix + view).split(".")
    [(_, printed, *_)] = replace(mariadb.admin, name=database).execute(f"SHOW CREATE VIEW {name}")
    assert run.facts[prefix + view, "viewProperties", "viewLogic"] == printed


def test_a_variable_is_neither_a_table_nor_a_column(run, prefix):
    flow = f"urn:li:dataJob:urn:li:dataFlow:mariadb,{prefix}_app.stored_procedures"
    assert run.under(f"{flow},close_all", "dataJobInputOutput") == {
        "inputDatasets": [f"{prefix}_app.people"],
        "outputDatasets": [f"{prefix}_app.archive"],
        "inputDatajobs": [f"{flow},close_account"],
        ("column", f"{prefix}_app.archive,number"): [f"{prefix}_app.people,id"],
    }


def test_a_broken_view_is_kept_and_named(run, prefix):
    assert f"{prefix}_app.broken" in run.entities("View")
    assert not run.under(f"{prefix}_app.broken", "schemaMetadata")
    assert (list(run.problems("warnings")), run.problems("failures")) == ([f"{prefix}_app.broken"], {})


def test_a_url_changes_nothing(mariadb, awkward_mariadb, run):
    config = {"sqlalchemy_uri": mariadb.admin.url.replace("+pymysql", ""), "options": {"pool_recycle": 60}}
    assert ours("mariadb", config | {"database_pattern": awkward_mariadb[1]["database_pattern"]}).facts == run.facts


def test_a_user_who_may_only_select(mariadb):
    database, user, password = mariadb.database(), unique("reader"), "pä$$ wörd 密"
    database.execute(f"""
        CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (a INT, CONSTRAINT to_a FOREIGN KEY (a) REFERENCES a (id));
        CREATE VIEW v AS SELECT id FROM a;
        CREATE USER {user}@'127.0.0.1' IDENTIFIED BY '{password}';
        GRANT SELECT ON {database.name}.* TO {user}@'127.0.0.1'""")
    config = {**login(database), "username": user, "password": password, "database": database.name}

    run = ours("mysql", config)

    assert run.facts[f"{database.name}.a", "schemaMetadata", "id", "isPartOfKey"] is True
    assert list(run.under(f"{database.name}.b", "schemaMetadata", "foreign key")) == ["to_a"]
    assert "SHOW VIEW" in run.problems("warnings")[f"{database.name}.v"]
    url = replace(database, user=user, password=quote(password)).url
    assert ours("mysql", {"sqlalchemy_uri": url, "database": database.name}).facts == run.facts
    assert "Access denied" in ours("mysql", {**config, "database": "mysql"}).problems("failures")["mysql"]


def test_a_very_wide_table_is_read_whole(mariadb):
    database, comment = mariadb.database(), 'é"' * 500
    columns = ", ".join(f"c{number} INT COMMENT '{comment * (number < 10)}'" for number in range(1000))
    database.execute(f"CREATE TABLE wide ({columns})")

    wide = ours("mysql", {**login(database), "database": database.name}).under(
        f"{database.name}.wide", "schemaMetadata"
    )

    assert wide["order"] == [f"c{number}" for number in range(1000)]
    assert wide["c9", "description"] == comment


def test_the_servers_own_databases(mariadb):
    options = {"database_pattern": {"allow": ["information_schema$", "mysql$"]}, "include_stored_procedures": False}
    run = ours("mysql", login(mariadb.admin) | options)

    assert {"information_schema.TABLES", "mysql.user"} <= run.entities("View")
    assert run.facts["mysql.user", "upstreamLineage", "tables"] == ["mysql.global_priv"]
    assert run.problems("failures") == run.problems("warnings") == {}


@pytest.mark.parametrize(("columns", "listed"), [(["id", "name"], ""), (["name", "id"], " (`name`,`id`)")])
def test_mysql_prints_a_view_in_its_own_way(columns, listed):
    query = "select {0}`t`.`id` AS `id`,`far`.`u`.`name` AS `name` from ({0}`t` join `far`.`u`)"
    row = {"table_schema": "db", "table_name": "v", "definer": "ann@%", "security_type": "INVOKER"}

    printed = create_statement(row | {"check_option": "NONE", "view_definition": query.format("`db`.")}, columns)

    assert printed == f"CREATE DEFINER=`ann`@`%` SQL SECURITY INVOKER VIEW `v`{listed} AS {query.format('')}"


def test_mysql_repeats_an_unusual_collation_of_the_table():
    assert column_type("text", "utf8mb4_bin", "utf8mb4_bin", True).native == "TEXT COLLATE utf8mb4_bin"
