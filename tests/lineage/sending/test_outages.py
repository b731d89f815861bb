"""A catalog that is down, slow or unwilling."""

import logging
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.budget import Budget
from airflow_provider_metahub.lineage.report import Task
from airflow_provider_metahub.lineage.sending import background
from airflow_provider_metahub.lineage.sending.background import BackgroundSender
from airflow_provider_metahub.lineage.sending.pause import PAUSE_SECONDS
from airflow_provider_metahub.lineage.sending.sender import TaskSender
from airflow_provider_metahub.sandbox import Sandbox
from tests.events.mock_server import NOTICES, MockServer
from tests.lineage.world import LOAD, World, contents, dag_start, task_end, task_start, whole_run
from tests.plugin.recorded import events


def two_runs():
    load, old, new = (
        Task(task_id="load"),
        Task(task_id="old", upstream=("load",)),
        Task(task_id="new", upstream=("load",)),
    )
    sql = "INSERT INTO orders_{} (id) SELECT id FROM orders"
    return [
        *whole_run([load, old], 1, load={"sql": sql.format("eu")}),
        *whole_run([replace(load, description="Newer"), new], 2, load={"sql": sql.format("us")}),
    ]


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    with Sandbox() as sandbox:
        World(sandbox, tmp_path_factory.mktemp("outbox")).send(*two_runs())
        return contents(sandbox)


def test_after_an_outage_the_catalog_equals_a_healthy_one(world, healthy):
    reports = two_runs()
    world.sandbox.stop()
    world.send(*reports)
    assert world.drain().waiting == world.counts["spooled"] == len(reports)

    world.sandbox.start()

    assert world.drain().delivered == len(reports)
    assert (contents(world.sandbox), world.waiting()) == (healthy, 0)


@pytest.mark.parametrize("seed", range(12))
def test_replay_never_puts_older_state_over_newer(world, healthy, seed):
    chance = random.Random(seed)
    for report in two_runs():
        if chance.random() < 0.5:
            with world.sandbox.faults.reset(after_write=chance.random() < 0.5, when=lambda request: request.writes):
                world.send_from_task(report, 60) if report.source == "task" else world.spool(report)
        else:
            world.send(report)

    world.drain()

    assert world.waiting() == 0
    assert contents(world.sandbox) == healthy


def test_a_write_between_the_read_and_the_write_of_a_replay_wins(world):
    world.spool(task_end(replace(LOAD, description="old"), 1, writes=["s3://lake/old"]))
    newer = [task_end(replace(LOAD, description="new"), 2, writes=["s3://lake/new"])]
    with world.sandbox.faults.delay(60, times=1, when=lambda request: request.writes) as held:
        draining = threading.Thread(target=world.drain)
        draining.start()
        world.sandbox.wait_for(lambda: held.hits)
        world.send(*newer)
    draining.join()

    assert (world.job("load", "dataJobInfo")["description"], world.dag.outputs("load")) == ("new", {"s3:lake/new"})
    assert (events(world.sandbox, "daily", "run1", "load"), world.waiting()) == (["1 STARTED", "1 SUCCESS"], 0)


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_a_server_that_never_finishes_is_given_up(world, fault, caplog):
    with getattr(world.sandbox.faults, fault)():
        delivered = world.send_from_task(task_end(LOAD), 0.2)

    assert (delivered, world.waiting()) == (False, 1)
    assert "The end of task daily.load in run run1 was not sent to connection 'metahub_default'" in caplog.text


@pytest.mark.parametrize("status", [401, 429, 500, 503])
def test_a_task_does_not_try_again(make_world, status, caplog):
    world = make_world(token="a-made-up-token")
    with world.sandbox.faults.status(status, retry_after=1):
        world.send(task_start(LOAD), task_end(LOAD))

    assert (len(world.sandbox.requests), world.waiting()) == (2, 2)
    assert [record.levelno for record in caplog.records if record.levelno > logging.INFO] == [logging.WARNING]
    assert "a-made-up-token" not in caplog.text


