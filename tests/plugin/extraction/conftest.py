import json
import sqlite3
from contextlib import closing

import pytest

from tests.lineage.conftest import make_world, own, world  # noqa: F401
from tests.plugin.extraction.running import connect

TABLES = """
    CREATE TABLE orders (id int, amount int); INSERT INTO orders VALUES (1, 10), (2, 20);
    CREATE TABLE audit (order_id int, total int); CREATE TABLE other (id int);
"""


@pytest.fixture
def lite(tmp_path, monkeypatch):
    """The file behind the connection `lite`."""
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(TABLES)
    monkeypatch.setenv("AIRFLOW_CONN_LITE", json.dumps({"conn_type": "sqlite", "host": str(path)}))
    return path


@pytest.fixture
def shop(postgres, monkeypatch):
    """The database behind the connection `shop`."""
    database = postgres.database()
    database.execute(TABLES)
    connect(monkeypatch, "shop", database)
    return database
