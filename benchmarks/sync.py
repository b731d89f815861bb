"""`metahub sync` beside Airflow's own parsing of the same DAG files."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks import table
from benchmarks.measure import OURS, ROOT, Cost, measure, typical
from benchmarks.receiver import Receiver

DAGS, TASKS, REPEATS = 500, 20, 3
AIRFLOW, PYTHON = ROOT / ".venv/bin/airflow", ROOT / ".venv/bin/python"
IMPORT_ONLY = "from airflow.dag_processing.dagbag import DagBag; assert len(DagBag().dags) == {dags}"
DAG_FILE = """
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, chain

SQL = '''INSERT INTO tNUMBER_%d (id, country, total)
SELECT o.id, c.country, sum(o.total) FROM tNUMBER_%d o JOIN customers c ON c.id = o.id
WHERE o.day = '{{ ds }}' GROUP BY o.id, c.country'''

with DAG("dag_NUMBER", schedule=None):
    chain(*(SQLExecuteQueryOperator(task_id=f"t{n}", conn_id="shop", sql=SQL % (n + 1, n)) for n in range(TASKS)))
"""


def run(folder: Path) -> None:
    small, large = home_with(folder / "small", DAGS), home_with(folder / "large", 10 * DAGS)
    measure(AIRFLOW, "db", "migrate", env=small)
    migrated = (database := folder / "small/airflow.db").read_bytes()
    costs: dict[str, list[Cost]] = {"sync": [], "parse": [], "import": []}
    for _ in range(REPEATS):
        database.write_bytes(migrated)
        costs["parse"].append(measure(AIRFLOW, "dags", "reserialize", env=small))
        with closing(sqlite3.connect(database)) as stored:
            if stored.execute("SELECT count(*) FROM serialized_dag").fetchone() != (DAGS,):
                raise RuntimeError("Airflow did not store every DAG")
        costs["import"].append(measure(PYTHON, "-c", IMPORT_ONLY.format(dags=DAGS), env=small))
        costs["sync"].append(sync(small, DAGS))
    ours = typical(costs["sync"])
    table.heading(
        f"{DAGS} DAGs of {TASKS} SQL tasks", "Work", "CPU s", "Wall s", "Wall time of a sync", "Peak MB", "Requests"
    )
    for work, name in {
        "`airflow dags reserialize`": "parse",
        "Only importing the files": "import",
        "`metahub sync`": "sync",
    }.items():
        cpu, wall, memory, requests = typical(costs[name])
        table.row(
            work, f"{cpu:.1f}", f"{wall:.1f}", f"{ours.wall_seconds / wall:.1f}x", f"{memory:.0f}", requests or ""
        )
    table.growth_heading("`metahub sync`")
    table.growth(f"{DAGS} DAGs", ours, sync(large, 10 * DAGS))


def home_with(home: Path, dags: int) -> dict[str, str]:
    """The environment of an Airflow with so many DAG files."""
    (home / "dags").mkdir(parents=True)
    for number in range(dags):
        (home / f"dags/dag_{number}.py").write_text(
            DAG_FILE.replace("NUMBER", str(number)).replace("TASKS", str(TASKS))
        )
    shop = json.dumps({"conn_type": "sqlite", "host": str(home / "shop.db")})
    return {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__LOAD_EXAMPLES": "false", "AIRFLOW_CONN_SHOP": shop}


def sync(env: dict[str, str], dags: int) -> Cost:
    with Receiver() as receiver:
        cost = measure(*OURS, "sync", env=env | {"AIRFLOW_CONN_METAHUB_DEFAULT": receiver.url})
        edges = (value for _, name, value in receiver.aspects() if name == "dataJobInputOutput")
        if (whole := sum(len(value["fineGrainedLineages"]) == 3 for value in edges)) != dags * TASKS:
            raise RuntimeError(f"{whole:,} of {dags * TASKS:,} tasks got their column edges")
        return cost._replace(requests=receiver.requests)
