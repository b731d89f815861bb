import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from airflow_provider_metahub.delivery import (
    MetahubRestSink,
    MetahubRestSinkConfig,
    NoopWriteCallback,
    PipelineContext,
    RecordEnvelope,
)
from airflow_provider_metahub.errors import ConfigError, DeliveryError
from airflow_provider_metahub.model import (
    GenericAspect,
    MetadataChangeEvent,
    MetadataChangeProposal,
    MetadataChangeProposalWrapper,
    Snapshot,
)
from airflow_provider_metahub.model.aspects import DatasetPropertiesClass, Status
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.delivery.sinks import MODES, deliver, open_sink, saved, write_all
from tests.support.records import ORDERS, described, description, descriptions, table


def test_the_official_usage_works_with_other_imports(sandbox):
    config = MetahubRestSinkConfig(server=sandbox.url).model_dump()
    with MetahubRestSink.create(config, PipelineContext(run_id="manual-run")) as sink:
        record = MetadataChangeProposalWrapper(entityUrn=ORDERS, aspect=DatasetPropertiesClass(description="Example"))
        sink.write_record_async(RecordEnvelope(record=record, metadata={}), NoopWriteCallback())
    assert description(sandbox) == "Example"


def test_a_dumped_config_keeps_its_secrets():
    config = MetahubRestSinkConfig(server="http://localhost", token="a-token", extra_headers={"X-Key": "a-key"})
    assert MetahubRestSinkConfig.parse(config.model_dump(), "sink").headers() == config.headers()


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
@pytest.mark.parametrize("mode", MODES)
def test_every_kind_of_record_gets_one_callback(sandbox, mode, endpoint):
    records = [
        described("wrapper"),
        MetadataChangeProposal(entityUrn=table("raw"), aspectName="status", aspect=GenericAspect(b"{}")),
        MetadataChangeEvent(Snapshot(table("old"), [Status(), DatasetPropertiesClass(description="snapshot")])),
        MetadataChangeEvent(Snapshot(table("empty"), [])),
        described(5, table("invalid")),
        "no record",
    ]
    report = deliver(sandbox, records, mode=mode.lower(), endpoint=endpoint)

    assert sandbox.urns() == sorted([ORDERS, table("raw"), table("old")])
    assert [(one["workunit_id"], one["urn"]) for one in report.failures] == [
        ("unit-4", table("invalid")),
        ("unit-5", None),
    ]
    assert (report.async_batches_prepared > 0) == (mode == "ASYNC_BATCH")


def test_sync_mode_has_written_when_the_call_returns(sandbox):
    with open_sink(sandbox, mode="SYNC") as sink:
        assert write_all(sink, [described("a")]).calls == [("unit-0", None)]
        assert description(sandbox) == "a"


def test_batches_are_full_and_keep_the_order(sandbox):
    texts = [str(number) for number in range(250)]
    report = deliver(sandbox, [described(text) for text in texts], max_per_batch=50)

    # The server stores only the last value of each batch.
    assert descriptions(sandbox) == texts[49::50]
    assert max(len(request.writes) for request in sandbox.requests) == 50
    assert report.async_batches_prepared == len(sandbox.requests)


def test_a_lone_record_is_sent_without_a_flush(sandbox):
    with open_sink(sandbox) as sink:
        write_all(sink, [described("a")])
        assert sandbox.wait_for(lambda: description(sandbox)) == "a"


@pytest.mark.parametrize("limit", [{"max_pending_requests": 5}, {"max_pending_bytes": 55_000}])
@pytest.mark.parametrize("mode", MODES[1:])
def test_a_full_sink_blocks_its_caller(sandbox, mode, limit):
    records = [described("x" * 10_000, table(number)) for number in range(20)]
    with open_sink(sandbox, mode=mode, **limit) as sink:
        writer = threading.Thread(target=write_all, args=(sink, records))
        with sandbox.faults.delay(3600):
            writer.start()
            sandbox.wait_for(lambda: sandbox.requests and sink.report.pending_requests >= 6)
            writer.join(0.2)
            assert sink.report.pending_requests == 6  # five are taken, and the sixth waits
        writer.join()
    assert len(sandbox.urns()) == 20


