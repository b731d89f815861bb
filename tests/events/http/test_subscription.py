"""An action pipeline's place and lag on the poll route."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from airflow_provider_metahub.actions import Action, ActionPipeline
from tests.events.stream import ENTITY_CHANGE, dataset
from tests.support.wire import tags, write


class Call(Action):
    """Calls `Call.back` with the name of each event's dataset."""

    @classmethod
    def create(cls, config, ctx):
        return cls()

    def act(self, event):
        Call.back(event.event.entityUrn.split(",")[1])


@pytest.fixture
def running(sandbox, tmp_path, monkeypatch):
    """Runs a pipeline, which lists what it has `handled`, and the `lags` that it had meanwhile."""

    @contextmanager
    def run(stop_at=None):
        def back(name):
            pipeline.handled.append(name)
            pipeline.lags.append(pipeline.counts()["lag"])
            if name == stop_at:
                pipeline.stop()

        monkeypatch.setattr(Call, "back", back, raising=False)
        config = {
            "name": "tags",
            "source": {"type": "http", "config": {"lookback_days": 1}},
            "datahub": {"server": sandbox.url},
            "filter": {"event_type": ENTITY_CHANGE, "event": {"category": "TAG"}},
            "action": {"type": f"{__name__}:Call"},
            "options": {"failed_events_dir": str(tmp_path)},
        }
        with ActionPipeline.create(config) as pipeline, ThreadPoolExecutor(1) as pool:
            pipeline.handled, pipeline.lags = [], []
            work = pool.submit(pipeline.run)
            try:
                yield pipeline
            finally:
                pipeline.stop()
                work.result()

    return run


def tag(sandbox, *names):
    for name in names:
        write(sandbox, dataset(name), "globalTags", tags("pii"))


def test_a_pipeline_that_is_starved_or_at_work_does_not_report_a_lag_of_0(sandbox, running):
    with running() as pipeline:
        sandbox.wait_for(lambda: pipeline.counts()["lag"] == 0)
        with sandbox.faults.status(429, when=lambda request: "events/poll" in request.path) as starving:
            sandbox.wait_for(lambda: starving.hits > 1)
            tag(sandbox, "a")
            assert pipeline.counts()["lag"] is None
        sandbox.wait_for(lambda: pipeline.handled and pipeline.counts()["lag"] == 0)

    assert pipeline.handled == ["a"]
    assert pipeline.lags[0] > 0


def test_events_done_in_a_long_page_are_not_repeated_in_shorter_ones(sandbox, running, monkeypatch):
    tag(sandbox, *"abcd")
    with running(stop_at="c") as first:
        sandbox.wait_for(lambda: "c" in first.handled)
    monkeypatch.setattr("airflow_provider_metahub.events.http.shared_topic.PAGE_EVENTS", 2)

    with running() as second:
        sandbox.wait_for(lambda: second.counts()["lag"] == 0)

    assert (first.handled, second.handled) == (["a", "b", "c"], ["d"])


def test_a_look_back_on_a_quiet_topic_does_not_act_on_its_older_events(sandbox, running, monkeypatch):
    long_ago = time.time_ns() - 3 * 86_400 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: long_ago)
        tag(sandbox, "old")

    with running() as pipeline:
        sandbox.wait_for(lambda: pipeline.counts()["lag"] == 0)
        tag(sandbox, "new")
        sandbox.wait_for(lambda: "new" in pipeline.handled)

    assert pipeline.handled == ["new"]
    assert pipeline.counts()["seen"] > 3
