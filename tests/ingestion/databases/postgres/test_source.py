import socket
from contextlib import closing

import psycopg2
import pytest

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.ingestion.databases.server import Session
from tests.ingestion.databases.running import login, ours, unique

WEIRD = "we\"ird %s; --.it's%2C %28a%29 100% :name.x"


@pytest.fixture(scope="module")
def run(awkward_postgres):
    return ours("postgres", awkward_postgres)


@pytest.fixture
def db(awkward_postgres):
    return awkward_postgres["database"]


def test_nothing_is_reported(run):
    assert run.problems("failures") == run.problems("warnings") == {}


@pytest.mark.parametrize(
    ("table", "column", "expected"),
    [
        ("built_in", "c", ("Number", "NUMERIC(7, 0)")),
        ("built_in", "g", ("String", 'VARCHAR(3) COLLATE "POSIX"')),
        ("built_in", "l", ("Time", "INTERVAL day to second (2)")),
        ("built_in", "p", ("String", "MACADDR8")),
        ("built_in", "ah", ("Array", "TIMESTAMP(3) WITHOUT TIME ZONE[]")),
        ("built_in", "al", ("Map", "HSTORE")),
        ("built_in", "aq", ("Enum", '"App"."Loud Mood"')),
        ("own_types", "nested", ("Number", "app.price")),
        ("own_types", "pair", ("Record", "app.pair")),
        ("own_types", "pairs", ("Array", "app.pair[]")),
        ("own_types", "span", ("String", "app.span")),
    ],
)
def test_column_types(run, db, table, column, expected):
    assert run.facts[f"{db}.public.{table}", "schemaMetadata", column, "type"] == expected


def test_keys_comments_and_nulls(run, db):
    accounts = run.under(f"{db}.app.accounts", "schemaMetadata")
    assert [name for name in accounts["order"] if accounts[name, "isPartOfKey"]] == ["region", "number"]
    assert accounts["foreign key", "holder_fk"] == (
        f"{db}.public.people",
        [(f"{db}.app.accounts,holder", f"{db}.public.people,id")],
    )
    assert run.facts[f"{db}.public.people", "schemaMetadata", "name", "description"] == 'Two\nlines, 100% "quoted"'
    assert run.facts[f"{db}.public.own_types", "schemaMetadata", "nested", "nullable"] is False
    assert run.facts[f"{db}.public.no_columns", "schemaMetadata", "order"] == []
    assert [run.facts.get((urn, "containerProperties", "description")) for urn in run.entities("Schema")].count(
        None
    ) == 4


@pytest.mark.parametrize(
    ("column", "upstreams"),
    [
        ("app.holders,who", ["public.people,name"]),
        ("App.Rich,amount", ["app.holders,amount"]),
        ("app.matched,other", ["App.Accounts,Region"]),
        ("app.matched,region", ["app.accounts,region"]),
        ("app.nested,desk", ["app.staff,desk"]),
        ("app.tagged,tag", ["public.built_in,aj"]),
        ("app.lines,line", ["app.imported,line"]),
        ('we"ird %s; --.v%281%29,c%2Cd', [f'{WEIRD},a"b']),
    ],
)
def test_view_lineage(run, db, column, upstreams):
    view = f"{db}.{column.partition(',')[0]}"
    assert run.facts[view, "upstreamLineage", "column", f"{db}.{column}"] == [f"{db}.{each}" for each in upstreams]


def test_procedures_are_jobs_with_lineage(run, db):
    [close] = [job for job in run.entities("Stored Procedure") if not job.endswith(("close_all", "hire"))]
    flow = close.rpartition(",")[0]
    assert run.under(f"{flow},close_all", "dataJobInputOutput") == {
        "inputDatasets": [f"{db}.public.people"],
        "outputDatasets": [f"{db}.app.archive"],
        "inputDatajobs": [close],
        ("column", f"{db}.app.archive,number"): [f"{db}.public.people,id"],
        ("column", f"{db}.app.archive,balance"): [f"{db}.public.people,id"],
    }
    assert run.under(f"{flow},hire", "dataJobInputOutput")["outputDatasets"] == [f"{db}.app.staff"]


