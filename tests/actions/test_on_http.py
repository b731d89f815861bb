"""The promises of `metahub actions` on the HTTP poll route."""

import json
import re

import pytest

from airflow_provider_metahub.events.http.saved_offsets import Place, SavedOffsets
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import RestConfig
from tests.actions.running import metahub_actions
from tests.events.stream import CHANGE_LOG, ENTITY_CHANGE, dataset
from tests.support.wire import proposal, send, tags

pytestmark = pytest.mark.service

READING = ": reading "
TOPIC = "PlatformEvent_v1"
TAGGED = {"event_type": ENTITY_CHANGE, "event": {"category": "TAG"}}


def tag(sandbox, *names):
    assert send(sandbox, *(proposal(dataset(name), "globalTags", tags("pii")) for name in names)).status == 200


def config_for(runner, sandbox, source=None, **changes):
    source = {"type": "datahub-cloud", "config": source}
    return runner.config(source, **{"filter": TAGGED, "datahub": {"server": sandbox.url}} | changes)


def saved_place(sandbox, runner, place=None):
    saved = SavedOffsets(RestConfig(server=sandbox.url), runner.name, [TOPIC])
    try:
        return saved.save(TOPIC, place) if place else saved.load(TOPIC)
    finally:
        saved.close()


def test_a_kill_loses_nothing_and_repeats_at_most_a_page(sandbox, runner):
    tag(sandbox, "history")
    config, names = config_for(runner, sandbox), [f"t{number}" for number in range(100)]
    first = runner.start("-c", config)
    first.wait_to_say(READING)
    first.kill()
    tag(sandbox, *names)

    # A slow event makes a save due, which the next event must come after.
    (runner.folder / "hold-t90").touch()
    second = runner.start("-c", config_for(runner, sandbox, seconds={"t89": 1.1}))
    second.wait_until(lambda: "t90" in runner.handled())
    second.kill()
    (runner.folder / "hold-t90").unlink()
    third = runner.start("-c", config)
    third.wait_until(lambda: "t99" in runner.handled())

    assert third.stop() == 0
    assert runner.handled() == [*names[:91], *names[90:]]


def test_sigterm_in_mid_page_repeats_nothing(sandbox, runner):
    tag(sandbox, "a", "b", "c")
    config = config_for(runner, sandbox, {"lookback_days": 1})
    (runner.folder / "hold-b").touch()
    first = runner.start("-c", config)
    first.wait_until(lambda: "b" in runner.handled())
    first.popen.terminate()
    first.wait_to_say("Stopping")
    (runner.folder / "hold-b").unlink()
    assert (first.wait(), runner.handled()) == (0, ["a", "b"])

    second = runner.start("-c", config)
    second.wait_to_say(READING)

    assert (second.stop(), runner.handled()) == (0, ["a", "b", "c"])
    assert re.search(r"stopped: seen=\d+ matched=1 failed=0 failed_commits=0 lag=0", second.output)


def test_outages_skip_nothing_failed_saves_are_counted_and_failed_events_replay(sandbox, runner):
    config = config_for(runner, sandbox)
    process = runner.start("-c", config)
    process.wait_to_say(READING)
    (runner.folder / "fail-bad").touch()

    sandbox.stop()
    process.wait_to_say("skipping nothing")
    sandbox.start()
    with sandbox.faults.status(503, when=lambda request: b"platformResourceInfo" in request.body):
        tag(sandbox, "a", "bad", "b")
        process.wait_to_say("a commit failed")
    process.wait_until(lambda: "b" in runner.handled())

    assert process.stop() == 1
    assert re.search(r"stopped: .* matched=3 failed=1 failed_commits=[1-9]", process.output)
    (runner.folder / "fail-bad").unlink()
    assert metahub_actions("replay", "-c", config).exit_code == 0
    assert (runner.handled(), runner.failed()) == (["a", "b", "bad"], [])


def test_pipelines_on_the_change_log_do_not_chase_their_own_cursors(sandbox, runner):
    audit = {"type": "audit", "config": {"path": str(runner.folder / "audit.jsonl")}}
    options = {"source": {"topics": "MetadataChangeLog_Versioned_v1"}, "filter": {"event_type": CHANGE_LOG}}
    both = [config_for(runner, sandbox, name=name, action=audit, **options) for name in ("one", "two")]
    process = runner.start("-c", both[0], "-c", both[1])
    process.wait_to_say(READING, times=2)
    tag(sandbox, "a")

    process.wait_until(lambda: (runner.folder / "audit.jsonl").read_text().count('"globalTags"') == 2)
    process.wait_until(lambda: all(request.method == "GET" for request in sandbox.requests[-6:]))

    assert process.stop() == 0
    lines = (runner.folder / "audit.jsonl").read_text().splitlines()
    assert "platformResourceInfo" not in {json.loads(line)["event"]["aspectName"] for line in lines}


def test_deleted_events_are_reported_and_the_rest_is_read(sandbox, runner):
    first = runner.start("-c", config := config_for(runner, sandbox))
    first.wait_to_say(READING)
    assert first.stop() == 0
    tag(sandbox, "expired")
    sandbox.expire_events()
    tag(sandbox, "kept")

    second = runner.start("-c", config)
    second.wait_until(runner.handled)

    assert runner.handled() == ["kept"]
    assert re.search(rf"ERROR .* \d+ events of {TOPIC} were deleted unread", second.output)


@pytest.mark.parametrize(
    ("place", "message"),
    [(Place(offset_id="damaged"), "does not accept the cursor"), (Place(VERSION=2), "format version 2")],
)
def test_a_cursor_that_cannot_be_used_stops_the_pipeline_until_it_is_reset(sandbox, runner, place, message):
    saved_place(sandbox, runner, place)
    process = runner.start("-c", config_for(runner, sandbox))
    assert process.wait() == 1
    assert message in process.output

    runner.start("-c", config_for(runner, sandbox, {"reset_offsets": True})).wait_to_say(READING)

    assert saved_place(sandbox, runner).offset_id not in (None, "damaged")


def test_a_refused_token_stops_one_pipeline_and_no_secret_is_logged(opened, runner):
    sandbox = opened(Sandbox(token="the-right-token"))
    chatty = {"type": "tests.actions.running:Chatty", "config": {"api_key": "key-of-the-action"}}
    good = {"datahub": {"server": sandbox.url, "token": "the-right-token"}, "action": chatty}
    bad = {"datahub": {"server": sandbox.url, "token": "a-revoked-token"}}
    configs = [config_for(runner, sandbox, name="good", **good), config_for(runner, sandbox, name="bad", **bad)]

    process = runner.start("-c", configs[0], "-c", configs[1], debug=True)
    process.wait_to_say("bad: stopped")
    process.wait_to_say(f"good{READING}")

    assert process.stop() == 1
    assert re.search("bad: the pipeline failed: .* 401", process.output)
    assert "connecting with ***" in process.output
    assert not re.search("the-right-token|a-revoked-token|key-of-the-action", process.output)
