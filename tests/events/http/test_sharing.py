"""Many waiters of one process on one poll route."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from airflow_provider_metahub.errors import RejectedError
from tests.events.http.route import PollRoute, by_partition, names, read_up_to

SHARED = "airflow_provider_metahub.events.http.shared_topic"


@pytest.mark.parametrize("partition_count", [1, 3])
def test_waiters_at_any_cursor_and_with_any_token_take_turns_and_see_each_event_once_in_order(partition_count):
    def wait(number):
        offsets = [(number * (3 + partition)) % 20 for partition in range(partition_count)]
        with route.reader(offsets if number else None, token=f"token-{number % 3}") as reader:
            due = [f"pe-{partition}.{offset}" for partition, first in enumerate(offsets) for offset in range(first, 30)]
            return by_partition(read_up_to(reader, len(due))) == due

    with PollRoute(partition_count) as route, ThreadPoolExecutor(20) as pool:
        route.add(20)
        # Events go on coming, each just too late for the waiter that asked where the topic ends.
        route.before_page = lambda: len(route.logs["pe-0"]) < 30 and route.add()
        route.page_sizes = [1, 7, 0, 2]
        assert all(pool.map(wait, range(20)))

    assert route.most_at_once == 1


def test_an_event_is_fetched_once_for_all_and_no_request_waits_for_one():
    with PollRoute() as route, ExitStack() as stack:
        everything = route.add(10)
        readers = [stack.enter_context(route.reader([first])) for first in range(10)]
        assert [names(reader.read()) for reader in readers] == [everything[first:] for first in range(10)]
        latest = route.add()[-1:]
        assert [read_up_to(reader, 1) for reader in readers] == [latest] * 10

    assert route.events_sent == sum(int(request.query["limit"]) for request in route.requests) == 11


def test_waiters_that_leapfrog_on_several_partitions_come_to_share_their_pages(monkeypatch):
    monkeypatch.setattr(f"{SHARED}.END_SECONDS", 0)
    with PollRoute(3) as route, route.reader([0, 0, 0]) as first, route.reader([1, 1, 1]) as second:
        found = {first: [], second: []}
        for reader in [first, second] * 6:
            everything = route.add(2)
            found[reader] += names(reader.read())
        while len(found[second]) < len(everything) - 3:
            found[second] += names(second.read())

    assert by_partition(found[second]) == [name for name in everything if not name.endswith(".0")]
    assert route.events_sent < 1.2 * len(everything)


def test_a_token_gets_no_event_that_another_token_fetched():
    with PollRoute() as route, route.reader([0], "privileged") as one, route.reader([0], "unprivileged") as other:
        assert route.add() == names(one.read())
        with pytest.raises(RejectedError, match="privilege to read events"):
            other.read()


@pytest.mark.parametrize(("bound", "value"), [("KEPT_PAGES", 2), ("KEPT_CHARACTERS", 1000)])
def test_old_pages_are_forgotten_and_a_slow_waiter_fetches_them_again(monkeypatch, bound, value):
    monkeypatch.setattr(f"{SHARED}.{bound}", value)
    with PollRoute() as route, route.reader([0]) as quick, route.reader([0]) as slow:
        everything, route.page_sizes = route.add(6), [1] * 6
        assert read_up_to(quick, 6) == read_up_to(slow, 6) == everything

    assert route.events_sent == 12


def test_a_child_forked_during_a_request_takes_turns_of_its_own():
    def fork_once():
        route.before_page = lambda: None
        child.start()

    def read_in_child():
        with route.reader([0]) as reader:
            assert read_up_to(reader, 1) == everything

    child = multiprocessing.get_context("fork").Process(target=read_in_child)
    with PollRoute() as route, route.reader([0]) as parent:
        everything, route.before_page = route.add(), fork_once
        assert names(parent.read()) == everything
        child.join()

    assert child.exitcode == 0
