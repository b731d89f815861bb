"""Records a release: its surface, and one file of each format that it stores.

At the release's commit, with no change to the package:

    scripts/environment.sh dev airflow2
    scripts/with_services.sh .venv/bin/python -m tests.compatibility.record

Commit the new folder of `releases/`, which is named by that commit. First add any new built-in type, stored path or
route to the lists in `surface/`, and any new format to this file.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

from airflow_provider_metahub.actions import Action, ActionPipeline
from airflow_provider_metahub.delivery import MetahubRestSink, NoopWriteCallback, PipelineContext, RecordEnvelope
from airflow_provider_metahub.errors import DeliveryError, RejectedError
from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.sandbox import Sandbox
from scripts.servers import state
from tests.compatibility.command import metahub
from tests.compatibility.scenarios import events, records, shop, waits
from tests.compatibility.surface.description import describe, to_text
from tests.support.airflow_server import AirflowServer
from tests.support.needs import ROOT, python_of
from tests.support.records import ORDERS
from tests.support.services import Broker

REFUSING = {"type": f"{__name__}:Refuse"}
XCOM_SCRIPT = """
import json
from airflow.utils.json import XComEncoder
from airflow_provider_metahub import lineage, model

urn = model.make_dataset_urn("postgres", "shop.public.orders")
values = [
    lineage.Dataset("kafka", "orders", "DEV", "eu"),
    lineage.Urn(urn),
    model.GenericAspect('{"days": 30}'),
    model.MetadataChangeProposal(entityUrn=urn, changeType="DELETE"),
    model.MetadataChangeProposalWrapper(entityUrn=urn, aspectName="status", aspect={"removed": False}),
    model.Snapshot(urn, []),
    model.MetadataChangeEvent(None),
]
print(json.dumps(values, cls=XComEncoder))
"""


class Refuse(Action):
    def act(self, event):
        if getattr(event.event, "entityUrn", None) != events.HANDLED:
            raise RejectedError("The ticket system is read-only")


def main():
    if _git("status", "--porcelain", "airflow_provider_metahub", "pyproject.toml"):
        raise SystemExit("The package differs from its commit")
    folder = Path(__file__).with_name("releases") / _git("rev-parse", "--short=7", "HEAD")
    if folder.exists():
        raise SystemExit(f"{folder.name} is already recorded")
    kafka = Broker(state.running("kafka"))
    with tempfile.TemporaryDirectory() as draft, tempfile.TemporaryDirectory() as home, chdir(draft):
        os.environ["AIRFLOW_HOME"] = home
        Path("surface.yml").write_text(to_text(describe()))
        record_xcom()
        record_failed_records()
        record_failed_events_and_audit_log(kafka)
        record_triggers(kafka)
        record_outbox()
        record_catalog(Path(home))
        _refuse_local_paths()
        shutil.copytree(draft, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)


def record_xcom():
    done = subprocess.run([python_of("airflow2"), "-c", XCOM_SCRIPT], stdout=subprocess.PIPE, text=True, check=True)
    _save("xcom.json", json.loads(done.stdout.splitlines()[-1]))


def record_failed_records():
    with Sandbox() as sandbox, sandbox.faults.status(401):
        config = {"server": sandbox.url, "mode": "SYNC", "failed_records_dir": "failed_records"}
        with MetahubRestSink.create(config, PipelineContext(run_id="nightly")) as sink:
            for record in records.one_of_each_kind():
                sink.write_record_async(RecordEnvelope(record), NoopWriteCallback())


def record_failed_events_and_audit_log(kafka):
    """The log gets messages whose schemas the registry lacks for a while, an event of each type, and garbage."""
    from confluent_kafka import Producer

    with events.catalog_on(kafka) as (sandbox, connection):
        topics = connection["extra"]["topic_routes"]
        config = events.kafka_pipeline(sandbox, kafka.bootstrap, REFUSING, topic_routes=topics)

        def run_until_failed(count):
            with events.running(config) as pipeline:
                sandbox.wait_for(lambda: pipeline.counts()["failed"] >= count)

        events.tag(sandbox, events.EARLIER)
        with sandbox.faults.status(404, when=lambda request: "/schemas/ids/" in request.path):
            run_until_failed(sum(kafka.end_offsets(topic)[0] for topic in topics.values()))
        events.tag(sandbox, events.LATER)
        upstream = aspects.Upstream(dataset=events.EARLIER, type="TRANSFORMED")
        events.write(sandbox, events.LATER, aspects.UpstreamLineage(upstreams=[upstream]))
        producer = Producer({"bootstrap.servers": kafka.bootstrap})
        producer.produce(topics["pe"], b"\xff\x00 not Avro")
        producer.flush()
        run_until_failed(4)
        shutil.copytree("failed_events", "kept")
        with ActionPipeline.create(config | {"action": events.AUDIT}) as pipeline:
            pipeline.replay()
        shutil.rmtree("failed_events")
        os.rename("kept", "failed_events")


def record_triggers(kafka):
    stored = {}
    for transport, broker in (("http", None), ("kafka", kafka)):
        with events.catalog_on(broker) as (sandbox, connection):
            os.environ["AIRFLOW_CONN_CATALOG"] = json.dumps(connection)
            events.tag(sandbox, events.EARLIER, "other")
            stored[f"event sensor on {transport}"] = _deferred("event", lambda: events.tag(sandbox, events.LATER))
            for kind in () if broker else ("assertion", "operation"):
                now_ms = int(time.time() * 1000)
                stored[f"{kind} sensor"] = _deferred(kind, lambda k=kind, t=now_ms: waits.satisfy(sandbox, k, t))
        with events.catalog_on(broker) as (sandbox, connection):
            os.environ["AIRFLOW_CONN_CATALOG"] = json.dumps(connection)
            events.tag(sandbox, events.EARLIER)
            trigger, asset_state = waits.watcher(), waits.AssetState()
            payload = waits.watch(trigger, asset_state, until_saved=True)
            stored[f"watcher on {transport}"] = _row(trigger) | {"asset_state": asset_state, "payload": payload}
    _save("triggers.json", stored)


def record_outbox():
    """One run fills the outbox, and the reports of the next are dropped."""
    settings = {"metahub.enabled": True, "metahub.outbox_max_entries": shop.REPORTS}
    with Sandbox() as sandbox, AirflowServer(python_of("dev"), settings) as airflow:
        sandbox.stop()
        airflow.add_connection("metahub_default", "metahub_rest", host=sandbox.url)
        shop.install(airflow, shop.FIRST_EDITION)
        airflow.trigger(shop.DAG_ID, run_id="first").succeed()
        airflow.wait_until(lambda: len(shop.waiting_reports(airflow)) == shop.REPORTS)
        shutil.copytree(airflow.home / "metahub/outbox", "outbox")
        airflow.trigger(shop.DAG_ID, run_id="second").succeed()
        shutil.copy(airflow.home / "metahub/outbox/dropped.json", "outbox")


def record_catalog(home):
    """The sandbox's database gets the outbox's lineage, a checkpoint and the place of an action pipeline."""
    with Sandbox(database=Path("sandbox.sqlite")) as sandbox:
        shutil.copytree("outbox", home / "metahub/outbox")
        metahub("outbox", "drain", AIRFLOW_CONN_METAHUB_DEFAULT=sandbox.url).check_returncode()
        shop.assert_first_edition(sandbox)
        lineage = sandbox.dump()
        for provider in records.STATE_PROVIDERS:
            records.ingest_with_state(sandbox, records.TABLES, provider)
        for name in ("first", "second"):
            events.write(sandbox, ORDERS, aspects.DatasetProperties(description=name))
        _stop_within_a_page(sandbox)
        _save("lineage.json", lineage)
        _save("other_aspects.json", {urn: held for urn, held in sandbox.dump().items() if urn not in lineage})


def _stop_within_a_page(sandbox):
    config = events.http_pipeline(sandbox, REFUSING, failure_mode="THROW")
    events.tag(sandbox, events.EARLIER)
    with events.running(config):
        sandbox.wait_for(lambda: sandbox.urns("platformResource"))
    events.tag(sandbox, events.HANDLED)
    events.tag(sandbox, events.UNHANDLED)
    with ActionPipeline.create(config) as pipeline, suppress(DeliveryError):
        pipeline.run()


def _refuse_local_paths():
    for path in filter(Path.is_file, Path().rglob("*")):
        for local in (ROOT, tempfile.gettempdir()):
            if f"{local}/".encode() in path.read_bytes():
                raise SystemExit(f"{path} names a path in {local}, which must not be committed")


def _deferred(kind, release):
    from airflow.providers.common.compat.sdk import TaskDeferred

    try:
        waits.sensor(kind).poke(waits.CONTEXT)
    except TaskDeferred as deferral:
        row = json.loads(json.dumps(_row(deferral.trigger)))
        release()
        return row | {"next_method": deferral.method_name, "fired": waits.fire(deferral.trigger)}
    raise AssertionError(f"the {kind} sensor did not defer")


def _row(trigger):
    return dict(zip(("classpath", "kwargs"), trigger.serialize(), strict=True))


def _save(name, value):
    Path(name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def _git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()


if __name__ == "__main__":
    main()
