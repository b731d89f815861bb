"""Repeats are folded, and that changes no lineage."""

import random

import pytest

from airflow_provider_metahub.lineage.capture import statements
from airflow_provider_metahub.lineage.capture.sites import Site
from airflow_provider_metahub.sql import parse_lineage


def folded(texts, source="hooks"):
    log = statements.StatementLog()
    for text in texts:
        log.channel(Site("pg")).add(text, 1, source)
    return log


@pytest.mark.parametrize(
    "template",
    [
        "INSERT INTO t (a, b) VALUES ({n}, 'it''s {n}'), (NULL, 'x')",
        "insert into t values({n})",
        "UPDATE t2 SET a = -{n}.5, b = 'x{n}' WHERE id IN (1, {n}) AND c LIKE '%{n}' -- don't",
        "INSERT INTO t VALUES ({n});INSERT INTO t VALUES (NULL)",
        "WITH x AS (SELECT {n}) SELECT * FROM x JOIN t ON t.url = 's3://b/{n}'",
    ],
)
def test_statements_that_differ_in_values_are_one(template):
    [ran] = folded(template.format(n=number) for number in range(1000)).ran()

    assert (ran.text, ran.rows) == (template.format(n=0), 1000)


@pytest.mark.parametrize(
    "template",
    [
        "INSERT INTO t{n} VALUES (1)",
        "INSERT INTO values_{n} VALUES (1)",
        "INSERT INTO t VALUES ((SELECT a FROM s{n}))",
        "INSERT INTO t VALUES (1); DELETE FROM s{n}",
        'SELECT a FROM "sales {n} eu"',
        "SELECT a FROM project-{n}.d.t",
        "SELECT a FROM '/data/{n}.csv'",
        "SELECT a FROM t, read_csv('/data/{n}.csv')",
        "SELECT a FROM t, IDENTIFIER('t{n}')",
        "COPY t FROM 's3://b/{n}'",
        "SELECT 1; SET search_path = 's{n}'",
        "-- it's\nDELETE FROM t{n} WHERE a = 'x'",
    ],
)
def test_statements_that_differ_in_a_name_are_not(template):
    assert len(folded(template.format(n=number) for number in range(3)).ran()) == 3


@pytest.mark.parametrize("seed", range(20))
def test_a_loop_gives_the_lineage_of_all_its_rounds(seed):
    choose, texts = random.Random(seed), []
    for number in range(40):
        source = choose.randrange(4)
        texts += [
            "CREATE TABLE stage (id int)",
            f"INSERT INTO stage SELECT id FROM a{source} WHERE id = {number}",
            choose.choice([f"INSERT INTO b{source} (id) SELECT id FROM stage", f"TRUNCATE b{source}"]),
            "DROP TABLE stage",
        ]

    kept = [one.text for one in folded(texts).ran()]
    whole, short = (parse_lineage(one, "postgres", timeout_seconds=60) for one in (texts, kept))

    assert len(kept) < len(texts)
    assert (short.inputs, short.outputs, short.columns) == (whole.inputs, whole.outputs, whole.columns)


def test_what_libraries_ask_about_tables_is_left_out():
    texts = ["PRAGMA main.table_info(t)", "SELECT c.relname\nFROM pg_catalog.pg_class c", "SELECT a FROM t"]

    assert [one.text for one in folded(texts, "SQLAlchemy").ran()] == texts[2:]


def test_past_the_limit_the_log_says_that_it_is_cut_off(monkeypatch):
    monkeypatch.setattr(statements, "MAX_STATEMENTS", 10)

    log = folded(f"DELETE FROM t{number}" for number in range(1000))

    assert (len(log.ran()), log.is_cut_off) == (10, True)