@pytest.mark.parametrize("mode", MODES)
def test_a_callback_that_raises_is_a_warning(sandbox, mode):
    class Broken(NoopWriteCallback):
        def on_success(self, record, metadata):
            raise KeyError("oops")

    with open_sink(sandbox, mode=mode) as sink:
        for text in "ab":
            sink.write_record_async(RecordEnvelope(described(text), {"workunit_id": text}), Broken())
    assert ([warning["workunit_id"] for warning in sink.report.warnings], description(sandbox)) == (["a", "b"], "b")


def test_a_callback_that_flushes_does_not_hang(sandbox):
    class Impatient(NoopWriteCallback):
        def on_success(self, record, metadata):
            sink.flush()

    with open_sink(sandbox) as sink:
        sink.write_record_async(RecordEnvelope(described("a")), Impatient())
    assert "cannot wait for its own sink" in sink.report.warnings[0]["warning"]


def test_a_dead_lane_makes_the_next_write_raise_and_loses_nothing(sandbox, monkeypatch):
    monkeypatch.setattr(MetahubRestEmitter, "deliver", lambda *_: 1 / 0)
    with open_sink(sandbox) as sink:
        write_all(sink, [described("a")])
        sink.flush()
        with pytest.raises(DeliveryError, match="a sink thread failed"):
            write_all(sink, [described("b")])
    assert [proposal.json()["description"] for proposal in saved(sink.report)] == ["a", "b"]


def test_a_closed_sink_takes_nothing(sandbox):
    with open_sink(sandbox) as sink:
        pass
    with pytest.raises(DeliveryError, match="closed"):
        write_all(sink, [described("a")])


def test_failed_records_are_private_and_an_unwritable_folder_is_reported(sandbox, tmp_path):
    sandbox.faults.reject(ORDERS)
    kept = Path(deliver(sandbox, [described("a")], failed_records_dir=str(tmp_path / "new")).failed_records_file)
    assert (kept.parent, stat.S_IMODE(kept.stat().st_mode)) == (tmp_path / "new", 0o600)

    report = deliver(sandbox, [described("a")], failed_records_dir=str(kept / "below-a-file"))
    assert (report.failed_records_file, "not saved for replay" in report.warnings[0]["warning"]) == (None, True)


def test_an_interrupted_block_saves_what_is_pending(sandbox):
    sandbox.faults.hang()
    with pytest.raises(KeyboardInterrupt), open_sink(sandbox) as sink:
        write_all(sink, [described("a")])
        sink.stop(0.2)
        raise KeyboardInterrupt
    assert [proposal.urn for proposal in saved(sink.report)] == [ORDERS]


def test_a_forked_child_and_a_script_that_forgets_to_close_both_deliver(sandbox):
    script = """
import os, sys
from airflow_provider_metahub.delivery import MetahubRestSink, PipelineContext
from airflow_provider_metahub.model import soft_delete
sink = MetahubRestSink.create({"server": sys.argv[1], "max_threads": 1}, PipelineContext("run"))
sink.write(soft_delete("urn:li:tag:before"))
if os.fork():
    os.wait()
else:
    sink.write(soft_delete("urn:li:tag:child"))
"""
    subprocess.run([sys.executable, "-c", script, sandbox.url], check=True, timeout=120, env=os.environ)
    written = sorted(urn for request in sandbox.requests for urn, _ in request.writes)
    assert written == ["urn:li:tag:before", "urn:li:tag:child"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"mode": "FAST"}, "'SYNC', 'ASYNC' or 'ASYNC_BATCH'"),
        ({"max_per_batch": 201}, "200"),
        ({"max_threads": 0}, "0"),
    ],
)
def test_bad_options(sandbox, option, cause):
    with pytest.raises(ConfigError, match=cause):
        open_sink(sandbox, **option)