def test_a_token_that_may_not_write_runs_still_writes_tasks(world, caplog):
    with world.sandbox.faults.forbid("dataProcessInstance"):
        world.send(task_end(LOAD, writes=["s3://lake/out"]))

    assert (world.dag.outputs("load"), world.waiting()) == ({"s3:lake/out"}, 1)
    assert world.counts["failed"] > 0
    assert "connection 'metahub_default' (it rejected" in caplog.text
    assert "may the token write dataProcessInstance entities?" in caplog.text


def test_each_connection_fares_by_itself(make_world):
    world = make_world(conn_id="missing, down, metahub_default")
    with Sandbox() as down:
        world.servers["down"] = down.url
        down.stop()
        world.send(task_end(LOAD, writes=["s3://lake/out"]))
        assert [entry.conn_id for entry in world.open_outbox().entries()] == ["down", "missing"]

        down.start()
        drained = world.drain()

        assert contents(down) == contents(world.sandbox) != {}
    assert (drained.delivered, drained.problems) == (
        1,
        ["connection 'missing': the connection 'missing' is not defined"],
    )


def test_a_full_outbox_counts_its_drops_aloud(make_world, caplog):
    world = make_world(outbox_max_entries=2)
    world.sandbox.stop()

    world.send(*(task_end(LOAD, run) for run in range(5)))

    assert (world.waiting(), world.open_outbox().dropped(), world.counts["dropped"]) == (2, 3, 3)
    assert "has dropped 3 so far" in caplog.records[-1].message


def test_the_background_delivers_the_outbox_by_itself(make_world):
    world = make_world(outbox_drain_seconds=0.05)
    world.sandbox.stop()
    sender = BackgroundSender(world.settings, world)
    sender.submit(lambda: dag_start([LOAD]))
    world.sandbox.wait_for(world.waiting)

    world.sandbox.start()

    world.sandbox.wait_for(lambda: not world.waiting())
    sender.stop(60)
    assert events(world.sandbox, "daily", "run1") == ["1 STARTED"]


def test_the_background_outlives_its_own_failure(world, caplog):
    sender = BackgroundSender(world.settings, world)

    sender.submit(lambda: 1 / 0)
    sender.submit(lambda: dag_start([LOAD]))
    sender.stop(60)

    assert "ZeroDivisionError" in caplog.text
    assert world.counts["dropped"] == 1
    assert events(world.sandbox, "daily", "run1") == ["1 STARTED"]


def test_what_the_background_has_not_sent_is_already_on_the_disk(world):
    sender = BackgroundSender(world.settings, world)
    with world.sandbox.faults.delay(600) as stuck:
        sender.submit(lambda: dag_start([LOAD], 0), 60)
        world.sandbox.wait_for(lambda: stuck.hits)
        threads = threading.active_count()

        for run in range(1, 120):
            sender.submit(lambda run=run: dag_start([LOAD], run), 60)

        assert threading.active_count() <= threads
        assert (stuck.hits, world.waiting(), world.counts["dropped"]) == (1, 120, 0)
    sender.stop(60)
    assert world.waiting() == 120 - background.MAX_BEHIND


def test_a_flood_that_the_disk_cannot_follow_is_bounded_and_counted(world, monkeypatch):
    monkeypatch.setattr(background, "MAX_PENDING", 20)
    sender, free = BackgroundSender(world.settings, world), threading.Event()
    sender.submit(lambda: free.wait() and dag_start([LOAD], 0))

    for run in range(1, 50):
        sender.submit(lambda run=run: dag_start([LOAD], run))
    free.set()
    sender.stop(60)

    assert (world.counts["dropped"], len(world.sandbox.urns("dataProcessInstance"))) == (30, 20)


