"""Retries, the failed-events log and its replay."""

import dataclasses
import json
import threading

import msgspec
import pytest

from airflow_provider_metahub.actions import Action, ActionPipeline, EventTransformer
from airflow_provider_metahub.actions.failed_events import FailedEventsLog
from airflow_provider_metahub.errors import ConfigError, MetahubError, RejectedError, UnavailableError
from airflow_provider_metahub.events.decoding import Undecodable
from tests.actions.running import metahub_actions, whole_lines
from tests.events.mock_server import wait_for
from tests.events.stream import CHANGE_LOG, ENTITY_CHANGE, framed, log_record, tag_event

A, B, C = map(tag_event, "abc")


class Calling(Action):
    @classmethod
    def create(cls, config, ctx):
        action = cls()
        action.call = config["call"]
        return action

    def act(self, event):
        self.call(event)


class Mapping(EventTransformer):
    create = classmethod(Calling.create.__func__)

    def transform(self, event):
        return self.call(event)


@pytest.fixture
def log(tmp_path):
    return FailedEventsLog(tmp_path, "test")


@pytest.fixture
def pipeline(tmp_path, opened):
    def make(act, transform=None, source=None, **options):
        config = {"name": "test", "source": source or {"type": "kafka"}}
        config["action"] = {"type": f"{__name__}:Calling", "config": {"call": act, "password": "t0ps3cret"}}
        config["transform"] = [{"type": f"{__name__}:Mapping", "config": {"call": transform}}] if transform else []
        return opened(ActionPipeline.create(config | {"options": {"failed_events_dir": tmp_path, **options}}))

    return make


def fill(log, *items):
    for item in items:
        log.save(item, "earlier")


def entries(log):
    return [json.loads(line) for line in whole_lines(log.path)]


def failing(*errors):
    """An action that raises these errors in turn and then works. `calls` lists what it got."""

    def act(event):
        act.calls.append(event)
        if len(act.calls) <= len(errors):
            raise errors[len(act.calls) - 1]

    act.calls = []
    return act


def test_retries_back_off_and_stop_at_the_count(log, pipeline, caplog):
    fill(log, A, B)
    act = failing(*[OSError("down")] * 5)

    assert pipeline(act, retry_count=3, retry_backoff_seconds=0.001).replay() == 1

    assert act.calls == [A] * 4 + [B] * 2
    waits = [record.args[1] for record in caplog.records if "again" in record.msg]
    assert waits == [0.001, 0.002, 0.004, 0.001]


def test_changing_an_event_in_place_spoils_neither_the_retry_nor_the_log(log, pipeline):
    event = dataclasses.replace(A, event=msgspec.structs.replace(A.event, parameters={"k": "v"}), meta={"at": {"n": 1}})
    fill(log, event)
    taken = []

    def act(given):
        taken.append((given.event.parameters.pop("k"), given.meta["at"].pop("n")))
        raise OSError

    assert pipeline(act, retry_count=1, retry_backoff_seconds=0).replay() == 1

    assert taken == [("v", 1)] * 2
    assert entries(log)[0].items() >= event.to_dict().items()


def test_a_log_that_cannot_be_written_any_more_gives_one_message(log):
    log.path.mkdir(parents=True)

    with pytest.raises(MetahubError, match=r"Cannot write .*: Is a directory; the event will come again"):
        fill(log, A)


def test_a_refusal_is_not_retried(log, pipeline):
    fill(log, A)
    act = failing(RejectedError("no such channel"))

    assert pipeline(act, retry_count=3).replay() == 1
    assert act.calls == [A]


def test_replay_acts_once_on_each_event_and_keeps_what_fails_again_without_secrets(log, pipeline, caplog):
    fill(log, A, B, A, C)
    act = failing(*[ValueError("login t0ps3cret failed \ud800")] * 2)

    assert pipeline(act, retry_count=1, retry_backoff_seconds=0, failure_mode="THROW").replay() == 1

    [entry] = entries(log)
    assert act.calls == [A, A, B, C]
    assert (entry["version"], entry["id"]) == (1, A.id)
    assert "ValueError: login *** failed" in entry["error"]
    assert "t0ps3cret" not in caplog.text
    assert log.path.stat().st_mode & 0o777 == 0o600
    assert pipeline(act).replay() == 0


