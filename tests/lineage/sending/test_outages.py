"""A catalog that is down, slow or unwilling."""

import logging
import random
import threading

import pytest
from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Observed, Script, Task
from airflow_provider_metahub.lineage.sending import background
from airflow_provider_metahub.lineage.sending import sender as sender_module
from airflow_provider_metahub.lineage.sending.background import BackgroundSender
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import Deadline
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
    assert world.sender.drain().waiting == world.counts["spooled"] == len(reports)

    world.sandbox.start()

    assert world.sender.drain().delivered == len(reports)
    assert (contents(world.sandbox), world.waiting()) == (healthy, 0)


@pytest.mark.parametrize("seed", range(12))
def test_replay_never_puts_older_state_over_newer(world, healthy, seed):
    chance = random.Random(seed)
    for report in two_runs():
        if chance.random() < 0.5:
            with world.sandbox.faults.reset(after_write=chance.random() < 0.5, when=lambda request: request.writes):
                world.sender.send_at_once(report, 60) if report.source == "task" else spool(world, report)
        else:
            world.send(report)

    world.sender.drain()

    assert world.waiting() == 0
    assert contents(world.sandbox) == healthy


def spool(world, report):
    world.sender.keep(report, {"metahub_default": OSError("down")})


def test_a_write_between_the_read_and_the_write_of_a_replay_wins(world):
    spool(world, task_end(replace(LOAD, description="old"), 1, writes=["s3://lake/old"]))
    newer = [task_end(replace(LOAD, description="new"), 2, writes=["s3://lake/new"])]
    with world.sandbox.faults.delay(60, times=1, when=lambda request: request.writes) as held:
        draining = threading.Thread(target=world.sender.drain)
        draining.start()
        world.sandbox.wait_for(lambda: held.hits)
        world.send(*newer)
    draining.join()

    assert (world.job("load", "dataJobInfo")["description"], world.dag.outputs("load")) == ("new", {"s3:lake/new"})
    assert (events(world.sandbox, "daily", "run1", "load"), world.waiting()) == (["1 STARTED", "1 SUCCESS"], 0)


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_a_server_that_never_finishes_is_given_up(world, fault, caplog):
    with getattr(world.sandbox.faults, fault)():
        delivered, _ = world.sender.send_at_once(task_end(LOAD), 0.2)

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

    assert (world.dag.outputs("load"), world.waiting()) == ({"s3:lake/out"}, 0)
    assert world.counts["failed"] > 0
    assert "connection 'metahub_default' rejected" in caplog.text
    assert "may the token write dataProcessInstance entities?" in caplog.text


def test_each_connection_fares_by_itself(make_world):
    world = make_world(conn_id="missing, down, metahub_default")
    with Sandbox() as down:
        world.servers["down"] = down.url
        down.stop()
        world.send(task_end(LOAD, writes=["s3://lake/out"]))
        assert [entry.conn_id for entry in world.open_outbox().entries()] == ["down", "missing"]

        down.start()
        drained = world.sender.drain()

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


@pytest.mark.parametrize(
    "damage", [b"", b'{"format":"metahub-outbox","version":2}\n{}', b'{"format":"metahub-outbox","version":1}\n{"id']
)
def test_an_unreadable_entry_stays_and_holds_nothing_up(world, damage):
    spool(world, task_end(LOAD))
    (world.folder / "0000000000001-a-metahub_default.jsonl").write_bytes(damage)

    drained = world.sender.drain()

    assert (drained.delivered, drained.waiting, world.waiting()) == (1, 1, 1)
    assert drained.problems[0].startswith("cannot read 0000000000001-a-metahub_default.jsonl")


def test_the_outbox_holds_only_masked_sql(world):
    script = Script(statements=("TABLE ***",), parseable=("TABLE hunter22",), platform="postgres")

    spool(world, replace(task_end(LOAD), observed=Observed(scripts=(script,))))

    [file] = world.folder.iterdir()
    assert "hunter22" not in file.read_text()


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


def test_a_flood_against_a_stuck_server_is_bounded_and_counted(world, monkeypatch):
    monkeypatch.setattr(background, "MAX_PENDING", 100)
    sender = BackgroundSender(world.settings, world)
    with world.sandbox.faults.delay(600) as stuck:
        sender.submit(lambda: dag_start([LOAD], 0))
        world.sandbox.wait_for(lambda: stuck.hits)
        threads = threading.active_count()

        for run in range(1, 500):
            sender.submit(lambda run=run: dag_start([LOAD], run))

        assert threading.active_count() <= threads
        assert (stuck.hits, world.counts["dropped"]) == (1, 400)
        sender.stop(0)
    assert world.waiting() == 100


def test_a_write_that_is_always_refused_does_not_keep_its_entry_waiting(world):
    spool(world, task_end(LOAD, writes=["s3://lake/out"]))

    with world.sandbox.faults.reject(world.settings.flow_urn("daily")):
        drained = world.sender.drain()

    assert (drained.delivered, drained.waiting, world.dag.outputs("load")) == (1, 0, {"s3:lake/out"})
    assert drained.rejected > 0


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("notice", [*NOTICES, "<html>Back soon</html>"])
def test_a_gateways_200_keeps_the_report_in_a_task_in_the_scheduler_and_in_a_drain(
    make_world, healthy, monkeypatch, notice, readable
):
    monkeypatch.setattr(sender_module, "_patience", lambda _: Deadline(60, max_attempts=1))
    world, reports = make_world(conn_id="gateway, metahub_default", readable=readable), two_runs()
    with MockServer(lambda _: (200, notice)) as gateway, Sandbox() as behind:
        world.servers["gateway"] = gateway.url
        world.send(*reports)
        drained = world.sender.drain()

        assert (drained.delivered, drained.waiting, world.counts["spooled"]) == (0, len(reports), len(reports))
        assert drained.problems[0].startswith("connection 'gateway': ")
        assert world.dag.outputs("load") >= {"postgres:shop.public.orders_us"}

        world.servers["gateway"] = behind.url
        assert world.sender.drain().delivered == len(reports)
        assert not readable or contents(behind) == healthy


@pytest.mark.parametrize("place", ["Plan.__init__", "Plan.fill"])
def test_a_bug_of_ours_keeps_the_report_too(world, monkeypatch, place):
    with monkeypatch.context() as patch:
        patch.setattr(f"airflow_provider_metahub.lineage.proposals.plan.{place}", lambda *_: 1 / 0)
        world.send(dag_start([LOAD]), task_end(LOAD, writes=["s3://lake/out"]))
        drained = world.sender.drain()

    assert (drained.waiting, drained.problems) == (2, ["connection 'metahub_default': division by zero"] * 2)
    assert (world.sender.drain().delivered, world.dag.outputs("load")) == (2, {"s3:lake/out"})
