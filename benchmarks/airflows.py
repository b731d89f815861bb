"""An Airflow for each lineage plugin, and one with none, whose tasks log what they cost."""

import json
import os
import subprocess
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

from airflow_provider_metahub.model import make_data_job_urn
from airflow_provider_metahub.sandbox import Sandbox
from benchmarks.measure import ROOT
from benchmarks.receiver import Receiver
from scripts.servers import state
from tests.support.airflow_server import AirflowServer
from tests.support.catalog import Catalog
from tests.support.services import Database, DatabaseServer

OURS, OFFICIAL = ROOT / ".venv/bin/python", ROOT / ".envs/official-plugin/bin/python"
# The interpreter, the plugin's entry point, and the settings.
TOOLS = {
    "off": (OURS, None, {}),
    "ours": (OURS, "metahub", {"metahub.enabled": True}),
    "official": (OFFICIAL, "acryl-datahub-airflow-plugin", {"datahub.conn_id": "catalog_rest"}),
    "OpenLineage": (OFFICIAL, "openlineage", {"datahub.enabled": False, "datahub.disable_openlineage_plugin": False}),
}

LOAD_PLUGIN = """
import json, sys, time
from importlib.metadata import entry_points
import airflow.plugins_manager, airflow.listeners.listener, airflow.sdk.execution_time.task_runner
def used():
    return time.process_time() * 1000, int(open("/proc/self/statm").read().split()[1]) / 256
[point] = [point for point in entry_points(group="airflow.plugins") if point.name == sys.argv[1]]
before = used()
plugin = point.load()
plugin.on_load()
assert plugin.listeners
print(json.dumps([end - start for start, end in zip(before, used())]))
"""


class TaskCost(NamedTuple):
    """Medians of the task processes of one DAG run; the last two figures are those of the whole run."""

    cpu_ms: float
    listener_cpu_ms: float
    wall_seconds: float
    requests: int
    background_cpu_seconds: float


def shop_database() -> Database:
    shop = DatabaseServer(Database("postgresql", state.running("postgres")["port"], "postgres")).database()
    shop.execute("CREATE TABLE orders (id int, amount int); CREATE TABLE totals (id int, total int)")
    return shop


class Installation:
    """DataHub's plugins write to a sandbox, or to the `real` catalog, and OpenLineage to a receiver."""

    def __init__(
        self,
        tool: str,
        home: Path,
        shop: Database,
        dag_ids: Iterable[str],
        *,
        in_pods: bool = False,
        real: Catalog | None = None,
    ) -> None:
        python, self._plugin, settings = TOOLS[tool]
        settings = settings | ({"core.executor": "pod_executor.PodExecutor"} if in_pods else {})
        self._instance = real and real.name(tool)
        settings |= {f"{section}.platform_instance": self._instance for section in ("metahub", "datahub") if real}
        self._log = home / "costs.jsonl"
        probe = {"PYTHONPATH": str(Path(__file__).with_name("probe")), "BENCHMARK_LOG": str(self._log)}
        with ExitStack() as stack:
            self._sandbox, self._receiver = stack.enter_context(Sandbox()), stack.enter_context(Receiver())
            if tool == "OpenLineage":
                settings = settings | {"openlineage.transport": json.dumps({"type": "http", "url": self._receiver.url})}
            server = AirflowServer(python, settings, env=probe | {"DATAHUB_TELEMETRY_ENABLED": "false"}, home=home)
            self._airflow = airflow = stack.enter_context(server)
            self._catalog = catalog = real or self._sandbox
            address = {"host": catalog.url, "password": real and real.token}
            airflow.add_connection("metahub_default", "metahub_rest", **address)
            airflow.add_connection("catalog_rest", "datahub-rest", **address)
            login = {"login": shop.user, "password": shop.password, "schema": shop.name}
            airflow.add_connection("shop", "postgres", host=shop.host, port=shop.port, **login)
            for dag_id in dag_ids:
                self.add(dag_id)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, dag_id: str) -> None:
        """Each DAG has a file of its own, since every task parses its file."""
        shape, size = dag_id.split("_")
        self._airflow.add_dags(**{dag_id: f"import airflow, benchmark_dags\ndag = benchmark_dags.{shape}({size})"})

    def run(self, dag_id: str, latency_seconds: float) -> TaskCost:
        sandbox, receiver, run_id = self._sandbox, self._receiver, uuid.uuid4().hex
        sandbox.requests.clear()
        receiver.requests, receiver.latency_seconds = 0, latency_seconds
        before = self._background_cpu_seconds()
        with sandbox.faults.delay(latency_seconds):
            self._airflow.trigger(dag_id, run_id=run_id).succeed(timeout=900)
            progress = None
            while progress != (progress := (len(sandbox.requests), self._background_cpu_seconds())):
                time.sleep(0.5)
        logged = [figures[:3] for figures in self._logged(run_id)]
        requests = len(sandbox.requests) + receiver.requests
        return TaskCost(*map(median, zip(*logged, strict=True)), requests, self._background_cpu_seconds() - before)

    def wall_seconds(self, dag_id: str, latency_seconds: float) -> list[float]:
        """Of each task of one run, in their order."""
        run_id, tasks = uuid.uuid4().hex, int(dag_id.partition("_")[2])
        with self._sandbox.faults.delay(latency_seconds):
            self._airflow.trigger(dag_id, run_id=run_id).succeed(timeout=900)
            self._airflow.wait_until(lambda: len(self._logged(run_id)) == tasks)
        return [figures[2] for figures in sorted(self._logged(run_id), key=lambda one: one[3])]

    def load_cost(self) -> list[float]:
        """CPU ms and MB, in a process that has loaded what a task needs of Airflow."""
        command = [self._airflow.python, "-c", LOAD_PLUGIN, self._plugin]
        outputs = [subprocess.check_output(command, env=self._airflow.env, stderr=subprocess.DEVNULL) for _ in range(3)]
        return [median(figures) for figures in zip(*(json.loads(out.splitlines()[-1]) for out in outputs), strict=True)]

    def lineage(self, dag_id: str) -> list[set[str]]:
        """The inputs and the outputs of one task, in either of the two forms that DataHub has."""
        job = make_data_job_urn("airflow", dag_id, "t1", platform_instance=self._instance)
        aspect = self._catalog.aspect(job, "dataJobInputOutput") or {}
        return [
            {*aspect.get(f"{side}Datasets", ()), *(e["destinationUrn"] for e in aspect.get(f"{side}DatasetEdges", ()))}
            for side in ("input", "output")
        ]

    def _logged(self, run_id: str) -> list[list[float]]:
        """For each task: its CPU time, that within listeners, its wall time, and when it began."""
        return [figures for name, *figures in map(json.loads, self._log.read_text().splitlines()) if name == run_id]

    def _background_cpu_seconds(self) -> float:
        """Of the scheduler's threads, but for its main one."""
        pid = self._airflow.pid("scheduler")
        whole, main = (
            sum(map(int, Path(path).read_text().rpartition(")")[2].split()[11:13]))
            for path in (f"/proc/{pid}/stat", f"/proc/{pid}/task/{pid}/stat")
        )
        return round((whole - main) / os.sysconf("SC_CLK_TCK"), 1)