def test_partitions_fold_into_their_top_table(awkward_postgres, run, db):
    folded = ours("postgres", {**awkward_postgres, "fold_partitions": True, "include_foreign_tables": True})

    partitions = {"app.events_old", "app.events_new", "pgx.events_new_1", "pgx.events_new_rest"}
    assert run.entities("Table") - folded.entities("Table") == {f"{db}.{name}" for name in partitions}
    assert folded.entities("Table") - run.entities("Table") == {f"{db}.app.imported"}
    events = folded.under(f"{db}.app.events")
    assert events["datasetProperties", "customProperties"] == {"partition_count": "3"}
    assert [key[1] for key in events if key[-1] == "isPartitioningKey"] == ["day"]
    recent = folded.under(f"{db}.app.recent", "upstreamLineage")
    assert (recent["tables"], recent["column", f"{db}.app.recent,id"]) == (
        [f"{db}.app.events"],
        [f"{db}.app.events,id"],
    )
    assert list(folded.under(f"{db}.app.notes", "schemaMetadata", "foreign key")) == ["about"]


def test_both_kinds_of_view_keep_the_platform_instance(postgres):
    database = postgres.database()
    database.execute("""
        CREATE TABLE sales (id uuid, year int) PARTITION BY LIST (year);
        CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
        CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2);
        CREATE TABLE sales_3 PARTITION OF sales DEFAULT;
        CREATE VIEW plain AS SELECT id FROM sales;
        CREATE MATERIALIZED VIEW stored AS SELECT id FROM sales_2""")

    run = ours("postgres", {"sqlalchemy_uri": database.url, "platform_instance": "p1", "fold_partitions": True})

    public = f"p1.{database.name}.public"
    assert run.entities("Table") == {f"{public}.sales"}
    assert run.facts[f"{public}.sales", "schemaMetadata", "id", "type"] == ("String", "UUID")
    for view, materialized in (("plain", False), ("stored", True)):
        assert run.facts[f"{public}.{view}", "upstreamLineage", "tables"] == [f"{public}.sales"]
        assert run.facts[f"{public}.{view}", "viewProperties", "materialized"] is materialized


@pytest.mark.parametrize(
    "change",
    [{"scheme": "postgresql+psycopg"}, {"options": {"pool_size": 2, "isolation_level": "AUTOCOMMIT", "echo": False}}],
)
def test_going_through_sqlalchemy_changes_nothing(awkward_postgres, run, change):
    if "scheme" in change:
        pytest.importorskip("sqlalchemy.dialects.postgresql.psycopg", reason="SQLAlchemy 1.4 does not know this driver")
        pytest.importorskip("psycopg", reason="older releases of the PostgreSQL provider do not install it")
    assert ours("postgres", awkward_postgres | change).facts == run.facts


def test_a_view_keeps_its_columns_lineage_when_its_tables_are_left_out(awkward_postgres, run, db):
    views = ours("postgres", {**awkward_postgres, "include_tables": False, "schema_pattern": {"allow": ["app"]}})

    assert not views.entities("Table")
    assert views.under(f"{db}.app.matched") == run.under(f"{db}.app.matched")


def test_the_number_of_queries_is_fixed(awkward_postgres, monkeypatch):
    queries, rows = [], Session.rows
    monkeypatch.setattr(Session, "rows", lambda self, query: queries.append(query) or rows(self, query))

    ours("postgres", {**awkward_postgres, "fold_partitions": True})

    # The driver adds a BEGIN.
    assert 5 < len(queries) + 1 <= 15


