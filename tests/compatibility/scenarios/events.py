"""Writes that make events, and the pipelines that read them. Their files are in the working directory."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from airflow_provider_metahub.actions import ActionPipeline
from airflow_provider_metahub.model import MetadataChangeProposalWrapper, aspects
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.support.records import table

EARLIER, LATER = table("earlier"), table("later")
HANDLED, UNHANDLED = table("handled"), table("unhandled")
APPROVED = {"category": "TAG", "operation": "ADD", "modifier": "urn:li:tag:approved"}
AUDIT = {"type": "audit", "config": {"path": "audit.jsonl"}}
# The name has characters that are escaped in the name of its folder.
FAILING = "nightly.v2/tags"


def write(sandbox, urn, aspect):
    with MetahubRestEmitter(sandbox.url) as emitter:
        emitter.emit(MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect))
    sandbox.flush()


def tag(sandbox, urn, name="approved"):
    write(sandbox, urn, aspects.GlobalTags(tags=[aspects.TagAssociation(tag=f"urn:li:tag:{name}")]))


@contextmanager
def catalog_on(kafka=None):
    """A sandbox and the fields of a connection to its events: on a broker, or without one on the poll route."""
    topics = {route: kafka.topic(route) for route in ("mcl", "pe")} if kafka else {}
    with Sandbox(kafka=kafka and kafka.bootstrap, topics=topics) as sandbox:
        if kafka:
            extra = {"schema_registry_url": sandbox.registry_url, "topic_routes": topics}
            yield sandbox, {"conn_type": "metahub_kafka", "host": kafka.bootstrap, "extra": extra}
        else:
            yield sandbox, {"conn_type": "metahub_rest", "host": sandbox.url}


def kafka_pipeline(sandbox, bootstrap, action, **source):
    connection = {
        "bootstrap": bootstrap,
        "schema_registry_url": sandbox.registry_url,
        "consumer_config": {"auto.offset.reset": "earliest"},
    }
    wanted = {
        "EntityChangeEvent_v1": {"event": [{"category": "TAG"}]},
        "MetadataChangeLogEvent_v1": {"event": [{"aspectName": "globalTags"}]},
        "RelationshipChangeEvent_v1": {"event": [{"relationshipType": "DownstreamOf"}]},
    }
    return {
        "name": FAILING,
        "source": {"type": "kafka", "config": {"connection": connection, **source}},
        "filters": [{"type": "event_type", "config": {"filter": wanted}}],
        "action": action,
        "options": {"failed_events_dir": "failed_events"},
    }


def http_pipeline(sandbox, action, **options):
    return {
        "name": "approvals",
        "source": {"type": "http"},
        "datahub": {"server": sandbox.url},
        "filter": {"event_type": "EntityChangeEvent_v1", "event": APPROVED},
        "action": action,
        "options": options,
    }


@contextmanager
def running(config):
    with ActionPipeline.create(config) as pipeline, ThreadPoolExecutor(1) as pool:
        run = pool.submit(pipeline.run)
        try:
            yield pipeline
        finally:
            pipeline.stop()
            run.result()
