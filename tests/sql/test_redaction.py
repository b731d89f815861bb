"""SQL loses its values and comments, and keeps its lineage."""

import time

import pytest

from airflow_provider_metahub.sql import parse_lineage, platforms
from airflow_provider_metahub.sql.redaction import CUT_MARK, redact_sql
from tests.sql.test_cases import CASES, schemas_of
from tests.support.planted import PLATFORMS, SOURCE_TABLE, TARGET_TABLE, Planter

LIMIT = 20_000
# In cases with one of these, a literal names a table or chooses a column.
NAMING_LITERALS = (
    *("://", "IDENTIFIER(", "TABLE('", "table_changes", "@@dataset", "search_path TO '", "set_config", "sp_rename"),
    *("dictGet", "OBJECT_ID(", "ATTACH '/", "named_struct('", "stack(2", "COLUMNS('", "}['"),
)
# Here a text is cut, cannot be tokenized, or has a statement in which bare words may be values.
MASKED_WHOLESALE = ("STDIN", "'oops", "SET STATEMENT", "ASYNC (")
READABLE_CASES = [
    case for case in CASES if not any(mark in str(case.values[1]["sql"]) for mark in NAMING_LITERALS + MASKED_WHOLESALE)
]


def lineage(sql, platform, **options):
    found = parse_lineage(sql, platform, **options)
    return found.inputs, found.outputs, found.columns


@pytest.mark.parametrize(
    ("platform", "sql", "shown"),
    [
        ("postgres", "INSERT INTO t VALUES ('Ann', '078-05-1120', 4.5)", "INSERT INTO t VALUES ('?', '?', 0)"),
        ("postgres", "-- Ann's\nDELETE FROM t /* a /* b */ c */ WHERE e = 'a@b'", "DELETE FROM t WHERE e = '?'"),
        ("postgres", "SELECT pgp_sym_encrypt(a, $k$key$k$) FROM t", "SELECT pgp_sym_encrypt(a, '?') FROM t"),
        ("postgres", "SELECT a BETWEEN.15 AND.25, 10.1.2.3", "SELECT a BETWEEN.0 AND.0, 0"),
        ("postgres", "DO $$ BEGIN DELETE FROM t WHERE a = 7; END $$", "DO $$ BEGIN DELETE FROM t WHERE a = 0; END $$"),
        (
            "redshift",
            "UNLOAD ('SELECT a FROM t WHERE b = ''x''') TO 's3://b'",
            "UNLOAD ('SELECT a FROM t WHERE b = ''?''') TO '?'",
        ),
        ("clickhouse", "SELECT * FROM s3('https://b/k', 'id', 'key')", "SELECT * FROM s3('?', '?', '?')"),
        ("postgres", "COPY t FROM STDIN;\nAnn\tLee\n\\.", "COPY t FROM STDIN" + CUT_MARK),
        ("clickhouse", "INSERT INTO t FORMAT CSV Ann,Lee", "INSERT INTO t FORMAT CSV" + CUT_MARK),
    ],
)
def test_values_and_comments_go(platform, sql, shown):
    assert redact_sql(sql, platform, LIMIT) == shown
    assert redact_sql(shown, platform, LIMIT) == shown


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("postgres", "ALTER ROLE u PASSWORD E'hunter'"),
        ("postgres", "CREATE USER MAPPING FOR u SERVER s OPTIONS (password hunter)"),
        ("postgres", "CREATE FUNCTION f() RETURNS int AS $$ with hunter $$ LANGUAGE plpython3u"),
        ("postgres", 'SELECT a FROM t WHERE e = "hunter@b.c" OR e IN ("hunter@b.c")'),
        ("postgres", 'INSERT INTO t VALUES ("hunter")'),
        ("redshift", "CREATE EXTERNAL SCHEMA s FROM MYSQL USER u PASSWORD hunter"),
        ("mysql", "GRANT ALL ON t TO u IDENTIFIED BY hunter"),
        ("mysql", "CHANGE MASTER TO MASTER_PASSWORD=hunter"),
        ("oracle", "ALTER USER u IDENTIFIED BY hunter#1 REPLACE hunter"),
        ("oracle", "CONNECT scott/hunter@db"),
        ("mssql", "EXEC sp_addlogin u, hunter"),
        ("snowflake", "COPY INTO t FROM s3://b/k?sig=hunter CREDENTIALS=(AWS_SECRET_KEY=a/hunter)"),
        ("snowflake", "SELECT $1 FROM @stage/hunter.csv"),
        ("duckdb", "CREATE SECRET (TYPE s3, KEY_ID hunter, SECRET hunter)"),
        ("clickhouse", "SELECT * FROM mysql('h', db, t, u, hunter)"),
        ("spark", "SELECT * FROM csv.`s3a://id:hunter@b/k`"),
        ("unheard-of", 'SELECT a FROM t WHERE b = "hunter"'),
    ],
)
def test_a_value_outside_single_quotes_goes_too(platform, sql):
    assert "hunter" not in redact_sql(sql, platform, LIMIT)


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("postgres", 'SELECT password, "Token", a::numeric(10, 2) FROM t2 WHERE b = %(b)s AND c = $1 ORDER BY 1, 2'),
        ("postgres", "CREATE TABLE t (password varchar(20)); ALTER TABLE t ADD password text"),
        ("mysql", "SELECT `a b` FROM shop.2024_sales"),
        ("mssql", "SELECT [it's] INTO #t FROM dbo.s WHERE a = @a"),
        ("bigquery", "SELECT a FROM my-project-123.sales.orders"),
        ("snowflake", "DECLARE n INT; c CURSOR FOR SELECT id FROM q;"),
    ],
)
def test_names_sizes_positions_and_placeholders_stay(platform, sql):
    assert redact_sql(sql, platform, LIMIT) == sql