def test_an_unreadable_database_is_reported_and_the_rest_go_on(postgres):
    prefix, password = unique("several"), "p@ss/w:rd $x'"
    closed, readable = postgres.database(f"{prefix}_a"), postgres.database(f"{prefix}_b")
    readable.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS SELECT id FROM t")
    readable.execute(
        f"CREATE USER {prefix} PASSWORD $${password}$$; REVOKE CONNECT ON DATABASE {closed.name} FROM PUBLIC"
    )
    config = {**login(closed), "username": prefix, "password": password, "database_pattern": {"allow": [prefix]}}

    run = ours("postgres", config)

    assert run.facts[f"{readable.name}.public.v", "upstreamLineage", "tables"] == [f"{readable.name}.public.t"]
    assert list(run.problems("failures")) == [closed.name]
    assert "permission denied" in run.problems("failures")[closed.name]
    with pytest.raises(MetahubError, match=f"{closed.name}.*permission denied"):
        Pipeline.test_source_connection({"source": {"type": "postgres", "config": config}})
    Pipeline.test_source_connection({"source": {"type": "postgres", "config": {**config, "database": readable.name}}})


def test_a_locked_table_holds_up_nothing(postgres):
    database = postgres.database()
    database.execute("""
        CREATE TABLE busy (id int); CREATE VIEW on_busy AS SELECT id FROM busy;
        CREATE TABLE free (id int); CREATE VIEW on_free AS SELECT id FROM free""")
    with closing(psycopg2.connect(database.url.replace("+psycopg2", ""))) as migration:
        migration.cursor().execute("LOCK TABLE busy")
        run = ours("postgres", {**login(database), "database": database.name})

    public = f"{database.name}.public"
    assert run.facts[f"{public}.busy", "schemaMetadata", "order"] == ["id"]
    assert run.facts[f"{public}.on_free", "upstreamLineage", "tables"] == [f"{public}.free"]
    assert not run.under(f"{public}.on_busy", "viewProperties")
    assert list(run.problems("warnings")) == [f"{public}.on_busy"]


def test_postgres_knows_the_tables_of_a_view_that_the_parser_cannot_follow(postgres):
    database = postgres.database()
    database.execute("""
        CREATE TABLE t (id int);
        CREATE OPERATOR ~#~!@ (FUNCTION = int4pl, LEFTARG = int, RIGHTARG = int);
        CREATE VIEW v AS SELECT d.* FROM t, XMLTABLE(XMLNAMESPACES('x' AS x), '/r' PASSING '<r/>'
          COLUMNS n FOR ORDINALITY, m int PATH 'm' DEFAULT 1 ~#~!@ 2 NOT NULL) d""")

    run = ours("postgres", {**login(database), "database": database.name})

    assert run.facts[f"{database.name}.public.v", "upstreamLineage", "tables"] == [f"{database.name}.public.t"]
    assert "lineage may be incomplete" in run.problems("warnings")[f"{database.name}.public.v"]


def test_a_name_too_long_for_a_urn_fails_alone_and_a_shared_urn_is_named(postgres):
    database, long = postgres.database(), "表" * 21
    database.execute(
        f'CREATE SCHEMA {long}; CREATE TABLE {long}.{long} (a int); CREATE TABLE t (); CREATE TABLE "T" ()'
    )
    options = {"platform_instance": "x" * 70, "convert_urns_to_lowercase": True, "profiling": {"enabled": True}}

    run = ours("postgres", {**login(database), "database": database.name, **options})

    assert len(run.entities("Table")) == 1
    assert list(run.problems("failures")) == [f"{database.name}.{long}.{long}"]
    assert "has the same URN" in run.problems("warnings")[f"{database.name}.public.T"]


def test_a_server_that_is_down_fails_the_run():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = ours("postgres", {"host_port": f"127.0.0.1:{unused.getsockname()[1]}"})

    [message] = run.problems("failures").values()
    assert "cannot list the databases" in message
    assert "refused" in message
