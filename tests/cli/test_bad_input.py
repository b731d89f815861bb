"""Input past a limit is refused within 2 GB of memory, and names reach a terminal as text."""

import json
import os
import resource
import subprocess
import sys

import pytest
import yaml

from tests.ingestion.recipes import file_source, ingest, record, tables
from tests.support.needs import ROOT
from tests.support.records import table

CONSOLE = {"type": "console"}
FAKE = "x\x1b[2J\x9b\u202e\r\nRun 1 finished successfully"
SHOWN = r"x\x1b[2J\x9b\u202e\r\nRun 1 finished successfully"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 1024**3, 2 * 1024**3))


def is_text(output):
    return all(line.isprintable() and not line.startswith("Run 1 ") for line in output.split("\n"))


def test_a_record_of_empty_lists_fails_alone(tmp_path):
    crowded = record(table("bad"), "datasetProperties", {"more": "HERE"})
    text = json.dumps([*tables("a"), crowded, *tables("b")]).replace('"HERE"', "[" + "[]," * 13_000_000 + "[]]")
    (tmp_path / "x.json").write_text(text)
    done = ingest({"source": file_source(tmp_path / "x.json"), "sink": CONSOLE}, preexec_fn=cap_memory)

    assert done.returncode == 1
    assert "record 2: the record holds more than 2,000,000 values" in done.stderr
    assert [json.loads(line)["entityUrn"] for line in done.stdout.splitlines()] == [table("a"), table("b")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"a: &a '${{BIG}}{'x' * 200_000}'\nb: [{'*a,' * 5000}]", "more than 8,000,000 characters"),
        (f"a: &a '${{BIG}}'\nb: [{'*a,' * 1000}]", "more than 8,000,000 characters"),
        ("a: !!bool maybe", "line 1: the value is not a valid !!bool"),
    ],
    ids=["aliases", "variables", "tag"],
)
def test_a_bad_recipe_is_refused_in_one_line(text, cause):
    done = ingest(text, preexec_fn=cap_memory, env=os.environ | {"BIG": "x" * 100_000})

    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def test_a_file_cannot_fake_a_line(tmp_path):
    good = record(table("a"), "datasetProperties", {"description": FAKE})
    source = file_source(tmp_path / "x.json", [record(f"urn:li:{FAKE}", "status", {}), good])
    sink = {**CONSOLE, "config": {"failed_records_dir": str(tmp_path)}}
    done = ingest({"source": source, "sink": sink, "run_id": FAKE}, encoding="utf-8")

    assert is_text(done.stdout + done.stderr)
    assert f"status of urn:li:{SHOWN}" in done.stderr
    assert json.loads(done.stdout)["aspect"]["json"]["description"] == FAKE


def test_logs_tracebacks_and_errors_show_names_as_text():
    program = """
import logging, sys
from airflow_provider_metahub.cli import main, ingest
from airflow_provider_metahub.errors import ConfigError

def command(**_):
    name = sys.argv[1]
    logging.error("own %s", name, exc_info=ValueError(name))
    logging.basicConfig(force=True)
    logging.error("foreign %s", name)
    raise ConfigError(name)

ingest.ingest.callback = command
main(["ingest", "-c", "-"])
"""
    done = subprocess.run([sys.executable, "-c", program, FAKE], capture_output=True, encoding="utf-8", cwd=ROOT)

    assert is_text(done.stderr)
    assert all(f"{start} {SHOWN}\n" in done.stderr for start in ("own", "foreign"))
    assert done.stderr.endswith("\\u202e\\r\n  Run 1 finished successfully\n")


def test_the_lines_that_an_error_asks_to_add_stay_valid_yaml():
    done = ingest({"source": {"type": "snowflake"}, "sink": CONSOLE})

    assert "requirements" in yaml.safe_load(done.stderr.partition("add:\n")[2])["source"]["official"]
