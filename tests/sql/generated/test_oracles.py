"""Generated queries have the lineage that PostgreSQL and DuckDB show them to have."""

import re
from collections import Counter
from contextlib import closing

import pytest

from airflow_provider_metahub.sql import parse_lineage
from tests.sql.generated.oracles import Oracle
from tests.sql.generated.queries import TABLES, Generator


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.service)])
def oracle(request):
    if request.param == "duckdb":
        connection = pytest.importorskip("duckdb").connect(config={"autoinstall_known_extensions": False})
    else:
        connection = request.getfixturevalue("postgres").database()._connect()
    with closing(connection):
        yield Oracle(request.param, connection)


def table_of(urn):
    return urn.split(",")[1].rpartition(".")[2]


def faults(oracle, seed):
    """What is wrong, and whether the full result has problems."""
    generator = Generator(seed, oracle.dialect)
    sql = generator.query()
    truth = oracle.truth(sql)
    # By name and by position, in turns.
    names = truth.names if seed % 2 else [f"o{position}" for position in range(len(truth.names))]
    statement = f"CREATE TABLE out AS {sql}" if seed % 2 else f"INSERT INTO out ({', '.join(names)}) {sql}"
    first = parse_lineage(statement, oracle.dialect, default_db="db", timeout_seconds=600)
    wanted = (urn for urn in first.wanted_schemas if table_of(urn) in TABLES)
    full = first.with_schemas({urn: dict.fromkeys(TABLES[table_of(urn)].split(), "") for urn in wanted})
    changes = {}

    def changed(table, name):
        if (table, name) not in changes:
            changes[table, name] = oracle.changed_by(sql, truth, table, name)
        return changes[table, name]

    def is_true(table, name, position):
        if (table, name, position) in truth.flows:
            return True
        is_read = name in TABLES[table].split() and (truth.recorded is None or (table, name) in truth.recorded)
        # Rows that become one can hide what an empty column does to a CASE or a window.
        if is_read and generator.merges and (table, name) in generator.steering:
            return True
        # Where equal keys become one, each counts as its source.
        return is_read and (generator.merges or name != "k") and position in changed(table, name)

    # Emptying a column also changes which rows are equal, and grouping is no lineage.
    steered = () if generator.merges else generator.steering
    needed = truth.flows | {(*stored, position) for stored in steered for position in changed(*stored)}
    if oracle.dialect == "duckdb" and re.search("RIGHT JOIN.*FULL JOIN", sql):
        # It may then take an equal key from the side that the RIGHT JOIN does not keep.
        needed = {edge for edge in needed if edge[1] != "k"}
    found = []
    for lineage, mode in ((full, "with schemas"), (first, "without")):
        edges = {(table_of(up), a, names.index(b) if b in names else -1) for up, a, _, b in lineage.columns}
        if (lineage is full or not lineage.problems) and (wrong := [edge for edge in edges if not is_true(*edge)]):
            found.append(f"{mode}, wrong: {wrong}")
        if not lineage.problems and needed - edges:
            found.append(f"{mode}, missing: {needed - edges}")
    if truth.recorded is not None and {table for table, _ in truth.recorded} != set(map(table_of, full.inputs)):
        found.append(f"wrong inputs: {full.inputs}")
    return [f"seed {seed}, {fault}: {statement}" for fault in found], bool(full.problems)


@pytest.mark.parametrize("size", [150, pytest.param(10_000, marks=[pytest.mark.slow, pytest.mark.timeout(3600)])])
def test_no_edge_is_wrong_and_none_is_missing_in_silence(oracle, size):
    counts, found, seeds = Counter(), [], iter(range(2 * size))
    while counts["run"] < size:
        try:
            wrong, has_problems = faults(oracle, next(seeds))
        except oracle.refusal:
            counts["refused"] += 1
        else:
            counts.update(["run", *["with problems"] * has_problems])
            found += wrong

    print(oracle.dialect, dict(counts))
    assert not found, f"{len(found)} faults; the shortest:\n" + "\n".join(sorted(found, key=len)[:8])
    # A problem excuses a missing edge, so they have to be rare.
    assert counts["with problems"] <= size / 50
