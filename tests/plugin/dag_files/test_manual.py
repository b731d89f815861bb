"""The examples of docs/sync-and-diff.md and docs/pull-requests.md."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import wire
from tests.support.manual import example

pytestmark = [pytest.mark.newest_sandbox, pytest.mark.sandbox_only]

PAGE = "sync-and-diff.md"


@pytest.mark.service
def test_the_job_posts_a_break_from_a_machine_with_no_airflow_database(team, tmp_path):
    workflow = yaml.safe_load(example("pull-requests.md", "Post the diff on a pull request", "yaml"))
    compare, post = workflow["jobs"]["diff"]["steps"][-2:]
    team.configure(ask_database="false")
    team.connect("shop", **yaml.safe_load(compare["env"]["AIRFLOW_CONN_WAREHOUSE"]))
    team.write("orders", "sql('build', 'CREATE TABLE orders AS SELECT id, country FROM raw')")
    team.write(
        "finance", "sql('sum', \"INSERT INTO revenue (c) SELECT country FROM orders WHERE id = {{ var.value.x }}\")"
    )
    team.sync()
    team.write("orders", "sql('build', 'CREATE TABLE orders AS SELECT id FROM raw')")
    (gh := tmp_path / "gh").write_text('#!/bin/sh\ncp "$5" "comment-$3"')
    gh.chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "AIRFLOW_HOME": str(tmp_path / "home"), "NUMBER": "7"}
    del env["AIRFLOW__LOGGING__LOGGING_LEVEL"]

    steps = [
        subprocess.run(["bash", "-ec", one["run"]], cwd=tmp_path, env=env, capture_output=True, text=True)
        for one in (compare, post)
    ]

    assert [(one.returncode, one.stderr) for one in steps] == [(1, ""), (0, "")]
    assert "- breaks task `finance.sum`" in (tmp_path / "comment-7").read_text()


def test_the_dag_can_be_imported(team):
    team.write_file("upkeep.py", example(PAGE, "From a DAG", "python"))
    assert "1 DAG, 1 task" in team.sync()


def test_asking_from_python(sandbox):
    view, names = wire.ORDERS.replace("orders", "view"), {}
    edge = wire.column_lineage(wire.field(wire.ORDERS, "country"), wire.field(wire.RAW, "land"))
    wire.write(sandbox, wire.ORDERS, "upstreamLineage", wire.upstreams(wire.RAW, columns=[edge]))
    wire.write(sandbox, view, "upstreamLineage", wire.upstreams(wire.ORDERS))
    wire.send(sandbox, wire.described("", wire.RAW))

    exec(example(PAGE, "Ask from Python", "python").replace("http://localhost:8080", sandbox.url), names)

    assert (names["readers"], names["origins"]) == ([view], {wire.field(wire.RAW, "land"): 1})
