"""Only the files of the task's own dbt count. Here `dbt` only waits, while the test writes its files."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.lineage.dbt.project import NODES, write_run
from tests.plugin.extraction.running import Ran

COMMAND = "dbt build --vars {key: *****}"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "dbt").write_text("input()")
    (tmp_path / "dbt_project.yml").write_text("name: shop\ntarget-path: 'out' # not the default\n")
    return tmp_path


@contextmanager
def running_dbt(project):
    command = [sys.executable, project / "dbt", "build", "--vars", "{key: secret}"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE) as process:
        yield
        process.communicate(b"\n")


def write_as(command, project):
    """In a way that does not look like a dbt within this process."""

    def write(path, text):
        path.with_suffix(".new").write_text(text)
        path.with_suffix(".new").replace(path)

    write_run(project / "out", NODES, write=write, invocation_command=command)


def run(world, project, command):
    def run_dbt():
        with running_dbt(project):
            command and write_as(command, project)

    return Ran(world, run_dbt)


def test_the_files_of_its_own_command_count(world, project):
    assert "from dbt" in run(world, project, COMMAND).line


@pytest.mark.parametrize("command", [None, "dbt run"], ids=["earlier", "another task's"])
def test_others_do_not_and_the_log_says_so(world, project, command):
    write_as(COMMAND, project)

    ran = run(world, project, command)

    assert (ran.flow, ran.report.observed.is_cut_off) == (">", True)
    assert "dbt ran, and left no run_results.json of that run" in ran.line


def test_each_run_within_the_process_counts(world, project):
    def work():
        for name in ("orders", "history"):
            write_run(project / "dbt_target", NODES, {name: "success"})

    assert Ran(world, work).flow == "mart.orders mart.raw > mart.history mart.orders"
