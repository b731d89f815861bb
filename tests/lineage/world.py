"""Reports as Airflow would make them, and a sender that takes them to sandboxes."""

import json
import uuid
from collections import Counter
from functools import partial

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage.report import Dag, Observed, Report, Run, Script, Task
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.outbox_stores import Folder
from airflow_provider_metahub.lineage.sending.sender import Sender
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.testing import RecordedDag
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter

DAG = Dag(dag_id="daily", owners=("ana",), tags=("finance",))
EPOCH_MS = 1_700_000_000_000
PATIENT_SECONDS = 60


def settings(**options):
    texts = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in options.items()}
    return Settings.parse(texts, "[metahub]")


def at(run, second):
    """Run number n is due n hours after the epoch."""
    return EPOCH_MS + run * 3_600_000 + second * 1000


def report(run, second, source, dag=DAG, **fields):
    times = {"time_ms": at(run, second), "run_time_ms": at(run, 0)}
    return Report(id=uuid.uuid4().hex, source=source, dag=dag, run_id=f"run{run}", **times, **fields)


def attempt(task_id, run, state, second=5, **fields):
    ended_ms = None if state == "running" else at(run, second)
    return Run(task_id=task_id, state=state, started_ms=at(run, 1), ended_ms=ended_ms, on_worker=True, **fields)


def task_start(task, run=1, **fields):
    return report(run, 1, "task", tasks=(task,), runs=(attempt(task.task_id, run, "running", **fields),))


def task_end(task, run=1, state="success", *, second=5, dag=DAG, reads=(), writes=(), sql=None, **fields):
    scripts = (
        (
            Script(
                statements=(sql,) if isinstance(sql, str) else sql, platform="postgres", database="shop", conn_id="pg"
            ),
        )
        if sql
        else ()
    )
    observed = Observed(inlets=(*task.inlets, *reads), outlets=(*task.outlets, *writes), scripts=scripts)
    runs = (attempt(task.task_id, run, state, second, **fields),)
    return report(run, second, "task", dag, tasks=(task,), runs=runs, observed=observed)


def dag_start(tasks, run=1, dag=DAG):
    return report(run, 0, "airflow", dag, tasks=tuple(tasks), whole_dag=True, runs=(Run(started_ms=at(run, 0)),))


def dag_end(tasks, run=1, attempts=None):
    attempts = [attempt(task.task_id, run, "success") for task in tasks] if attempts is None else attempts
    own = Run(state="success", started_ms=at(run, 0), ended_ms=at(run, 9))
    return report(run, 9, "airflow", tasks=tuple(tasks), whole_dag=True, runs=(own, *attempts))


def whole_run(tasks, run=1, **lineage):
    """Every report of a successful run, in order. `lineage` holds the options of `task_end` by task id."""
    ends = [task_end(task, run, **lineage.get(task.task_id, {})) for task in tasks]
    return [dag_start(tasks, run), *(task_start(task, run) for task in tasks), *ends, dag_end(tasks, run)]


class World:
    """Stands in for Airflow's connections and metrics. Everything from the sender down is real."""

    def __init__(self, sandbox, folder, *, readable=True, token=None, **options):
        self.sandbox, self.folder = sandbox, folder
        self.settings = settings(**options)
        self.servers = {"metahub_default": sandbox.url}
        self.counts = Counter()
        self.dag = RecordedDag(sandbox, DAG.dag_id)
        self._readable, self.token = readable, token

    def find_catalog(self, conn_id):
        if conn_id not in self.servers:
            raise ConfigError(f"the connection {conn_id!r} is not defined")
        server = (self.servers[conn_id], self.token)
        open_client = partial(MetahubClient, *server) if self._readable else lambda: None
        return lambda: CatalogWriter(MetahubRestEmitter(*server), open_client)

    def locate(self, conn_id):
        return {"pg": "postgres://db.internal:5432/shop"}.get(conn_id)

    def open_outbox(self):
        limits = {"max_entries": self.settings.outbox_max_entries, "max_bytes": self.settings.outbox_max_bytes}
        return Outbox(Folder(self.folder), str(self.folder), **limits)

    def count(self, metric, number):
        self.counts[metric] += number

    @property
    def sender(self):
        return Sender(self.settings, self)

    def send(self, *reports, seconds=PATIENT_SECONDS):
        for one in reports:
            if one.source == "task":
                self.sender.send_at_once(one, seconds)
            else:
                self.sender.send(one, {})

    def waiting(self):
        return len(self.open_outbox().entries())

    def job(self, task_id, aspect):
        return self.sandbox.aspect(self.settings.job_urn(DAG.dag_id, task_id), aspect)

    def flow(self, aspect):
        return self.sandbox.aspect(self.settings.flow_urn(DAG.dag_id), aspect)


def contents(sandbox):
    """The whole catalog, with each list in one order and without the time at which an edge was written."""

    def tidy(value):
        if isinstance(value, dict):
            return {key: tidy(item) for key, item in value.items() if key != "lastModified" and item != []}
        return (
            sorted(map(tidy, value), key=lambda item: json.dumps(item, sort_keys=True))
            if isinstance(value, list)
            else value
        )

    return tidy(sandbox.dump())


LOAD = Task(task_id="load")
