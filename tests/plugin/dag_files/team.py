"""A team's DAG folder, SQLite database and catalog, with `metahub sync` and `metahub diff` run in this process."""

import json
import logging
import sqlite3
import textwrap
import uuid
from contextlib import closing

from click.testing import CliRunner

from airflow_provider_metahub.cli import main
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model import Urn
from tests.support import pages, wire

HEADER = """
from airflow.providers.common.compat.sdk import DAG, Asset, task
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor

def sql(task_id, text, **more):
    return SQLExecuteQueryOperator(task_id=task_id, conn_id="shop", sql=text, **more)

"""
TABLES = "CREATE TABLE raw (id int, country text, amount int); CREATE TABLE audit (order_id int, total int);"


class Team:
    """Its Airflow has a cluster of its own, so that others' DAGs in a real catalog are not its business."""

    def __init__(self, catalog, folder, monkeypatch):
        self.catalog, self.dags, self._monkeypatch = catalog, folder / "dags", monkeypatch
        self.names, self.database = Settings(cluster=catalog.prefix), folder / f"{catalog.prefix}.db"
        self.dags.mkdir()
        with closing(sqlite3.connect(self.database)) as database:
            database.executescript(TABLES)
        self.connect("shop", conn_type="sqlite", host=str(self.database))
        self.use_token(catalog.token)
        self.configure(cluster=catalog.prefix)
        self.bundles(dags=self.dags)
        # The commands set these for their process.
        monkeypatch.setenv("_AIRFLOW_PROCESS_CONTEXT", "server")
        monkeypatch.setenv("AIRFLOW__LOGGING__LOGGING_LEVEL", "INFO")
        monkeypatch.setattr("airflow_provider_metahub.cli._tune_interpreter", lambda: None)
        monkeypatch.setattr(logging.root, "handlers", [*logging.root.handlers])

    def connect(self, conn_id, **fields):
        self._monkeypatch.setenv(f"AIRFLOW_CONN_{conn_id.upper()}", json.dumps(fields))

    def use_token(self, token):
        self.connect("metahub_default", conn_type="metahub_rest", host=self.catalog.url, password=token)

    def configure(self, **options):
        for name, value in options.items():
            text = value if isinstance(value, str) else json.dumps(value)
            self._monkeypatch.setenv(f"AIRFLOW__METAHUB__{name.upper()}", text)

    def bundles(self, **folders):
        kind = "airflow.dag_processing.bundles.local.LocalDagBundle"
        config = [{"name": name, "classpath": kind, "kwargs": {"path": str(one)}} for name, one in folders.items()]
        self._monkeypatch.setenv("AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST", json.dumps(config))

    def write(self, dag_id, body, arguments="", folder=None):
        body = textwrap.indent(textwrap.dedent(body), "    ")
        self.write_file(f"{dag_id}.py", f"{HEADER}with DAG({dag_id!r}, schedule=None, {arguments}):\n{body}\n", folder)

    def write_file(self, name, text, folder=None):
        (path := (folder or self.dags) / name).write_text(text)
        # Python takes a file of the same size and second for unchanged.
        for cached in path.parent.glob("__pycache__/*"):
            cached.unlink()

    def remove(self, *dag_ids):
        for dag_id in dag_ids:
            (self.dags / f"{dag_id}.py").unlink()

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def sync(self, *arguments, status=0):
        result = self.run("sync", *arguments, status=status)
        self.settle()
        return result.output

    def diff(self, *arguments):
        """With short names, and each removal as `{name: its dependents}`."""
        found = json.loads(self.short(self.run("diff", "--format", "json", *arguments).stdout))
        removals = {one["name"]: {each["name"] for each in one["dependents"]} for one in found["removed"]}
        return found | {"removals": removals, "additions": {one["name"] for one in found["added"]}}

    def settle(self):
        """Wait until a real server's indexes have all that was written. They get it in order."""
        if not (catalog := self.catalog).sandbox:
            first, last = (catalog.dataset(uuid.uuid4().hex[:8]) for _ in range(2))
            catalog.send(wire.described("", first), wire.proposal(last, "upstreamLineage", wire.upstreams(first)))
            catalog.wait_for(lambda: pages.impact(catalog, first))

    def short(self, text):
        return text.replace(f"sqlite:{self.catalog.prefix}.", "")

    def table(self, name):
        return f"urn:li:dataset:(urn:li:dataPlatform:sqlite,{self.catalog.prefix}.{name},PROD)"

    def job(self, name):
        return self.names.job_urn(*name.split(".", 1))

    def edges(self, name):
        """Of `dag.task`: `in>` and `>out` for tables, and `in.column>out.column`."""
        assert self.catalog.aspect(self.job(name), "dataJobInfo"), f"{name} was not recorded"
        shown = pages.inputs_and_outputs(self.catalog, self.job(name))
        tables = {f"{self._name(urn)}>" for urn in shown["inputs"]} | {
            f">{self._name(urn)}" for urn in shown["outputs"]
        }
        columns = {f"{self._name(up[0])}.{up[1]}>{self._name(down[0])}.{down[1]}" for up, down in shown["columns"]}
        return tables | columns

    def is_removed(self, name):
        urn = self.job(name) if "." in name else self.names.flow_urn(name)
        return self.catalog.aspect(urn, "status")["removed"]

    def _name(self, dataset):
        return Urn.parse(dataset).parts[1].removeprefix(f"{self.catalog.prefix}.")
