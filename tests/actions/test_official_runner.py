"""Our filters and configs beside the official runner's."""

import json
import re

import pytest
import yaml

from airflow_provider_metahub.actions import ActionPipeline
from airflow_provider_metahub.config import load_config
from airflow_provider_metahub.errors import ConfigError
from tests.actions.running import metahub_actions, whole_lines
from tests.events.stream import (
    CHANGE_LOG,
    ENTITY_CHANGE,
    RELATIONSHIP_CHANGE,
    STAMP,
    dataset,
    log_record,
    platform_record,
    tag_change,
)
from tests.sandbox.test_official_actions import RECORDER
from tests.support.needs import shared
from tests.support.official import official_command
from tests.support.wire import tags, write

UNREAD = -1001
ALL_TYPES = [CHANGE_LOG, ENTITY_CHANGE, RELATIONSHIP_CHANGE]
EDGE = {"sourceUrn": dataset("a"), "destinationUrn": dataset("b"), "relationshipType": "DownstreamOf"}
DESCRIBED = {"description": "Größe 📦", "customProperties": {"tier": "gold", "nested": '{"a": "b"}'}, "rows": 3}
RECORDS = [
    log_record("a"),
    log_record("b", value={"removed": True}),
    log_record("b", changeType="DELETE", aspect=None, previousAspectValue=log_record()["aspect"]),
    log_record("é", "datasetProperties", DESCRIBED, headers={"via": "ui"}),
    log_record("c", "globalTags", {"tags": [{"tag": "urn:li:tag:pii"}]}, changeType="RESTATE", entityType="chart"),
    log_record("d", systemMetadata={"runId": None, "lastObserved": None}, created=None),
    platform_record(tag_change("a")),
    platform_record(tag_change("b", "gold", operation="REMOVE")),
    platform_record(tag_change("c", category="LIFECYCLE", operation="CREATE", modifier=None, parameters={})),
    platform_record(tag_change("d", parameters={"context": '{"propagated": "true"}', "nullable": True})),
    platform_record(EDGE | {"operation": "ADD", "auditStamp": STAMP}, "relationshipChangeEvent"),
    platform_record({}, "notificationRequest"),
]


def single(event_type, **event):
    return {"filter": {"event_type": event_type, "event": event}}


def listed(*maps):
    return {"filters": [{"type": "event_type", "config": {"filter": each}} for each in maps]}


FILTERS = [
    {},
    single(ALL_TYPES, operation="ADD"),
    single(ENTITY_CHANGE, category="TAG", operation=["ADD", "REMOVE"], modifier="urn:li:tag:gold"),
    single(ENTITY_CHANGE, parameters={"context": {"propagated": "true"}, "nullable": True}),
    single(ENTITY_CHANGE, parameters={}),
    single(ENTITY_CHANGE, modifier=None, version=0, auditStamp={"actor": STAMP["actor"]}),
    single(ENTITY_CHANGE, version=[0]),
    single(CHANGE_LOG, aspect={"value": {"removed": True}}),
    single(CHANGE_LOG, aspect={"value": '{"removed": false}', "contentType": "application/json"}),
    single(CHANGE_LOG, aspect={"value": {"description": "Größe 📦", "customProperties": {"nested": {"a": ["b"]}}}}),
    single(CHANGE_LOG, aspect={"value": {"tags": [{"tag": "urn:li:tag:pii"}]}}),
    single(CHANGE_LOG, aspect=None, previousAspectValue={"value": {"removed": False}}),
    single(CHANGE_LOG, systemMetadata={"runId": "nightly"}, headers={"via": "ui"}, created={"time": STAMP["time"]}),
    single(CHANGE_LOG, systemMetadata={"runId": "no-run-id-provided", "lastObserved": 0}),
    listed({CHANGE_LOG: {"event": [{"entityType": "chart"}, {"entityUrn": dataset("é")}]}, RELATIONSHIP_CHANGE: {}}),
    listed({CHANGE_LOG: {"event": [{"changeType": ["DELETE", "RESTATE"]}]}, ENTITY_CHANGE: {"event": []}}),
    listed({CHANGE_LOG: {}, ENTITY_CHANGE: None}, {CHANGE_LOG: {"event": [{"aspectName": "status"}]}}),
    listed({CHANGE_LOG: {"event": [{"aspectName": "status"}]}}) | single(ALL_TYPES, entityUrn=dataset("b")),
]


