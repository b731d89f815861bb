"""What a catalog that takes two seconds for each request costs tasks, and how fast the outbox still empties."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median

from airflow_provider_metahub.lineage.report import Task
from airflow_provider_metahub.sandbox import Sandbox
from benchmarks import table
from benchmarks.airflows import OURS, Installation, shop_database
from tests.lineage.world import World, task_end, task_start

LATENCY_SECONDS = 2
# The official plugin needs over a minute for each task.
DAGS = {"off": "sql_8", "official": "sql_2", "ours": "sql_8"}
BACKLOG_TASKS = 1000


def run(folder: Path) -> None:
    shop, walls = shop_database(), {}
    for tool, dag_id in DAGS.items():
        with Installation(tool, folder / tool, shop, [dag_id]) as airflow:
            airflow.run(dag_id, 0)
            walls[tool] = airflow.wall_seconds(dag_id, LATENCY_SECONDS)
    off = median(walls.pop("off"))
    table.heading("Added to a task's wall time at 2 s a request", "Plugin", "First task", "Later: median, most")
    for tool, (first, *later) in walls.items():
        table.row(tool, f"{first - off:.2f} s", f"{median(later) - off:.2f} s, {max(later) - off:.2f} s")

    table.heading("`metahub outbox drain` at 2 s a request", "Backlog", "Wall s", "Requests", "Tasks an hour")
    for title, distinct in {"50 tasks, 20 runs each": 50, "1,000 new tasks": BACKLOG_TASKS}.items():
        seconds, requests = drain(folder / f"outbox-{distinct}", distinct)
        table.row(title, f"{seconds:.0f}", requests, f"{BACKLOG_TASKS / seconds * 3600:,.0f}")


def drain(outbox: Path, distinct: int) -> tuple[float, int]:
    """Each run of a task has a start, and an end with one INSERT."""
    with Sandbox() as sandbox:
        reports = []
        for run, number in (divmod(count, distinct) for count in range(BACKLOG_TASKS)):
            task, sql = Task(task_id=f"t{number}"), f"INSERT INTO b{number} (id) SELECT id FROM a{number}"
            reports += [task_start(task, run), task_end(task, run, sql=sql, definition="same")]
        World(sandbox, outbox).spool(*reports)
        settings = {"AIRFLOW__METAHUB__OUTBOX_URL": str(outbox), "AIRFLOW_CONN_METAHUB_DEFAULT": sandbox.url}
        env = os.environ | settings | {"AIRFLOW_HOME": str(outbox.with_name("home"))}
        began = time.monotonic()
        with sandbox.faults.delay(LATENCY_SECONDS):
            subprocess.run([OURS.with_name("metahub"), "outbox", "drain"], env=env, check=True, capture_output=True)
        seconds = time.monotonic() - began
        if len(sandbox.urns("dataProcessInstance")) != BACKLOG_TASKS:
            raise RuntimeError("the drain left runs out")
        return seconds, len(sandbox.requests)