def test_an_outbox_that_takes_nothing_does_not_keep_the_scheduler_from_sending(make_world):
    world = make_world(outbox_max_entries=0)

    world.send(dag_start([LOAD]))

    assert (events(world.sandbox, "daily", "run1"), world.open_outbox().dropped()) == (["1 STARTED"], 0)


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("notice", [*NOTICES, "<html>Back soon</html>"])
def test_a_gateways_200_keeps_the_report_in_a_task_in_the_scheduler_and_in_a_drain(
    make_world, healthy, notice, readable
):
    world, reports = make_world(conn_id="gateway, metahub_default", readable=readable), two_runs()
    with MockServer(lambda _: (200, notice)) as gateway, Sandbox() as behind:
        world.servers["gateway"] = gateway.url
        world.send(*reports)
        drained = world.drain()

        assert (drained.delivered, drained.waiting, world.counts["spooled"]) == (0, len(reports), len(reports))
        assert drained.problems[0].startswith("connection 'gateway': ")
        assert world.dag.outputs("load") >= {"postgres:shop.public.orders_us"}

        world.servers["gateway"] = behind.url
        assert world.drain().delivered == len(reports)
        assert not readable or contents(behind) == healthy


@pytest.mark.parametrize("place", ["Plan.__init__", "Plan.fill"])
def test_a_bug_of_ours_keeps_the_report_too(world, monkeypatch, place):
    with monkeypatch.context() as patch:
        patch.setattr(f"airflow_provider_metahub.lineage.proposals.plan.{place}", lambda *_: 1 / 0)
        world.send(dag_start([LOAD]), task_end(LOAD, writes=["s3://lake/out"]))
        drained = world.drain()

    assert (drained.waiting, drained.problems) == (2, ["connection 'metahub_default': division by zero"] * 2)
    assert (world.drain().delivered, world.dag.outputs("load")) == (2, {"s3:lake/out"})


def test_after_one_task_found_the_catalog_slow_the_next_ones_do_not_ask_it(world):
    with world.sandbox.faults.hang() as hanging:
        world.send_from_task(task_end(LOAD, 1), 0.2)
        world.sandbox.wait_for(lambda: hanging.hits)

        for run in (2, 3):
            world.send_from_task(task_start(LOAD, run))
            world.send_from_task(task_end(LOAD, run))

        assert (hanging.hits, world.waiting()) == (1, 5)


def test_when_the_pause_is_over_one_task_tries_and_its_success_ends_the_pause(world):
    with world.sandbox.faults.status(503):
        world.send_from_task(task_end(LOAD, 1))
    [marker] = world.pause_folder.iterdir()
    os.utime(marker, (0, time.time() - PAUSE_SECONDS - 1))

    with world.sandbox.faults.delay(60, times=1) as held, ThreadPoolExecutor() as pool:
        trying = pool.submit(world.send_from_task, task_end(LOAD, 2))
        world.sandbox.wait_for(lambda: held.hits)
        meanwhile = world.send_from_task(task_end(LOAD, 3))
        held.remove()

    assert (trying.result(), meanwhile, world.send_from_task(task_end(LOAD, 4))) == (True, False, True)


def test_a_task_that_missed_its_start_still_tries_its_end(world):
    sender = TaskSender(world.settings, world)
    with world.sandbox.faults.status(503):
        sender.send(task_start(LOAD), 60, Budget(300))

    assert sender.send(task_end(LOAD), 60, Budget(300)).is_delivered
    assert list(world.pause_folder.iterdir()) == []


def test_a_pause_is_for_one_address_and_gives_way_to_a_full_outbox(make_world):
    world = make_world(outbox_max_entries=2)
    with Sandbox() as wrong, wrong.faults.status(503):
        right, world.servers["metahub_default"] = world.sandbox.url, wrong.url
        world.send_from_task(task_end(LOAD, 1))
    world.servers["metahub_default"] = right
    assert world.send_from_task(task_end(LOAD, 2))

    with world.sandbox.faults.status(503):
        world.send_from_task(task_end(LOAD, 3))

    assert (world.send_from_task(task_end(LOAD, 4)), world.counts["dropped"]) == (True, 0)
