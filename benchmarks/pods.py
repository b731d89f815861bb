"""What automatic lineage costs a task that starts in a process of its own, as in a pod."""

from contextlib import ExitStack
from pathlib import Path

from benchmarks import table
from benchmarks.airflows import Installation, shop_database
from benchmarks.tasks import DAGS, PLUGINS


def run(folder: Path) -> None:
    table.heading("CPU within the listener calls of a task in a fresh process", "Work", *PLUGINS)
    shop, dag_ids = shop_database(), ["plain_8", "sql_8"]
    with ExitStack() as stack:
        airflows = [
            stack.enter_context(Installation(name, folder / name, shop, dag_ids, in_pods=True)) for name in PLUGINS
        ]
        loads = [airflow.load_cost()[0] for airflow in airflows]
        for dag_id in dag_ids:
            used = (airflow.run(dag_id, 0).listener_cpu_ms for airflow in airflows)
            figures = (f"{own + load:.0f} ms" for own, load in zip(used, loads, strict=True))
            table.row(f"With loading the plugin: {DAGS[dag_id]}", *figures)
