"""No good record is lost, in any mode, whatever the server or the network does."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.sandbox import Sandbox
from tests.delivery.sinks import MODES, deliver, open_sink, saved, write_all
from tests.support.records import ORDERS, described, description, table

each_mode = pytest.mark.parametrize("mode", MODES)
each_endpoint = pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])


def tables(count, text="a"):
    return [described(text, table(number)) for number in range(count)]


def versions(entities=5, count=6):
    return [described(str(version), table(number)) for version in range(count) for number in range(entities)]


def newest(sandbox):
    return [description(sandbox, urn) for urn in sandbox.urns()]


@each_endpoint
@each_mode
def test_one_percent_rejected(sandbox, mode, endpoint):
    bad = [table(37), table(137)]
    sandbox.faults.reject(*bad)

    report = deliver(sandbox, tables(200), mode=mode, endpoint=endpoint, max_threads=2)

    assert len(sandbox.urns()) == 198
    assert sorted(proposal.urn for proposal in saved(report)) == sorted(bad)
    assert sorted((one["urn"], one["aspect"]) for one in report.failures) == [
        (urn, "datasetProperties") for urn in sorted(bad)
    ]
    assert all(f"{one['urn']}: refused by policy" in one["error"] for one in report.failures)


@each_mode
def test_a_proxy_that_refuses_bodies_above_1_mb(sandbox, mode):
    sandbox.faults.limit_body(1_000_000)
    records = tables(50, "x" * 100_000)
    records.insert(20, described("x" * 2_000_000))

    report = deliver(sandbox, records, mode=mode, max_threads=1)

    assert len(sandbox.urns()) == 50
    assert [(one["urn"], "413" in one["error"]) for one in report.failures] == [(ORDERS, True)]


@each_mode
def test_a_record_of_17_mib_fails_alone_without_being_sent(sandbox, mode):
    report = deliver(sandbox, [*tables(5), described("x" * 17 * 2**20), described("later")], mode=mode)

    assert (len(sandbox.urns()), description(sandbox)) == (6, "later")
    assert [(one["urn"], "takes at most 16,000,000" in one["error"]) for one in report.failures] == [(ORDERS, True)]
    assert len(saved(report)[0].json()["description"]) == 17 * 2**20
    assert max(len(request.body) for request in sandbox.requests) < 10_000


def outlast_outage(mode, kind, seconds):
    started = time.monotonic()
    with Sandbox() as sandbox:
        if kind == "refused":
            sandbox.stop()
            threading.Timer(seconds, sandbox.start).start()
        else:
            sandbox.faults.status(kind, retry_after=2 if kind == 429 and seconds > 2 else None, for_seconds=seconds)
        report = deliver(sandbox, versions(), mode=mode)
        assert (report.failures, newest(sandbox)) == ([], ["5"] * 5)
        assert time.monotonic() - started >= seconds


@pytest.mark.parametrize("seconds", [1, pytest.param(60, marks=pytest.mark.slow)])
def test_an_outage_with_the_default_settings(seconds):
    cases = list(product(MODES, [503, 429, 500, "refused"]))
    with ThreadPoolExecutor(len(cases)) as pool:
        for outcome in [pool.submit(outlast_outage, mode, kind, seconds) for mode, kind in cases]:
            outcome.result()


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("after_write", [False, True])
@each_endpoint
@each_mode
def test_resets(sandbox, mode, endpoint, after_write):
    fault = sandbox.faults.reset(after_write=after_write, times=6)
    report = deliver(sandbox, versions(), mode=mode, endpoint=endpoint)
    assert (fault.hits, report.failures, newest(sandbox)) == (6, [], ["5"] * 5)


@pytest.mark.usefixtures("quick_retries")
@each_mode
def test_a_reply_that_trickles(sandbox, mode):
    sandbox.faults.trickle(seconds_per_byte=0.2, times=1)
    report = deliver(sandbox, tables(5), mode=mode, timeout_sec=0.5, max_threads=1)
    assert (report.failures, len(sandbox.urns())) == ([], 5)
    assert sandbox.requests[0].writes == sandbox.requests[1].writes


@pytest.mark.usefixtures("quick_retries")
@each_mode
def test_a_record_that_always_causes_a_500_fails_alone(sandbox, mode):
    sandbox.faults.reject(table(3), status=500)
    report = deliver(sandbox, tables(10), mode=mode, max_threads=1)
    assert ([one["urn"] for one in report.failures], len(sandbox.urns())) == ([table(3)], 9)


@each_mode
def test_403_for_one_entity_type_spares_the_others(sandbox, mode):
    sandbox.faults.forbid("tag")
    tag = Proposal.from_json("urn:li:tag:pii", "tagProperties", {"name": "pii"})
    report = deliver(sandbox, [*tables(3), tag, described("a")], mode=mode, max_threads=1)

    assert len(sandbox.urns()) == 4
    assert ["may the token write tag entities" in one["error"] for one in report.failures] == [True]


@each_mode
def test_401_stops_at_once_and_saves_everything(mode):
    with Sandbox(token="right-token") as sandbox:
        report = deliver(sandbox, tables(300), mode=mode, token="wrong-token", max_threads=2)
    assert (len(saved(report)), len(sandbox.requests) <= 2) == (300, True)
    assert "wrong-token" not in repr(report)


@each_mode
def test_with_the_server_gone_a_run_ends_after_one_deadline_and_replays_in_order(sandbox, mode):
    with sandbox.faults.hang():
        report = deliver(sandbox, versions(5, 40), mode=mode, retry_deadline_sec=0.3, max_per_batch=5, max_threads=2)
        assert len(sandbox.requests) <= 2
    assert report.total_records_failed == 200

    assert deliver(sandbox, saved(report)).failures == []
    assert newest(sandbox) == ["39"] * 5


@pytest.mark.usefixtures("quick_retries")
def test_batches_that_the_server_cannot_finish_in_time_are_halved(sandbox):
    sandbox.faults.hang(when=lambda request: len(request.writes) > 10)
    report = deliver(sandbox, tables(20), max_threads=1, timeout_sec=0.5)
    assert (report.failures, len(sandbox.urns())) == ([], 20)


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("status", [500, 503])
def test_fifteen_threads_get_through_the_conflicts_of_the_servers_database(sandbox, status):
    chance, message = random.Random(1), "RetryLimitReached: Failed to add after 3 retries"
    sandbox.faults.status(status, message=message, when=lambda one: chance.random() < min(0.7, len(one.writes) / 40))
    report = deliver(sandbox, tables(600))
    assert (report.failures, len(sandbox.urns())) == ([], 600)


def test_a_server_is_given_only_a_few_batches_until_it_has_answered(sandbox):
    with open_sink(sandbox, max_per_batch=50) as sink, sandbox.faults.delay(3600) as held:
        write_all(sink, tables(1500))
        sandbox.wait_for(lambda: held.hits >= 6)
        time.sleep(0.2)
        assert sum(len(request.writes) for request in sandbox.requests) <= 300
    assert len(sandbox.urns()) == 1500
