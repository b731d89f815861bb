import random
import signal
import subprocess
import sys
import threading

import pytest

from airflow_provider_metahub.model import to_proposals
from scripts.servers.processes import free_ports
from tests.delivery.sinks import saved, write_all
from tests.support.records import ORDERS, described, description, table
from tests.transport.kafka.target import Target, histories_of, numbered

DELETE = {"entityType": "dataset", "entityUrn": ORDERS, "changeType": "DELETE", "aspectName": "datasetProperties"}


def run(sink, records):
    """Return the report, having checked that it and the callbacks account for every record once."""
    with sink:
        outcomes = write_all(sink, records)
    failed = {unit for unit, error in outcomes.calls if error}
    assert sorted(unit for unit, _ in outcomes.calls) == sorted(f"unit-{number}" for number in range(len(records)))
    assert {failure["workunit_id"] for failure in sink.report.failures} == failed
    assert (sink.report.total_records_written, sink.report.pending_requests) == (len(records) - len(failed), 0)
    return sink.report


def proposals_of(records):
    return [proposal for record in records for proposal in to_proposals(record)]


def test_what_is_sent_reaches_the_catalog(kafka):
    with Target(kafka, kafka=kafka.bootstrap) as target:
        run(target.sink(), [described("first"), described("café 注文")])
        target.sandbox.wait_for(lambda: description(target.sandbox) == "café 注文", 120)
        assert target.sandbox.dropped == []


@pytest.mark.parametrize("seed", range(3))
def test_a_full_queue_slows_the_source_and_bad_records_take_no_good_one(target, seed):
    chance = random.Random(seed)
    sizes = [chance.choices([1, 5_000, 200_000], [90, 8, 2])[0] for _ in range(400)]
    records = [described(f"{n}{'x' * size}", table(f"t{chance.randrange(9)}")) for n, size in enumerate(sizes)]
    limits = {"queue.buffering.max.messages": 20, "queue.buffering.max.kbytes": 64, "linger.ms": 1}
    sink = target.sink({"producer_config": limits})
    most_pending, write = [0], sink.write_record_async
    sink.write_record_async = lambda *args: (write(*args), most_pending.append(sink.report.pending_requests))

    report = run(sink, records)

    assert max(most_pending) <= 20
    assert target.histories() == histories_of(one for one, size in zip(records, sizes, strict=True) if size < 200_000)
    assert saved(report) == proposals_of(one for one, size in zip(records, sizes, strict=True) if size == 200_000)


@pytest.mark.parametrize(("size", "topic_limit"), [(17 * 2**20, 5 * 2**20), (2 * 2**20, 2**20)])
def test_an_oversized_record_fails_alone(kafka, size, topic_limit):
    before, large, after = numbered(range(50)), described("x" * size, table("t0")), numbered(range(50, 100))
    with Target(kafka, 1, {"max.message.bytes": str(topic_limit)}) as target:
        report = run(target.sink(), [*before, large, *after])
        assert target.histories() == histories_of(before + after)
    [failure] = report.failures
    assert (failure["urn"], failure["aspect"]) == (table("t0"), "datasetProperties")
    assert "too large" in failure["error"]
    assert saved(report) == proposals_of([large])


def test_a_delete_is_refused_without_a_fallback(target):
    report = run(target.sink(), [DELETE, described("a")])
    assert "set 'rest_fallback'" in report.failures[0]["error"]
    assert target.histories() == {ORDERS: ["a"]}


def test_the_fallback_takes_oversized_records_and_deletes(target):
    sink = target.sink(rest_fallback={"server": target.sandbox.url, "mode": "ASYNC"})
    report = run(sink, [described("x" * 6_000_000), DELETE, described("y" * 6_000_000, table("kept")), described("a")])
    assert report.failures == []
    assert (description(target.sandbox), target.histories()) == (None, {ORDERS: ["a"]})
    assert table("kept") in target.sandbox.urns()


@pytest.mark.parametrize("status", [500, 503, 429])
def test_a_registry_outage_is_waited_out(target, status):
    with target.sandbox.faults.status(status, times=4):
        report = run(target.sink(), numbered(range(20)))
    assert report.failures == []
    assert target.histories() == histories_of(numbered(range(20)))


def test_a_registry_that_stays_away_is_given_up_once(target):
    records = numbered(range(500))
    with target.sandbox.faults.status(503) as fault:
        report = run(target.sink(retry_deadline_sec=1), records)
    assert fault.hits < 10
    assert saved(report) == proposals_of(records)
    assert "schema registry" in report.failures[-1]["error"]


def test_a_broker_that_stays_away_is_given_up_once(target):
    # With a deadline for each queue of ten, this would outlast the test's time limit.
    records = numbered(range(5000))
    away = {"bootstrap": f"127.0.0.1:{free_ports(1)[0]}", "producer_config": {"queue.buffering.max.messages": 10}}
    report = run(target.sink(away, retry_deadline_sec=3), records)
    assert saved(report) == proposals_of(records)


def test_stopping_saves_what_waits(target):
    sink = target.sink({"bootstrap": f"127.0.0.1:{free_ports(1)[0]}"}, retry_deadline_sec=100_000)
    threading.Timer(1, sink.stop, [0]).start()
    assert saved(run(sink, numbered(range(20)))) == proposals_of(numbered(range(20)))


def test_a_killed_and_restarted_broker_costs_no_record_and_no_order(private_kafka):
    records = numbered(range(3000))
    with Target(private_kafka) as target:
        with target.sink({"producer_config": {"queue.buffering.max.messages": 200}}) as sink:
            write_all(sink, records[:1000])
            private_kafka.stop(signal.SIGKILL)
            restart = threading.Thread(target=private_kafka.start)
            restart.start()
            write_all(sink, records[1000:])
        restart.join()
        assert (sink.report.total_records_written, sink.report.failures) == (3000, [])
        assert target.histories() == histories_of(records)


FORKING = """
import ast, os, sys
from airflow_provider_metahub.delivery import MetahubKafkaSink, PipelineContext
from airflow_provider_metahub.model import to_proposals
from tests.support.records import described, table

sink = MetahubKafkaSink.create(ast.literal_eval(sys.argv[1]), PipelineContext(run_id="test"))
sink.write(to_proposals(described("once"))[0])
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0
else:
    sink.write(to_proposals(described("child", table("other")))[0])
"""


def test_a_forked_child_sends_only_its_own_and_an_unclosed_sink_is_flushed(target):
    subprocess.run([sys.executable, "-c", FORKING, repr(target.options())], check=True, timeout=300)
    assert target.histories() == {ORDERS: ["once"], table("other"): ["child"]}
