"""A child that is forked while another thread is busy has no lock that stays taken."""

import multiprocessing
import threading
from contextlib import contextmanager

import pytest

from airflow_provider_metahub._files import locked
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.transport import MetahubClient
from tests.delivery.sinks import MODES, open_sink, saved, write_all
from tests.lineage.world import settings
from tests.support.records import ORDERS, described, description, table

FORK = multiprocessing.get_context("fork")
PATIENCE_SECONDS = 20


def succeeds_in_a_child(function):
    child = FORK.Process(target=function)
    child.start()
    child.join(PATIENCE_SECONDS)
    child.kill()
    child.join()
    return child.exitcode == 0


@contextmanager
def busy(work):
    """Runs `work(pause)` on a thread, which stays inside `pause()` for the length of the block."""
    paused, resume = threading.Event(), threading.Event()
    thread = threading.Thread(target=work, args=[lambda *_: paused.set() or (resume.wait() and None)])
    thread.start()
    try:
        assert paused.wait(PATIENCE_SECONDS)
        yield
    finally:
        resume.set()
        thread.join()


@pytest.mark.parametrize("mode", MODES)
def test_a_sink_that_is_saving_a_failure(sandbox, tmp_path, mode):
    class SlowToTell(Exception):
        """The sink asks for the message while it holds its lock."""

        def __str__(self):
            return self.args[0]() or "refused"

    def child():
        write_all(sink, [described("from the child"), described("refused", table("child"))])
        sink.close()
        assert (sink.report.pending_requests, [one.urn for one in saved(sink.report)]) == (0, [table("child")])

    sandbox.faults.reject(table("parent"), table("child"))
    with open_sink(sandbox, mode=mode, failed_records_dir=str(tmp_path)) as sink:
        write_all(sink, [described("refused", table("parent"))])
        sink.flush()
        with busy(lambda pause: sink.fail("unit", SlowToTell(pause))):
            assert succeeds_in_a_child(child)

    assert description(sandbox) == "from the child"
    assert [one.urn for one in saved(sink.report)] == [table("parent")]


def test_a_scheduler_that_is_looking_up_a_connection():
    rules = settings(dataset_naming={"pg": {"env": "DEV"}})
    with busy(lambda pause: DatasetNamer(rules, pause).locate_connections()):
        assert succeeds_in_a_child(DatasetNamer(rules).locate_connections)


def test_a_client_shares_no_connection_with_its_child(sandbox):
    """Otherwise each could read the reply that was meant for the other."""

    def ask_often():
        assert not any(client.exists(table(f"absent{number}")) for number in range(200))

    with (
        open_sink(sandbox, mode="SYNC") as sink,
        MetahubClient(sandbox.url, timeout_sec=5, retry_max_times=0) as client,
    ):
        write_all(sink, [described("here")])
        assert client.exists(ORDERS)
        child = FORK.Process(target=ask_often)
        child.start()
        assert all(client.exists(ORDERS) for _ in range(200))
        child.join()
    assert child.exitcode == 0


def test_a_file_is_unlocked_although_a_child_still_has_it_open(tmp_path):
    may_end = FORK.Event()
    with locked(tmp_path / "lock"):
        child = FORK.Process(target=may_end.wait)
        child.start()
    try:
        with locked(tmp_path / "lock", wait=False):
            assert child.is_alive()
    finally:
        may_end.set()
        child.join()
