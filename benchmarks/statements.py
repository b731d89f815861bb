"""What it costs a task to have its statements noted, through an engine and through a cursor."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import table
from benchmarks.airflows import OURS, shop_database

STATEMENTS, BLOCK = 100_000, 500
WAYS = {"engine": "SQLAlchemy engine", "psycopg": "psycopg 3 cursor", "psycopg2": "psycopg2 cursor"}
KINDS = {"bound": "one text, bound values", "inline": "values in each text"}


def run(folder: Path) -> None:
    shop = shop_database()
    url = shop.url.replace("+psycopg2", "")
    columns = "Unwatched µs", "Watched µs", "Slower by", "Growth of memory, MB"
    table.heading(f"{STATEMENTS:,} INSERTs into PostgreSQL on loopback, in one transaction", "Through", *columns)
    rows = {f"{title}, {detail}": (way, kind, "on") for way, title in WAYS.items() for kind, detail in KINDS.items()}
    rows["SQLAlchemy engine, with a listener that does nothing"] = "engine", "bound", "idle"
    for title, (way, kind, mode) in rows.items():
        command = [OURS, Path(__file__).parent / "probe/run_statements.py", url, way, kind, str(BLOCK)]
        (off, _), (on, growth) = measure(command, mode, os.environ | {"AIRFLOW_HOME": str(folder)})
        slower = median(watched / unwatched for unwatched, watched in zip(off, on, strict=True)) - 1
        each = (f"{median(seconds) / BLOCK * 1e6:.1f}" for seconds in (off, on))
        table.row(title, *each, f"**{slower:.1%}**", f"{growth:.1f}")


def measure(command: list, mode: str, env: dict[str, str]) -> list[tuple[list[float], float]]:
    """Two processes take turns, a block at a time, so that a change in the machine's speed falls on both alike."""
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": env}
        workers = [stack.enter_context(subprocess.Popen([*command, one], **pipes)) for one in ("off", mode)]
        blocks: list[list[list[float]]] = [[], []]
        for _ in range(STATEMENTS // BLOCK):
            for worker, own in zip(workers, blocks, strict=True):
                print(file=worker.stdin, flush=True)
                own.append(json.loads(worker.stdout.readline()))
    if any(worker.returncode for worker in workers):
        raise RuntimeError("the statements were not all noted")
    return [([seconds for seconds, _ in own], own[-1][1] - own[0][1]) for own in blocks]
