"""What a config may say, and what is refused before anything starts."""

import dataclasses
import json
import re

import pytest
import yaml

from airflow_provider_metahub.actions import Action, ActionPipeline, EventTransformer
from airflow_provider_metahub.errors import ConfigError
from tests.actions.running import metahub_actions
from tests.events.stream import CHANGE_LOG, ENTITY_CHANGE, tag_event

HERE = __name__


class TakesChanges(Action):
    accepts = {ENTITY_CHANGE}

    def act(self, event):
        pass


class Misdeclared(TakesChanges):
    accepts = "EntityChangeEvent"


class Undeclared(TakesChanges):
    accepts = None


class Awaiting(Action):
    async def act(self, event):
        pass


class Yielding(EventTransformer):
    def transform(self, event):
        yield event


class Stuck(TakesChanges):
    def close(self):
        raise OSError("still open")


class Unfinished(Action):
    pass


class Exploding(TakesChanges):
    @classmethod
    def create(cls, config, ctx):
        raise OSError(f"no login with {config['api_token']}")


class LogToChange(EventTransformer):
    accepts, gives = {CHANGE_LOG}, {ENTITY_CHANGE}

    def transform(self, event):
        return dataclasses.replace(tag_event(), id=event.id)


class ChangeToLog(LogToChange):
    accepts, gives = {ENTITY_CHANGE}, {CHANGE_LOG}


def config(**changes):
    return {"name": "test", "source": {"type": "kafka"}, "action": {"type": f"{HERE}:TakesChanges"}} | changes


def by_type(**types):
    return {"type": "event_type", "config": {"filter": types}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"filter": {"event_type": "EntityChangeEvent_V1"}}, "Did you mean 'EntityChangeEvent_v1'"),
        ({"filters": [by_type(MetadataChangeLog_v1={})]}, "Did you mean 'MetadataChangeLogEvent_v1'"),
        ({"filters": [by_type(**{CHANGE_LOG: {}}), by_type(**{ENTITY_CHANGE: {}})]}, "no event type in common"),
        ({"filter": {"event_type": CHANGE_LOG}}, f"let through {CHANGE_LOG}, but TakesChanges takes only Entity"),
        ({"transform": [{"type": f"{HERE}:ChangeToLog"}]}, f"ChangeToLog gives {CHANGE_LOG}, but TakesChanges takes"),
        ({"transform": [{"type": f"{HERE}:LogToChange"}] * 2}, "LogToChange gives Entity.*, but LogToChange takes"),
        ({"transform": [{"type": f"{HERE}:TakesChanges"}]}, "not a subclass of .*EventTransformer"),
        ({"action": {"type": f"{HERE}.Misdeclared"}}, "declared by Misdeclared"),
        ({"action": {"type": f"{HERE}:Undeclared"}}, "declared by Undeclared"),
        ({"action": {"type": f"{HERE}:Awaiting"}}, "Awaiting.act must be a plain method"),
        ({"transform": [{"type": f"{HERE}:Yielding"}]}, "Yielding.transform must be a plain method"),
        ({"action": {"type": f"{HERE}:Unfinished"}}, "does not define act"),
        ({"action": {"type": f"{HERE}:TakesChanges", "config": {"a": 1}}}, "takes no options, but got: a"),
        ({"action": {"type": f"{HERE}:Exploding", "config": {"api_token": "t0ps3cret"}}}, r"no login with \*\*\*$"),
        ({"action": {"type": "nowhere:Action"}}, "cannot import 'nowhere:Action'"),
        ({"action": {"type": "executor", "config": {"a": "${UNSET}"}}}, "unknown action type 'executor'"),
        ({"action": {"type": "Slak"}}, "did you mean 'slack'"),
        ({"transform": [{"type": "filtr"}]}, "did you mean 'filter'"),
        (
            {
                "source": {
                    "type": "kafka",
                    "config": {"connection": {"schema_registry_config": {"ssl.ca.locaton": "a"}}},
                }
            },
            "did you mean 'connection.schema_registry_config.ssl.ca.location'",
        ),
        ({"source": {"type": "pg_queue"}}, "Unknown event source 'pg_queue'"),
        ({"source": {"type": "http"}}, "needs a `datahub:` block"),
        ({"source": {"type": "kafka", "config": {"topic_routes": {"mcl": "log"}}}}, "None of the topics log carries"),
        ({"options": {"retry_cuont": 1}}, "did you mean 'options.retry_count'"),
        ({"options": {"failure_mode": "STOP"}}, "options.failure_mode"),
        ({"name": "${METAHUB_TEST_UNSET}"}, "METAHUB_TEST_UNSET is not set"),
    ],
)
def test_a_config_that_cannot_work_is_refused(changes, message):
    with pytest.raises(ConfigError, match=message):
        ActionPipeline.create(config(**changes))


