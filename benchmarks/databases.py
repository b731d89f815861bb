"""PostgreSQL and MariaDB catalogs to a file. Queries are counted by the servers, which must be otherwise idle."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import table
from benchmarks.measure import OFFICIAL, OURS, Cost, measure, typical
from benchmarks.schemas import fill
from scripts.servers import HOME, state
from tests.ingestion.databases.facts import differences, facts_of, read_proposals
from tests.ingestion.databases.running import login, recipe
from tests.support.services import Database, DatabaseServer

REPEATS = 3
TABLES = 1000
SERVERS = {
    "PostgreSQL": ("postgres", "postgresql+psycopg2", "postgres"),
    "MariaDB": ("mariadb", "mysql+pymysql", "mysql"),
}


def run(folder: Path) -> None:
    small, large = {}, {}
    table.comparison_heading("Databases of 1,000 tables and 100 views", requests="Queries")
    for title in SERVERS:
        with filled(title, TABLES) as database:
            ours = [ingest(OURS, database, folder / "ours.json") for _ in range(REPEATS)]
            theirs = ingest(OFFICIAL, database, folder / "official.json")
            ours += [ingest(OURS, database, folder / "ours.json") for _ in range(REPEATS)]
            small[title] = typical(ours)
        found = differences(*(facts_of(read_proposals(folder / name)) for name in ("official.json", "ours.json")))
        if found:
            raise RuntimeError(f"{title}: the two tools differ in {len(found)} facts, such as {found.popitem()}")
        table.comparison(title, theirs, small[title])
    for title in SERVERS:
        with filled(title, 10 * TABLES) as database:
            large[title] = ingest(OURS, database, folder / "ours.json")
        described = sum(each.aspect_name == "schemaMetadata" for each in read_proposals(folder / "ours.json"))
        if described != 11 * TABLES:
            raise RuntimeError(f"{title}: {described} of {11 * TABLES} tables and views were described")
    table.growth_heading("1,000 and 10,000 tables")
    for title in SERVERS:
        table.growth(title, small[title], large[title])


@contextmanager
def filled(title: str, tables: int) -> Iterator[Database]:
    name, driver, first_database = SERVERS[title]
    if not (running := state.running(name)):
        raise RuntimeError(f"{name} is not running: run scripts/services.py start")
    server = DatabaseServer(Database(driver, running["port"], first_database))
    database = server.database("benchmark")
    try:
        fill(database, tables)
        if name == "postgres":
            # Alone, it takes a transaction for each table and not a lock on all of them.
            database.execute("ANALYZE")
            database.execute(f"ALTER DATABASE {database.name} SET log_statement = 'all'")
        yield database
    finally:
        server.admin.execute(f"DROP DATABASE {database.name}")


def ingest(tool: list[Path], database: Database, output: Path) -> Cost:
    source_type = "mysql" if database.driver.startswith("mysql") else "postgres"
    path = output.with_suffix(".yml")
    path.write_text(json.dumps(recipe(source_type, {**login(database), "database": database.name}, str(output))))
    before = queries_so_far(database)
    overhead = queries_so_far(database) - before
    cost = measure(*tool, "ingest", "-c", path)
    return cost._replace(requests=queries_so_far(database) - before - 2 * overhead)


def queries_so_far(database: Database) -> int:
    if database.driver.startswith("mysql"):
        return int(database.execute("SHOW GLOBAL STATUS LIKE 'Questions'")[0][1])
    return len(re.findall(rb"LOG:  (?:statement|execute)", (HOME / "postgres.log").read_bytes()))
