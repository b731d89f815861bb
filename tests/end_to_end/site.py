"""A team's Airflow, database and catalog, after something else has recorded its DAGs for a while."""

import re
import sqlite3
import time
from contextlib import closing, contextmanager

from airflow_provider_metahub.ingestion import Pipeline
from tests.compatibility.upgrade import extract, python_for
from tests.plugin.recorded import NAMES
from tests.support import pages
from tests.support.airflow import SETTINGS
from tests.support.airflow_server import AirflowServer
from tests.support.needs import SHARED, python_of
from tests.support.official import confined_environment
from tests.support.wire import proposal

FIRST_RUNS = ("sql_postgres", "sql_sqlite", "assets", "structure", "taskflow_hook")
SQL_DAGS = ("sql_postgres", "sql_sqlite", "structure", "rerun")
_SHARED_DAGS = SHARED / "data/dags"
_NAMES = re.compile(r'(?<=DAG\(")|(?<=DAG\(\n    ")|\b(?=lake/|reports/|plain_name|daily_exports|finance"|tier:1)')
_NAMES_ON_2 = {"airflow.sdk ": "airflow.providers.common.compat.sdk ", "airflow.providers.standard.": "airflow."}
_FOR_2 = re.compile("|".join(_NAMES_ON_2))
_LIFE = """
from airflow.providers.common.compat.sdk import DAG, Asset, task

with DAG("life", schedule=None, tags=["finance"], default_args={{"owner": "{owner}"}}):
    @task(inlets=[Asset("s3://lake/{source}")], outlets=[Asset("s3://lake/orders")])
    def load(): ...

    @task
    def step(): ...

    step.override(task_id="{step}")() >> load()
"""


class Site:
    """Every DAG, dataset and tag has the catalog's prefix. The DAGs of ../shared are there if that folder is."""

    def __init__(self, catalog, database, folder):
        self.catalog, self.database, self.folder = catalog, database, folder
        self.named = catalog.name
        self._file = folder / f"{catalog.name('shop')}.db"
        self.airflow = self.switched_ms = None

    def renamed(self, text):
        return _NAMES.sub(self.named(""), text)

    def run_with(self, predecessor):
        """Run each DAG once under the official plugin, or under the code of a release."""
        if predecessor == "official":
            python, settings = python_of("official-plugin"), {"datahub.render_templates": False}
            env, connection = confined_environment(self.folder / "guard"), ("datahub_rest_default", "datahub-rest")
        else:
            python, settings = python_for("airflow"), SETTINGS
            env = {"PYTHONPATH": str(extract(predecessor, self.folder / "release"))}
            connection = ("metahub_default", "metahub_rest")
        with AirflowServer(python, settings, env=env, home=self.folder / "earlier") as airflow:
            self._install(airflow, connection)
            self.write_life(airflow, owner="ana", source="old", step="first")
            for run in [airflow.trigger(self.named(one)) for one in (*(FIRST_RUNS * _SHARED_DAGS.exists()), "life")]:
                run.wait()
            load, first = (NAMES.job_urn(self.named("life"), one) for one in ("load", "first"))
            self.catalog.wait_for(lambda: pages.lineage(self.catalog, load, "DOWNSTREAM"))
            pages.shows(
                self.catalog, lambda: pages.tasks(self.catalog, NAMES.flow_urn(self.named("life"))), [first, load]
            )
        # The official plugin queues its writes, and the queue keeps its order.
        last = self.catalog.urn("tag", "last")
        self.catalog.send(proposal(last, "status", {}), asynchronous=True)
        self.catalog.wait_for(lambda: self.catalog.exists(last))

    @contextmanager
    def running(self, line="airflow", settings=None):
        """Today's code, in an Airflow home of its own."""
        self.switched_ms = time.time() * 1000
        with AirflowServer(python_for(line), SETTINGS | (settings or {}), home=self.folder / "airflow") as self.airflow:
            self._install(self.airflow, ("metahub_default", "metahub_rest"))
            yield

    def write_life(self, airflow, **edition):
        airflow.add_dags(life=self.renamed(_LIFE.format(**edition)))

    def _install(self, airflow, connection):
        airflow.add_connection(*connection, host=self.catalog.url, password=self.catalog.token)
        if not _SHARED_DAGS.exists():
            return
        database = self.database
        self._seed((_SHARED_DAGS / "seed.sql").read_text())
        login = {"login": database.user, "password": database.password, "schema": database.name}
        airflow.add_connection("shop_pg", "postgres", host=database.host, port=database.port, **login)
        airflow.add_connection("shop_sqlite", "sqlite", host=str(self._file))
        sources = {path.stem: path.read_text() for path in _SHARED_DAGS.glob("*.py") if "bench" not in path.stem}
        if airflow.is_2:
            # The others use what only Airflow 3 has.
            sources = {name: _FOR_2.sub(lambda old: _NAMES_ON_2[old[0]], sources[name]) for name in SQL_DAGS}
        for name, text in sources.items():
            text = text.replace("18332/shop/", f"{database.port}/{database.name}/")
            # Airflow 3.0 keeps its exceptions elsewhere.
            sources[name] = self.renamed(text.replace("airflow.sdk.exceptions", "airflow.providers.common.compat.sdk"))
        airflow.add_dags(**sources)

    def _seed(self, seed):
        """Fill both databases afresh, and ingest their schemas."""
        database = self.database
        database.execute(f"drop schema if exists public, mart cascade; create schema public; {seed}")
        self._file.unlink(missing_ok=True)
        with closing(sqlite3.connect(self._file)) as connection:
            connection.executescript("\n".join(line for line in seed.splitlines() if "mart" not in line))
        login = {"host_port": database.host_port, "username": database.user, "password": database.password}
        for kind, config in {
            "postgres": {"database": database.name, **login},
            "sqlalchemy": {"platform": "sqlite", "connect_uri": f"sqlite:///{self._file}"},
        }.items():
            sink = {"type": "datahub-rest", "config": self.catalog.rest}
            recipe = {"pipeline_name": self.named(kind), "source": {"type": kind, "config": config}, "sink": sink}
            pipeline = Pipeline.create(recipe)
            pipeline.run()
            pipeline.raise_from_status()