def test_a_stage_that_cannot_close_gives_one_message(tmp_path):
    stuck = config(action={"type": f"{HERE}:Stuck"}, options={"failed_events_dir": str(tmp_path)})
    (path := tmp_path / "stuck.json").write_text(json.dumps(stuck))

    result = metahub_actions("replay", "-c", str(path))

    assert result.exit_code == 1
    assert f"Error: Cannot close {HERE}:Stuck: OSError: still open" in result.output


def test_stages_are_found_by_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    points = f"[metahub.actions]\nmine = {HERE}:TakesChanges\n[metahub.event_transformers]\nturn = {HERE}:LogToChange\n"
    (info / "entry_points.txt").write_text(points)
    monkeypatch.syspath_prepend(tmp_path)

    with pytest.raises(ConfigError, match="but LogToChange takes only"):
        ActionPipeline.create(
            config(action={"type": "mine"}, transform=[{"type": "turn"}], filter={"event_type": ENTITY_CHANGE})
        )


SAVED = """\
# Größe
name: saved
enabled: ${METAHUB_TEST_UNSET:-true}
source:
  type: kafka
  config:
filter:
  event_type: EntityChangeEvent_v1
  event:
    modifier: urn:li:tag:größe
    parameters:
      nullable: %s
transform:
action:
  type: hello_world
options:
  retry_count: "1"
  failure_mode: continue
  failed_events_dir: ${FAILED}
"""


@pytest.mark.parametrize(
    "content",
    [
        (SAVED % "false").encode(),
        (SAVED % "False").replace("\n", "  \r\n").encode("utf-8-sig"),
        (SAVED % "no").encode("utf-16"),
        json.dumps(yaml.safe_load(SAVED % "off"), indent="\t").encode(),
    ],
    ids=["clean", "notepad", "powershell", "json"],
)
def test_a_config_as_people_save_it_matches_the_same_events(content, tmp_path, monkeypatch):
    monkeypatch.setenv("FAILED", str(tmp_path))
    (tmp_path / "action.yml").write_bytes(content)
    (tmp_path / "saved").mkdir()
    events = [tag_event(tag=tag, parameters={"nullable": flag}) for tag in ("größe", "pii") for flag in (False, True)]
    (tmp_path / "saved/failed_events.log").write_text("\n".join(event.as_json() for event in events))

    result = metahub_actions("replay", "-c", tmp_path / "action.yml")

    assert "read 4, matched 1, 3 left in the log" in result.output
    assert re.findall(r'"id": "(\w+)"', result.output) == [events[0].id]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([], "Missing option"),
        ([config(), config(name="other", action=None)], r"1\.yml: action config: 'action' is required"),
        ([config(), config()], "Two pipelines of one name"),
        ([config(enabled="false", source={"type": "${METAHUB_TEST_UNSET}"})], "No pipeline is enabled"),
        ([config(options={"failed_events_dir": "/dev/null"})], "Set options.failed_events_dir"),
    ],
)
def test_the_command_checks_every_config_before_it_starts_any(contents, message, tmp_path, monkeypatch):
    monkeypatch.setattr(ActionPipeline, "run", lambda self: pytest.fail("started"))
    arguments = []
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.yml").write_text(yaml.safe_dump(content))
        arguments += ["-c", tmp_path / f"{number}.yml"]

    result = metahub_actions(*arguments)

    assert result.exit_code == 2
    assert re.search(message, result.output)
