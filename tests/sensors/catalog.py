"""A sandbox as the catalog that sensors and watchers wait on, and the writes that release them."""

import time
import uuid
from contextlib import contextmanager

from airflow_provider_metahub.model import MetadataChangeProposalWrapper, aspects
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubRestEmitter

TRANSPORTS = ("kafka", "http")
HOUR_MS = 3_600_000


def hours_ago(hours):
    return int(time.time() * 1000 - hours * HOUR_MS)


class Catalog:
    def __init__(self, sandbox, kafka=None, topics=None):
        self.sandbox = sandbox
        self.topics = topics
        self._kafka = kafka

    @classmethod
    @contextmanager
    def on_kafka(cls, kafka, log_requests=False):
        """Its events go to topics of its own, with three partitions, and to the poll route."""
        topics = {route: kafka.topic(route, 3) for route in ("mcl", "mcl_timeseries", "pe")}
        with Sandbox(kafka=kafka.bootstrap, topics=topics, log_requests=log_requests) as sandbox:
            yield cls(sandbox, kafka, topics)

    def connection(self, transport):
        """The fields of an Airflow connection."""
        if transport == "http":
            return {"conn_type": "metahub_rest", "host": self.sandbox.url}
        extra = {"schema_registry_url": self.sandbox.registry_url, "topic_routes": self.topics}
        return {"conn_type": "metahub_kafka", "host": self._kafka.bootstrap, "extra": extra}

    def write(self, *pairs):
        with MetahubRestEmitter(self.sandbox.url) as emitter:
            emitter.emit_all(MetadataChangeProposalWrapper(entityUrn=urn, aspect=aspect) for urn, aspect in pairs)
        self.sandbox.flush()

    def tag(self, name, *urns):
        """Make this the only tag of some datasets."""
        tags = aspects.GlobalTags(tags=[aspects.TagAssociation(tag=f"urn:li:tag:{name}")])
        self.write(*((urn, tags) for urn in urns))

    def change(self, urn, hours=0, reported_hours=None, **fields):
        self.write((urn, operation(hours_ago(hours), reported_hours and hours_ago(reported_hours), **fields)))

    def assertion(self, urn, *results):
        """Add an assertion with results given as `(type, hours ago)`, and return its URN."""
        assertion = f"urn:li:assertion:{uuid.uuid4().hex}"
        about = aspects.DatasetAssertionInfo(dataset=urn, scope="DATASET_ROWS", operator="NOT_NULL")
        runs = [
            aspects.AssertionRunEvent(
                timestampMillis=hours_ago(hours),
                runId=str(hours),
                asserteeUrn=urn,
                assertionUrn=assertion,
                status="COMPLETE",
                result=aspects.AssertionResult(type=result),
            )
            for result, hours in results
        ]
        self.write(
            *((assertion, one) for one in [aspects.AssertionInfo(type="DATASET", datasetAssertion=about), *runs])
        )
        return assertion


def operation(changed_ms, reported_ms=None, partition=None, operationType="INSERT", **fields):
    return aspects.Operation(
        timestampMillis=reported_ms or changed_ms,
        lastUpdatedTimestamp=changed_ms,
        operationType=operationType,
        partitionSpec=partition and aspects.PartitionSpec(partition=partition),
        **fields,
    )


def added(tag, **fields):
    """The filter for this tag being added."""
    return {"category": "TAG", "operation": "ADD", "modifier": f"urn:li:tag:{tag}", **fields}
