"""What a large dbt project costs the task that builds all of it, and each of Cosmos's tasks."""

import time
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from airflow_provider_metahub.lineage import record_dbt
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.sending.sender import TaskSender
from airflow_provider_metahub.sandbox import Sandbox
from benchmarks import table
from tests.lineage.dbt.project import node, write_run
from tests.lineage.world import LOAD, World, task_end

SIZES = (50, 500, 5000)
COLUMNS = [f"column_{number}" for number in range(15)]
# With this, a model takes as many bytes of the manifest as a real one with documented columns.
DOCS = {
    name: {"name": name, "description": "What it holds. " * 4, "meta": {}, "tags": [], "constraints": []}
    for name in COLUMNS
}


def run(folder: Path) -> None:
    columns = (
        "Manifest MB",
        "Reading one model's run, ms",
        "A build of all: the task's end, s",
        "Table edges",
        "Column edges",
    )
    table.heading("dbt, with two tests for each model", "Models", *columns)
    for size in SIZES:
        nodes = project(size)
        write_run(one := folder / f"one-{size}", nodes, {f"m{size - 1}": "success"})
        write_run(whole := folder / f"whole-{size}", nodes)
        reading = median(read(one)[0] for _ in range(5))
        seconds, edges = build(whole, size)
        megabytes = (one / "manifest.json").stat().st_size / 1e6
        table.row(
            f"{size:,}", f"{megabytes:.1f}", f"{reading * 1000:.0f}", f"{seconds:.1f}", *(f"{one:,}" for one in edges)
        )


def project(size: int) -> list[dict]:
    """Fifty sources, and models that each read an earlier one."""
    nodes = [node("source", f"raw{number}") for number in range(50)]
    for number in range(size):
        sql = f"with a as (select * from {nodes[number]['relation_name']}) select {', '.join(COLUMNS)} from a"
        nodes.append(node("model", f"m{number}", nodes[number], sql=sql, columns=DOCS, raw_code=sql))
    tests = (node("test", f"{kind}_{one['name']}", one, raw_code="x" * 1500) for one in nodes[50:] for kind in "ab")
    return [*nodes, *tests]


def read(folder: Path):
    journal.begin()
    began = time.perf_counter()
    record_dbt(folder)
    [observed] = journal.end().dbt_runs.values()
    return time.perf_counter() - began, observed


def build(folder: Path, size: int) -> tuple[float, list[int]]:
    """Within the default budget. What the catalog does not take in that time, the outbox then has to deliver."""
    with Sandbox(log_requests=False) as sandbox:
        world, began, budget = World(sandbox, folder / "outbox"), time.perf_counter(), Budget()
        report = replace(task_end(LOAD), observed=read(folder)[1])
        TaskSender(world.settings, world).send(report, world.settings.timeout_seconds, budget).plan().lineage  # noqa: B018
        seconds = time.perf_counter() - began
        world.drain()
        if world.waiting() or len(sandbox.urns("assertion")) != 2 * size:
            raise RuntimeError("the catalog lacks some of the tests")
        return seconds, [len(world.dag.inputs("load")) + len(world.dag.outputs("load")), len(world.dag.columns("load"))]
