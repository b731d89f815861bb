"""An outbox with entries that fail, and a catalog that refuses."""

import json

import pytest

from airflow_provider_metahub.lineage.report import Task
from airflow_provider_metahub.lineage.sending import catalogs, drain
from airflow_provider_metahub.lineage.sending.background import BackgroundSender
from tests.lineage.world import LOAD, dag_start, task_end, task_start
from tests.plugin.recorded import events

BAD = Task(task_id="poison")


@pytest.fixture(autouse=True)
def short_retries(monkeypatch):
    monkeypatch.setattr(catalogs, "RETRYING_SECONDS", 0)


def names_poison(request):
    return b"poison" in request.body


def writes_poison(request):
    return request.writes and names_poison(request)


def spool_healthy(world, count=20):
    world.spool(*(task_end(Task(task_id=f"t{n}"), 10 + n) for n in range(count)))


def healthy_jobs(world):
    return len([urn for urn in world.sandbox.urns("dataJob") if "poison" not in urn])


@pytest.mark.parametrize(
    ("bad", "empty", "fails"), [(3, 0, names_poison), (1, 2, names_poison), (1, 0, writes_poison), (0, 3, names_poison)]
)
def test_entries_that_always_fail_hold_nothing_up_and_are_set_aside(world, bad, empty, fails):
    world.spool(*(task_end(BAD, run) for run in range(bad)))
    spool_healthy(world)
    for number in range(empty):
        (world.folder / f"{number:013d}-a-metahub_default.jsonl").touch()

    with world.sandbox.faults.status(500, when=fails):
        drained = world.drain()

    assert (drained.delivered, healthy_jobs(world), drained.waiting, world.waiting()) == (20, 20, 0, 0)
    assert drained.set_aside == world.counts["set_aside"] == bad + empty
    assert sorted("damaged" in reason for reason in world.aside().values()) == [False] * bad + [True] * empty
    assert {problem.split()[2].rstrip(":") for problem in drained.problems} == world.aside().keys()


@pytest.mark.parametrize("status", [400, 500])
def test_many_that_fail_at_the_head_hold_nothing_up(world, status):
    world.spool(*(task_start(BAD, 0, map_index=index) for index in range(40)))
    spool_healthy(world, 3)

    with world.sandbox.faults.status(status, when=names_poison):
        drained = world.drain()

    assert (drained.delivered, healthy_jobs(world), drained.waiting + drained.set_aside) == (3, 3, 40)


def test_an_entry_that_gets_no_answer_holds_nothing_up_and_is_set_aside_after_an_hour(world, monkeypatch):
    world.spool(task_end(BAD))
    with world.sandbox.faults.reset(when=names_poison):
        spool_healthy(world)
        first = world.drain()
        monkeypatch.setattr(drain, "LASTING_SECONDS", 0)
        alone = world.drain()
        spool_healthy(world, 1)
        later = world.drain()

    assert [(one.delivered, one.set_aside) for one in (first, alone, later)] == [(20, 0), (0, 0), (1, 1)]


@pytest.mark.parametrize("status", [400, 401, 403, 422, 429, 500, 503])
@pytest.mark.parametrize("when", [lambda request: True, lambda request: request.writes], ids=["all", "writes"])
def test_a_spell_of_refusals_costs_no_entry(world, status, when):
    world.spool(*(task_start(LOAD, run) for run in range(30)))

    with world.sandbox.faults.status(status, when=when):
        drained = world.drain()
    assert (drained.delivered, drained.waiting, world.waiting(), world.aside()) == (0, 30, 30, {})

    assert (world.drain().delivered, len(world.sandbox.urns("dataProcessInstance"))) == (30, 30)
    assert list(world.folder.iterdir()) == []


def test_a_refusal_of_everything_is_set_aside_after_an_hour(world):
    world.spool(task_end(LOAD))
    with world.sandbox.faults.status(403, message="Policy changed"):
        world.drain()
        [mark] = world.folder.glob("*.failed")
        mark.write_text(json.dumps(json.loads(mark.read_text()) | {"since_ms": 1}))

        drained = world.drain()

    [reason] = world.aside().values()
    assert (drained.set_aside, "Policy changed" in reason) == (1, True)


def test_the_rest_of_a_report_arrives_when_one_write_is_always_refused(world):
    world.spool(task_end(LOAD, writes=["s3://lake/out"]))

    with world.sandbox.faults.reject(world.settings.flow_urn("daily")):
        drained = world.drain()

    assert (drained.delivered, drained.set_aside, world.dag.outputs("load")) == (0, 1, {"s3:lake/out"})
    assert drained.rejected > 0
    assert (world.drain().set_aside, world.drain().aside) == (0, 1)


def test_a_read_that_is_refused_once_does_not_make_the_write_a_blind_one(world):
    world.spool(task_end(LOAD, sql="INSERT INTO b (id) SELECT id FROM a"))

    with world.sandbox.faults.status(403, times=1):
        world.drain()

    assert world.dag.columns("load") == {("shop.public.a.id", "shop.public.b.id")}


def test_a_token_that_may_only_write_still_delivers(world):
    world.spool(task_end(LOAD, writes=["s3://lake/out"]))

    with world.sandbox.faults.status(403, when=lambda request: not request.writes):
        assert world.drain().delivered == 1

    assert world.dag.outputs("load") == {"s3:lake/out"}


def test_the_scheduler_sets_aside_a_lone_entry_once_its_own_reports_arrive(make_world):
    world = make_world(outbox_drain_seconds=0.05)
    world.spool(task_end(BAD))
    scheduler = BackgroundSender(world.settings, world)
    with world.sandbox.faults.status(500, when=names_poison):
        world.sandbox.wait_for(lambda: list(world.folder.glob("*.failed")))
        assert world.aside() == {}

        scheduler.submit(lambda: dag_start([LOAD], 2))

        world.sandbox.wait_for(world.aside)
    scheduler.stop(60)
    assert events(world.sandbox, "daily", "run2") == ["1 STARTED"]


@pytest.mark.parametrize(
    "damage",
    [b"", b"\xff\n", b'{"format":"metahub-outbox","version":1}\n', b'{"format":"metahub-outbox","version":2}\n{"id'],
)
def test_a_damaged_entry_is_set_aside_whole(world, damage):
    world.spool(task_end(LOAD))
    (path := world.folder / "0000000000001-a-metahub_default.jsonl").write_bytes(damage)

    drained = world.drain()

    assert (drained.delivered, drained.waiting, drained.set_aside, path.read_bytes()) == (1, 0, 1, damage)
    assert world.aside()[path.name].startswith("it is damaged")


def test_an_entry_of_a_newer_release_waits_for_it(world):
    world.spool(task_end(LOAD))
    (world.folder / "0000000000001-a-metahub_default.jsonl").write_text('{"format":"metahub-outbox","version":3}\n{}')

    drained = world.drain()

    assert (drained.delivered, drained.waiting, drained.set_aside) == (1, 1, 0)
    assert drained.problems == ["cannot read 0000000000001-a-metahub_default.jsonl: it was written by a newer release"]


def test_many_reports_share_their_requests(world):
    tasks = [Task(task_id=f"t{n}", outlets=(f"s3://lake/{n}",)) for n in range(100)]
    world.spool(*(report(task) for task in tasks for report in (task_start, task_end)))

    assert world.drain().delivered == 200

    assert len(world.sandbox.requests) < 30
    assert {request.status for request in world.sandbox.requests} == {200}
    assert all(events(world.sandbox, "daily", "run1", task.task_id) == ["1 STARTED", "1 SUCCESS"] for task in tasks)