@pytest.mark.parametrize(
    ("platform", "sql"),
    [
        ("postgres", "SELECT 'open"),
        ("postgres", "SELECT $$open"),
        ("postgres", "SELECT 1 /* open"),
        ("postgres", "SELECT a FROM t WHERE n IN ('O'Brien', 'D'Arcy')"),
        ("postgres", "SELECT a FROM t WHERE n = ''doubled''"),
        ("postgres", "SELECT \x00"),
        ("mysql", r"SELECT 'a\', b, ' -- '"),
    ],
)
def test_text_whose_quoting_is_in_doubt_is_withheld(platform, sql):
    assert redact_sql(sql, platform, LIMIT) is None


def test_values_are_planted_for_every_platform():
    assert set(PLATFORMS) == set(platforms._RULES)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_no_planted_value_is_left_wherever_the_text_is_cut(platform):
    for seed in range(25):
        planter = Planter(seed)
        sql = planter.sql(platform)
        for limit in (LIMIT, *range(20 + seed, len(sql), 50)):
            shown = redact_sql(sql, platform, limit)

            assert planter.found_in(shown) == [], (sql, limit)
            assert len(shown) <= limit
            assert shown.endswith(CUT_MARK) == (limit < len(sql))
            assert redact_sql(shown, platform, limit) == shown


@pytest.mark.parametrize("platform", PLATFORMS)
def test_planted_sql_keeps_its_lineage(platform):
    for seed in range(5):
        [source], [target], columns = lineage(redact_sql(Planter(seed).sql(platform), platform, LIMIT), platform)

        assert SOURCE_TABLE in source.lower()
        assert TARGET_TABLE in target.lower()
        assert {(up.lower(), down.lower()) for _, up, _, down in columns} >= {("id", "id"), ("note", "note")}


@pytest.mark.parametrize(("platform", "case"), READABLE_CASES)
def test_a_case_keeps_its_lineage_unless_a_literal_names_a_table(platform, case):
    texts = [case["sql"]] if isinstance(case["sql"], str) else case["sql"]
    shown = [redact_sql(text, platform, LIMIT) for text in texts]
    options = {"schemas": schemas_of(platform, case), **case.get("options", {})}

    assert lineage(shown, platform, **options) == lineage(texts, platform, **options)


@pytest.mark.parametrize("piece", ["(1, 'a'), ", ";)", "DO 'x' ", "q'[", "$a", "a.(", "/*", "CREATE ", "'' a "])
def test_five_megabytes_cost_no_more_than_their_start(piece):
    sql = "SELECT a://" + piece * (5_000_000 // len(piece))
    started = time.process_time()

    redact_sql(sql, "postgres", LIMIT)

    assert time.process_time() - started < 1
