"""Runs a block of INSERTs for each line of its input, and prints the seconds that they took and its own MB."""

import importlib
import json
import resource
import sys
import time
from functools import partial

import sqlalchemy

from airflow_provider_metahub.lineage.capture import cursors, engines, journal

url, way, kind, block, mode = sys.argv[1:]


class Hook:
    def get_conn(self):
        return importlib.import_module(way).connect(url)


if mode == "on":
    journal.begin().hears_cursors = True
    engines.listen(lambda _: False)
    cursors.watch_hooks(Hook)
elif mode == "idle":
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "after_cursor_execute", lambda *_: None)

if way == "engine":
    connection = sqlalchemy.create_engine(url.replace("postgresql", "postgresql+psycopg")).connect()
    bound = partial(connection.execute, sqlalchemy.text("INSERT INTO orders (id, amount) VALUES (:id, 7)"))

    def inline(sql):
        connection.execute(sqlalchemy.text(sql))
else:
    inline = Hook().get_conn().cursor().execute
    bound = partial(inline, "INSERT INTO orders (id, amount) VALUES (%(id)s, 7)")

done = 0
for _ in sys.stdin:
    began = time.perf_counter()
    for number in range(done, done := done + int(block)):
        bound({"id": number}) if kind == "bound" else inline(f"INSERT INTO orders (id, amount) VALUES ({number}, 7)")
    print(
        json.dumps([time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]), flush=True
    )

sys.exit(mode == "on" and [one.rows for one in journal.end().statements.ran()] != [done])
