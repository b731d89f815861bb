"""`metahub ingest` as a process: exit codes, messages, signals and the terminal."""

import json
import os
import pty
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

from airflow_provider_metahub.ingestion import Pipeline
from tests.ingestion.recipes import COMMAND, catalog, file_source, ingest, plugin, rest_sink, succeed, tables
from tests.support.needs import ROOT
from tests.support.records import table

CONSOLE = {"type": "console"}


def test_a_bad_recipe_is_one_line_and_exit_2(sandbox):
    done = ingest({"source": plugin("Counting", count=1), "sink": rest_sink(sandbox, max_thread=2)})

    assert (done.returncode, done.stdout, sandbox.requests) == (2, "", [])
    assert done.stderr == "Error: sink.config: 'max_thread' is not a known option (did you mean 'max_threads'?)\n"


def test_a_missing_recipe_is_one_line_and_exit_2(tmp_path):
    done = subprocess.run([*COMMAND, "-c", tmp_path / "nope.yml"], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (2, f"Error: cannot read {tmp_path}/nope.yml: No such file or directory\n")


def test_a_missing_file_is_named_once(tmp_path):
    done = ingest({"source": file_source(tmp_path / "nope.json"), "sink": CONSOLE})

    assert done.returncode == 1
    assert (done.stdout + done.stderr).count(f"cannot read {tmp_path}/nope.json: No such file or directory") == 1


def test_a_record_of_the_wrong_shape_is_named_once_with_the_right_shapes(tmp_path):
    source = file_source(tmp_path / "x.json", [*tables("ä"), {"x": 1}])
    done = ingest({"source": source, "sink": CONSOLE}, env=os.environ | {"PYTHONIOENCODING": "ascii"}, encoding="utf-8")

    assert done.returncode == 1
    assert done.stderr.count(f"{tmp_path}/x.json, record 2: a record must be a proposal, with entityUrn") == 1
    assert [json.loads(line)["entityUrn"] for line in done.stdout.splitlines()] == [table("ä")]


@pytest.mark.parametrize("mode", ["SYNC", "ASYNC_BATCH"])
def test_a_dead_server_is_one_failure_line_and_exit_1(sandbox, mode):
    sandbox.stop()
    done = ingest(
        {"source": plugin("Counting", count=500), "sink": rest_sink(sandbox, retry_deadline_sec=0.6, mode=mode)}
    )

    assert done.returncode == 1
    [failure] = [line for line in done.stdout.splitlines() if "failure:" in line]
    assert sandbox.url in failure
    assert "500 records read, 0 written, 500 failures" in done.stdout
    assert done.stderr.count("retrying") < 5


def test_a_stored_connection_supplies_the_sink_and_a_missing_one_is_one_line(sandbox, airflow):
    airflow.add_connection("ingestion_command", "metahub_rest", host=sandbox.url)
    recipe, options = {"source": plugin("Counting", count=2)}, {"env": airflow.env, "python": airflow.python}

    missing = ingest(recipe, "--conn-id", "nope", **options)
    found = ingest(recipe, "--conn-id", "ingestion_command", **options)

    assert (missing.returncode, missing.stdout, missing.stderr.count("\n")) == (2, "", 1), missing.stderr
    assert "Error: the connection 'nope' is not defined" in missing.stderr
    assert (found.returncode, len(catalog(sandbox))) == (0, 2)


@pytest.mark.service
def test_a_missing_connection_is_one_line_where_airflow_has_no_database(tmp_path):
    done = ingest({"source": plugin("Counting", conn_id="nope")}, env=os.environ | {"AIRFLOW_HOME": str(tmp_path)})

    # Airflow 2.11 warns of its own deprecations when it is imported.
    lines = [line for line in (done.stdout + done.stderr).splitlines() if "RemovedInAirflow3Warning" not in line]
    assert (done.returncode, len(lines)) == (2, 1), lines


def test_the_flags_reach_the_pipeline(sandbox, tmp_path):
    recipe = {"source": plugin("Counting", count=9, then="warn"), "sink": rest_sink(sandbox)}

    assert ingest(recipe, "--test-source-connection").stdout == "The source can be read.\n"
    assert ingest(recipe, "--dry-run", "--strict-warnings", "--report-to", tmp_path / "report.json").returncode == 1
    assert json.loads((tmp_path / "report.json").read_text())["counts"]["records_read"] == 9
    assert not sandbox.requests
    assert ingest(recipe, "--preview", "--preview-workunits", 2, "--no-default-report").returncode == 0
    assert sandbox.urns() == [table("t0"), table("t1")]


def test_a_plain_run_loads_no_library_that_it_does_not_use(sandbox, tmp_path):
    recipe = {"source": file_source(tmp_path / "a.json", tables("a")), "sink": rest_sink(sandbox)}
    done = ingest(recipe, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "msgspec" in loaded
    assert not loaded & {"airflow", "rich", "sqlalchemy", "sqlglot", "confluent_kafka", "fastavro", "requests"}


@contextmanager
def started(recipe, tmp_path, **options):
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    command = [*COMMAND, "-c", tmp_path / "recipe.json", "--report-to", tmp_path / "report.json"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
    with subprocess.Popen(command, cwd=ROOT, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def stopped(process, tmp_path):
    output, _ = process.communicate(timeout=120)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (process.returncode, report["status"]) == (1, "CANCELLED")
    assert "was stopped before the end" in output
    assert "Traceback" not in output
    return report


@pytest.mark.parametrize(("number", "mode"), [(signal.SIGTERM, "ASYNC_BATCH"), (signal.SIGINT, "SYNC")])
def test_a_signal_stops_the_source_and_what_was_read_is_delivered(sandbox, tmp_path, number, mode):
    source = plugin("Counting", log=str(tmp_path / "log"))
    with started(
        {"source": source, "sink": rest_sink(sandbox, mode=mode, max_pending_requests=20)}, tmp_path
    ) as process:
        sandbox.wait_for(sandbox.urns)
        process.send_signal(number)
        counts = stopped(process, tmp_path)["counts"]

    assert counts["records_read"] == counts["records_written"] == len(catalog(sandbox))
    assert (tmp_path / "log").read_text().split() == ["close"]


def test_a_blocked_source_and_a_hung_server_do_not_hold_up_a_stop(sandbox, tmp_path):
    source = plugin("Counting", count=50, then="hang", log=str(tmp_path / "log"))
    with sandbox.faults.hang(), started({"source": source, "sink": rest_sink(sandbox)}, tmp_path) as process:
        sandbox.wait_for((tmp_path / "log").exists)
        # The second signal ends the wait for the server.
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGTERM)
        saved = stopped(process, tmp_path)["sink"]["report"]["failed_records_file"]

    succeed({"source": file_source(saved), "sink": rest_sink(sandbox)})
    assert len(catalog(sandbox)) == 50


def test_an_interrupt_in_a_script_drains_before_it_is_raised(sandbox):
    def interrupt(pipeline):
        if sandbox.urns():
            raise KeyboardInterrupt

    pipeline = Pipeline.create({"source": plugin("Counting"), "sink": rest_sink(sandbox, max_pending_requests=20)})
    with pytest.raises(KeyboardInterrupt):
        pipeline.run(on_progress=interrupt)

    assert pipeline.report()["status"] == "CANCELLED"
    assert pipeline.counts()["records_read"] == len(catalog(sandbox))


def test_a_terminal_shows_a_bar(sandbox, tmp_path):
    ours, theirs = pty.openpty()
    recipe = {"source": plugin("Counting", count=7, then="hang"), "sink": rest_sink(sandbox)}
    with started(recipe, tmp_path, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "150"}) as process:
        os.close(theirs)
        shown = b""
        while b"7 records read, 7 written" not in shown:
            shown += os.read(ours, 4096)
        process.terminate()
        with suppress(OSError):
            while os.read(ours, 4096):
                pass
        stopped(process, tmp_path)
    os.close(ours)

    assert b"\x1b[" in shown


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [("records = list", 0, "finished successfully"), ("def (", 2, "cannot import 'mine.Nothing': invalid syntax")],
)
def test_a_class_of_the_user_is_found_in_the_working_directory(tmp_path, body, code, words):
    module = f"from airflow_provider_metahub.ingestion import Source\nclass Nothing(Source):\n    {body}\n"
    (tmp_path / "mine.py").write_text(module)
    recipe = json.dumps({"source": {"type": "mine.Nothing"}, "sink": CONSOLE})
    # With -P the working directory is not on the path, as under the `metahub` script.
    command = [COMMAND[0], "-P", *COMMAND[1:], "-c", "-"]

    done = subprocess.run(command, input=recipe, capture_output=True, text=True, cwd=tmp_path, timeout=300)

    assert (done.returncode, words in done.stderr) == (code, True)
