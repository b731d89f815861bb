"""What automatic lineage adds to Airflow's processes and tasks, on a real scheduler."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks import table
from benchmarks.airflows import TOOLS, Installation, TaskCost, shop_database

ROUNDS = 3
LATENCY_SECONDS = 0.05
DAGS = {"plain_8": "no SQL, DAG of 8", "plain_200": "no SQL, DAG of 200", "sql_8": "one INSERT, DAG of 8"}
LARGE_DAG = "plain_2000"
PLUGINS = ["official", "OpenLineage", "ours"]

Costs = dict[tuple[str, str, float], list[TaskCost]]


def run(folder: Path) -> None:
    shop = shop_database()
    costs: Costs = defaultdict(list)
    with ExitStack() as stack:
        airflows = {name: stack.enter_context(Installation(name, folder / name, shop, DAGS)) for name in TOOLS}
        # In turns, so that a change in the machine's speed falls on all alike.
        for latency in [0] * ROUNDS + [LATENCY_SECONDS]:
            for dag_id in DAGS:
                for name, airflow in airflows.items():
                    costs[name, dag_id, latency].append(airflow.run(dag_id, latency))
        ours, theirs = ([airflows[name].lineage(dag_id) for dag_id in DAGS] for name in ("ours", "official"))
        if ours != theirs or not all(map(all, ours)) or not costs["OpenLineage", "plain_8", 0][0].requests:
            raise RuntimeError(f"the plugins recorded different lineage: {ours} and {theirs}")
        report(costs, {name: airflows[name].load_cost() for name in PLUGINS})

        airflows["ours"].add(LARGE_DAG)
        costs["ours", LARGE_DAG, 0].append(airflows["ours"].run(LARGE_DAG, 0))
        report_growth(costs)


def figure(costs: list[TaskCost], name: str) -> float:
    return median(getattr(cost, name) for cost in costs)


def added(costs: Costs, tool: str, dag_id: str, latency: float, name: str) -> float:
    pairs = zip(costs[tool, dag_id, latency], costs["off", dag_id, latency], strict=True)
    return median(getattr(on, name) - getattr(off, name) for on, off in pairs)


def report(costs: Costs, loads: dict[str, list[float]]) -> None:
    table.heading("Added by automatic lineage", "Work", "With lineage off", *PLUGINS)
    table.row("Loading the plugin", "", *("{:.0f} ms, {:.1f} MB".format(*loads[tool]) for tool in PLUGINS))
    for title, latency, name, form in [
        ("CPU of a task's process", 0, "cpu_ms", "{:.0f} ms"),
        ("CPU within its listener calls", 0, "listener_cpu_ms", "{:.0f} ms"),
        ("Wall time of a task at 50 ms latency", LATENCY_SECONDS, "wall_seconds", "{:.2f} s"),
        ("Requests of a DAG run", 0, "requests", "{:,.0f}"),
    ]:
        for dag_id, work in DAGS.items():
            off = figure(costs["off", dag_id, latency], name)
            figures = [off, *(added(costs, tool, dag_id, latency, name) for tool in PLUGINS)]
            table.row(f"{title}: {work}", *map(form.format, figures))


def report_growth(costs: Costs) -> None:
    columns = "CPU within a task's listener calls", "Requests of a DAG run", "CPU of the scheduler's sending thread"
    table.heading("Our lineage in the first run of a DAG", "Tasks", *columns)
    for title, dag_id in {"200": "plain_200", "2,000": LARGE_DAG}.items():
        runs = costs["ours", dag_id, 0][:1]
        table.row(
            title,
            f"{figure(runs, 'listener_cpu_ms'):.0f} ms",
            f"{figure(runs, 'requests'):,.0f}",
            f"{figure(runs, 'background_cpu_seconds'):.1f} s",
        )