def write_configs(runner, source, side, action):
    arguments = []
    for number, filters in enumerate(FILTERS):
        name = f"{runner.name}_{side}{number}"
        config = {"name": name, "source": source, "options": {"failed_events_dir": str(runner.folder)}, **filters}
        config["action"] = {"type": action, "config": {"path": str(runner.folder / f"{side}{number}.jsonl")}}
        (path := runner.folder / f"{name}.yml").write_text(yaml.safe_dump(config))
        arguments += ["-c", path]
    return arguments


def matches(runner, side):
    files = [whole_lines(runner.folder / f"{side}{number}.jsonl") for number in range(len(FILTERS))]
    places = [[json.loads(line)["meta"]["kafka"] for line in lines] for lines in files]
    return [sorted((place["topic"].split("_")[0], place["offset"]) for place in each) for each in places]


def test_our_filters_and_the_official_ones_match_the_same_events(stream, runner):
    # The official runner acknowledges no event that it ignores, so its stream ends in one that it knows.
    stream.send(*RECORDS, platform_record(tag_change("last")))
    source = stream.source(auto_offset_reset="earliest")
    source["config"]["async_commit_interval"] = 200
    (runner.folder / "recorder.py").write_text(RECORDER)
    command = official_command("actions", *write_configs(runner, source, "official", "recorder:Recorder"))
    official = runner.spawn(command, {"PYTHONPATH": str(runner.folder)})
    ours = runner.start(*write_configs(runner, source, "ours", "audit"))

    def offsets(group):
        return *stream.committed(f"{runner.name}_{group}"), *stream.committed(f"{runner.name}_{group}", "pe")

    for number in range(len(FILTERS)):
        official.wait_until(lambda n=number: offsets(f"official{n}") == (6, 7))
        # We do not even read a topic on which nothing can match.
        ours.wait_until(lambda n=number: offsets(f"ours{n}") in ((6, 7), (6, UNREAD), (UNREAD, 7)))
    assert ours.stop() == 0

    assert matches(runner, "ours") == matches(runner, "official")
    assert [len(each) for each in matches(runner, "ours")] == [12, 4, 1, 1, 4, 1, 0, 1, 2, 1, 0, 1, 1, 1, 3, 2, 4, 2]


LACKING = re.compile(r"executor|pg_queue|\w+_propagation|custom_\w+_example")


def test_every_public_config_loads_or_names_what_we_lack(monkeypatch, tmp_path):
    paths, loaded = sorted(shared("data/public/actions").rglob("*.yaml")), []
    for path in paths:
        config = load_config(path) | {"enabled": True}
        config["options"] = (config.get("options") or {}) | {"failed_events_dir": tmp_path}
        types = [block["type"] for block in (config["source"], *config.get("transform", []), config["action"])]
        if lacking := next(filter(LACKING.match, types), None):
            with pytest.raises(ConfigError, match=re.escape(lacking)):
                ActionPipeline.create(config)
            continue
        for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
            monkeypatch.setenv(name, "http://127.0.0.1:1/unused")
        ActionPipeline.create(config).close()
        loaded.append(path.name)
    assert (len(paths), len(loaded)) == (22, 12)


@pytest.mark.service
def test_we_resume_at_the_official_runners_cursor_and_replay_its_failed_events(sandbox, runner):
    (runner.folder / "recorder.py").write_text(RECORDER)
    source = {"type": "datahub-cloud", "config": {"lookback_days": 1}}
    shared_options = {"datahub": {"server": sandbox.url}, **single(ENTITY_CHANGE, category="TAG")}
    unwritable = {"type": "recorder:Recorder", "config": {"path": str(runner.folder)}}
    write(sandbox, dataset("failed"), "globalTags", tags("pii"))
    command = official_command("actions", "-c", runner.config(source, action=unwritable, **shared_options))
    official = runner.spawn(command, {"PYTHONPATH": str(runner.folder)})
    official.wait_until(runner.failed)
    polls = len(sandbox.requests)
    official.wait_until(lambda: any("offsetId" in request.query for request in sandbox.requests[polls:]))
    official.stop()
    write(sandbox, dataset("later"), "globalTags", tags("pii"))

    ours = runner.start("-c", config := runner.config(source, **shared_options))
    ours.wait_until(lambda: "later" in runner.handled())

    assert ours.stop() == 0
    assert metahub_actions("replay", "-c", config).exit_code == 0
    assert runner.handled() == ["later", "failed"]
