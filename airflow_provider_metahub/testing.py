"""A pytest fixture that runs a DAG against the sandbox, so that a test can assert its lineage.

Put `pytest_plugins = ["airflow_provider_metahub.testing"]` into the top `conftest.py`.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest

from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sandbox import Sandbox

__all__ = ["DagRunner", "RecordedDag", "metahub"]


class RecordedDag:
    """What a sandbox holds about one DAG. Datasets are `platform:name`, and an unknown task raises KeyError."""

    def __init__(self, sandbox: Sandbox, dag_id: str) -> None:
        self._sandbox = sandbox
        self._dag_id = dag_id

    def inputs(self, task_id: str) -> set[str]:
        return {_dataset(urn) for urn in self._edges(task_id, "inputDatasetEdges")}

    def outputs(self, task_id: str) -> set[str]:
        return {_dataset(urn) for urn in self._edges(task_id, "outputDatasetEdges")}

    def upstream_tasks(self, task_id: str) -> set[str]:
        return {Urn.parse(urn).parts[1] for urn in self._edges(task_id, "inputDatajobEdges")}

    def columns(self, task_id: str) -> set[tuple[str, str]]:
        """Pairs of the column read and the column written, each as `table name.column`."""
        return {
            (_column(upstream), _column(downstream))
            for entry in self._lineage(task_id).get("fineGrainedLineages", ())
            for upstream in entry["upstreams"]
            for downstream in entry["downstreams"]
        }

    def _edges(self, task_id: str, kind: str) -> list[str]:
        return [edge["destinationUrn"] for edge in self._lineage(task_id).get(kind, ())]

    def _lineage(self, task_id: str) -> dict[str, Any]:
        urn = Settings().job_urn(self._dag_id, task_id)
        if self._sandbox.aspect(urn, "dataJobInfo") is None:
            raise KeyError(f"no task {task_id!r} of DAG {self._dag_id!r} was recorded")
        return self._sandbox.aspect(urn, "dataJobInputOutput") or {}


class DagRunner:
    """Runs DAGs with `airflow dags test`, in an Airflow home of its own. Their tasks really run."""

    def __init__(self, sandbox: Sandbox, home: Path) -> None:
        self.sandbox = sandbox
        self._home = home

    def run(self, dag_file: str | Path, dag_id: str, conf: Mapping[str, Any] | None = None) -> RecordedDag:
        """Run a DAG once, and fail the test with Airflow's output unless it succeeds.

        Connections, variables and `[metahub]` options come from `AIRFLOW_CONN_*`, `AIRFLOW_VAR_*` and
        `AIRFLOW__METAHUB__*`. The rest of Airflow's configuration is left out, so no real database is touched.
        """
        path = Path(dag_file).resolve(strict=True)
        if not (self._home / "airflow.db").exists():
            self._airflow(path, "db", "migrate")
        if version("apache-airflow").startswith("2."):
            # There, `dags test` does not store a DAG's aliases, and fails when a task uses one.
            self._airflow(path, "dags", "reserialize", "--subdir", str(path))
        shutil.rmtree(self._home / "metahub" / "paused", ignore_errors=True)
        self._airflow(path, "dags", "test", dag_id, "--conf", json.dumps(conf or {}))
        return RecordedDag(self.sandbox, dag_id)

    def _airflow(self, dag_file: Path, *arguments: str) -> None:
        kept = ("AIRFLOW_CONN_", "AIRFLOW_VAR_", "AIRFLOW__METAHUB__")
        inherited = {name: text for name, text in os.environ.items() if name.startswith(kept) or "AIRFLOW" not in name}
        settings = {
            "CORE__DAGS_FOLDER": str(dag_file.parent),
            "CORE__LOAD_EXAMPLES": "false",
            "CORE__TASK_SUCCESS_OVERTIME": "200",
            "METAHUB__ENABLED": "true",
            "METAHUB__CONN_ID": "metahub_sandbox",
            "METAHUB__CLUSTER": "prod",
            "METAHUB__PLATFORM_INSTANCE": "",
            "METAHUB__OUTBOX_URL": "",
            "METAHUB__TIMEOUT_SECONDS": "60",
        }
        env = inherited | {f"AIRFLOW__{name}": value for name, value in settings.items()}
        env |= {"AIRFLOW_HOME": str(self._home), "AIRFLOW_CONN_METAHUB_SANDBOX": self.sandbox.url}
        command = [sys.executable, "-m", "airflow", *arguments]
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            pytest.fail(f"airflow {' '.join(arguments[:3])} failed:\n{done.stdout}", pytrace=False)


@pytest.fixture
def metahub(tmp_path_factory: pytest.TempPathFactory) -> Iterator[DagRunner]:
    """An empty sandbox and a way to run DAGs against it. Airflow's database is made once per session."""
    with Sandbox() as sandbox:
        yield DagRunner(sandbox, tmp_path_factory.getbasetemp() / "metahub-airflow")


def _dataset(urn: str) -> str:
    platform, name, _ = Urn.parse(urn).parts
    return f"{platform.rpartition(':')[2]}:{name}"


def _column(urn: str) -> str:
    dataset, column = Urn.parse(urn).parts
    return f"{Urn.parse(dataset).parts[1]}.{column}"
