"""The failed-events log, the audit log, and the place that the HTTP source keeps in the catalog."""

import json
from pathlib import Path

from tests.compatibility.command import metahub
from tests.compatibility.contents import lacking, read_lines
from tests.compatibility.scenarios.events import AUDIT, UNHANDLED, http_pipeline, kafka_pipeline, running


def without(line, *keys):
    return {key: value for key, value in line.items() if key not in keys}


def test_failed_events_are_replayed_into_the_audit_log(stored, sandbox):
    """The release's audit log holds its own replay of the same failed events."""
    [log] = stored.glob("failed_events/*/failed_events.log")
    [garbage] = [line for line in read_lines(log) if "not Avro" in line["error"]]
    audit = stored / "audit.jsonl"
    old_bytes, old_lines = audit.read_bytes(), read_lines(audit)
    # A replay reads the registry and no broker, so the sandbox's address can stand for one.
    Path("action.json").write_text(json.dumps(kafka_pipeline(sandbox, f"127.0.0.1:{sandbox.port}", AUDIT)))

    done = metahub("actions", "replay", "-c", "action.json")

    assert (done.returncode, "1 left in the log" in done.stdout) == (1, True), done.stderr
    [left] = read_lines(log)
    assert lacking(without(garbage["undecodable"], "reason"), left["undecodable"]) == []
    assert audit.read_bytes().startswith(old_bytes)
    new_lines = read_lines(audit)[len(old_lines) :]
    assert len(new_lines) == len(old_lines) == 5
    for old, new in zip(old_lines, new_lines, strict=True):
        assert lacking(without(old, "logged_at_ms"), new) == []
        assert isinstance(new["logged_at_ms"], int)


def test_an_http_pipeline_goes_on_within_the_page_where_it_stopped(stored_sandbox):
    Path("audit.jsonl").unlink()

    with running(http_pipeline(stored_sandbox, AUDIT)) as pipeline:
        stored_sandbox.wait_for(lambda: pipeline.counts()["lag"] == 0)

    assert [line["event"]["entityUrn"] for line in read_lines("audit.jsonl")] == [UNHANDLED]
