"""Reports as Airflow would make them, and a sender that takes them to sandboxes."""

import json
import shutil
import uuid
from collections import Counter
from functools import partial

from msgspec.structs import replace

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.proposals.task_lineage import task_lineage
from airflow_provider_metahub.lineage.report import Dag, Observed, Report, Run, Script, Task
from airflow_provider_metahub.lineage.safety import Safety
from airflow_provider_metahub.lineage.sending.background import BackgroundSender
from airflow_provider_metahub.lineage.sending.catalog_writer import CatalogWriter
from airflow_provider_metahub.lineage.sending.catalogs import Catalog, Catalogs
from airflow_provider_metahub.lineage.sending.drain import Drain
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.outbox_stores import Folder
from airflow_provider_metahub.lineage.sending.sender import TaskSender
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.testing import RecordedDag
from airflow_provider_metahub.transport import Deadline, MetahubClient, MetahubRestEmitter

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
    """Each run has a definition of its own unless one is given."""
    statements = (sql,) if isinstance(sql, str) else sql
    place = {"platform": "postgres", "database": "shop", "conn_id": "pg"}
    script = Script(statements=statements, **place, row_counts=fields.pop("row_counts", ()))
    observed = Observed(
        inlets=(*task.inlets, *reads),
        outlets=(*task.outlets, *writes),
        scripts=(script,) if sql else (),
        definition=fields.pop("definition", None),
        is_cut_off=fields.pop("is_cut_off", False),
    )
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
        self.pause_folder = folder.with_name(f"{folder.name}-paused")
        self.hide = str

    def find_catalog(self, conn_id):
        if conn_id not in self.servers:
            raise ConfigError(f"the connection {conn_id!r} is not defined")
        server = (self.servers[conn_id], self.token)
        open_client = partial(MetahubClient, *server) if self._readable else lambda: None
        return Catalog(server[0], lambda: CatalogWriter(MetahubRestEmitter(*server), open_client))

    def locate(self, conn_id):
        return {"pg": "postgres://db.internal:5432/shop"}.get(conn_id)

    def open_outbox(self):
        limits = {"max_entries": self.settings.outbox_max_entries, "max_bytes": self.settings.outbox_max_bytes}
        return Outbox(Folder(self.folder), str(self.folder), **limits)

    def count(self, metric, number):
        self.counts[metric] += number

    def send(self, *reports, seconds=PATIENT_SECONDS):
        """As a task or the scheduler would, on a machine where no earlier task has found the catalog down."""
        for one in reports:
            shutil.rmtree(self.pause_folder, ignore_errors=True)
            if one.source == "task":
                self.send_from_task(one, seconds)
            else:
                scheduler = BackgroundSender(self.settings, self)
                scheduler.submit(lambda one=one: one)
                scheduler.stop(seconds)

    def send_from_task(self, report, seconds=PATIENT_SECONDS):
        self.sent = TaskSender(self.settings, self).send(report, seconds, Budget(PATIENT_SECONDS * 5))
        return self.sent.is_delivered

    def spool(self, *reports, conn_id="metahub_default"):
        catalogs = Catalogs(self.settings, self)
        for one in reports:
            catalogs.outbox().put(conn_id, catalogs.made_safe(one, Budget(PATIENT_SECONDS).parsing))

    def drain(self):
        return Drain(Catalogs(self.settings, self)).run()

    def waiting(self):
        return len(self.open_outbox().entries())

    def aside(self):
        """The reason for each entry that was set aside, by its name."""
        outbox = self.open_outbox()
        return {entry.name: outbox.mark_of(entry).reason for entry in outbox.all_entries() if entry.state == "aside"}

    def job(self, task_id, aspect):
        return self.sandbox.aspect(self.settings.job_urn(DAG.dag_id, task_id), aspect)

    def flow(self, aspect):
        return self.sandbox.aspect(self.settings.flow_urn(DAG.dag_id), aspect)


def lineage_of(observed, namer):
    """As a task finds it, with no schemas."""
    reader = ScriptReader(namer)
    safety = Safety(settings(), reader, str)
    safe = safety.made_safe(replace(task_end(LOAD), observed=observed), Deadline(PATIENT_SECONDS))
    return task_lineage(safe.observed, namer, reader, {})


def contents(sandbox):
    """The whole catalog, with each list in one order and without the time at which an edge was written.

    Keys are left out too: the server makes those that nobody wrote, and a dump does not show what it made.
    """
    return tidy(
        {
            urn: {name: aspects[name] for name in aspects if name[-3:] != "Key"}
            for urn, aspects in sandbox.dump().items()
        }
    )


def tidy(value):
    if isinstance(value, dict):
        tidied = {key: tidy(item) for key, item in value.items() if key != "lastModified" and item != []}
        return {key: item for key, item in tidied.items() if item or not key.endswith("dataTransformLogic")}
    if isinstance(value, list):
        return sorted(map(tidy, value), key=lambda item: json.dumps(item, sort_keys=True))
    return value


LOAD = Task(task_id="load")