def test_a_transformer_changes_or_drops_events_and_a_failure_saves_the_original(log, pipeline):
    fill(log, A, B, C)
    act = failing(OSError())

    def upper(event):
        changed = dataclasses.replace(event, event=tag_event("changed").event)
        return None if event == B else changed

    assert pipeline(act, upper).replay() == 1

    assert [(event.id, event.event) for event in act.calls] == [(e.id, tag_event("changed").event) for e in (A, C)]
    assert entries(log)[0]["event"] == A.to_dict()["event"]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (A.to_dict(), "Mapping gave a dict, not an EventEnvelope"),
        (
            dataclasses.replace(A, event_type=CHANGE_LOG),
            f"Mapping gave {CHANGE_LOG}, but declares only {ENTITY_CHANGE}",
        ),
        (dataclasses.replace(A, event={}), f"Mapping gave a dict as {ENTITY_CHANGE}"),
    ],
)
def test_what_a_transformer_gives_is_checked_at_run_time(log, pipeline, result, message):
    fill(log, A)
    act = failing()

    assert pipeline(act, lambda event: result).replay() == 1

    assert message in entries(log)[0]["error"]
    assert not act.calls


def test_replay_decodes_saved_messages_again_and_keeps_them_through_an_outage(log, pipeline, registry):
    place = {"kafka": {"topic": "t", "partition": 0, "offset": 1}}
    fill(log, *(Undecodable("mcl", value, place, "earlier") for value in (framed(log_record()), None)), A)
    source = {"type": "kafka", "config": {"connection": {"schema_registry_url": registry.url}}}
    source["config"]["connection"]["client_timeout_seconds"] = 0.2
    act, before, registry.down = failing(), entries(log), True

    with pytest.raises(UnavailableError):
        pipeline(act, source=source).replay()
    assert entries(log) == before

    source["config"]["connection"]["client_timeout_seconds"], registry.down = 60, False
    assert pipeline(act, source=source).replay() == 1
    assert [(event.event_type, event.meta) for event in act.calls] == [(CHANGE_LOG, place), (ENTITY_CHANGE, {})]


def test_a_stop_during_a_backoff_loses_nothing_while_others_append_and_no_second_replay_runs(log, pipeline):
    fill(log, A, B)
    act = failing(OSError())
    first = pipeline(act, retry_count=1, retry_backoff_seconds=60)
    (thread := threading.Thread(target=first.replay)).start()
    wait_for(lambda: act.calls)

    fill(log, C)
    with pytest.raises(MetahubError, match="Another replay"):
        pipeline(act).replay()
    first.stop()
    thread.join()

    assert [entry["id"] for entry in entries(log)] == [C.id, A.id, B.id]


def test_a_log_of_a_later_release_is_left_alone(log, pipeline):
    fill(log, A)
    log.keep(b'{"version": 2}')

    with pytest.raises(ConfigError, match="format version 2"):
        pipeline(failing()).replay()
    assert log.count() == 2


@pytest.mark.parametrize("name", ["..", "urn:li:dataHubAction:a/b"])
def test_a_pipelines_name_cannot_leave_the_folder(tmp_path, name):
    assert FailedEventsLog(tmp_path, name).path.resolve().parent.parent == tmp_path.resolve()


def test_the_command_replays_an_edited_log_and_keeps_damaged_lines(runner):
    config, log = runner.config({"type": "kafka"}), FailedEventsLog(runner.folder, runner.name)
    log.prepare()
    log.path.write_text(f"{A.as_json()}\r\n\r\n{B.as_json()[:50]}\r\n  {C.as_json()}", encoding="utf-8-sig")

    result = metahub_actions("replay", "-c", config)

    assert (result.exit_code, runner.handled()) == (1, ["a", "c"])
    assert f"{runner.name}: read 3, matched 2, 1 left in the log" in result.output
    assert whole_lines(log.path) == [B.as_json()[:50]]


@pytest.mark.service
def test_a_killed_replay_loses_nothing(runner):
    config, log = runner.config({"type": "kafka"}), FailedEventsLog(runner.folder, runner.name)
    fill(log, A, B, C)
    (runner.folder / "hold-b").touch()
    process = runner.start("replay", "-c", config)
    process.wait_until(lambda: "b" in runner.handled())
    process.kill()
    (runner.folder / "hold-b").unlink()

    assert metahub_actions("-c", config, "replay").exit_code == 0
    assert runner.handled() == ["a", "b", "a", "b", "c"]
