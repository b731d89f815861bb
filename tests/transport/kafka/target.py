"""A proposal topic of a test's own, with a registry that knows it."""

import io
import json

import fastavro

from airflow_provider_metahub.delivery import MetahubKafkaSink, PipelineContext
from airflow_provider_metahub.model.avro import avro_schema
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubKafkaEmitter
from tests.support.records import described, table

SCHEMA = fastavro.parse_schema(avro_schema("MetadataChangeProposal"))


class Target:
    def __init__(self, broker, partitions=3, topic_config=None, **sandbox_options):
        self.broker = broker
        self.topic = broker.topic("proposals", partitions, topic_config)
        self.sandbox = Sandbox(topics={"mcp": self.topic}, **sandbox_options)

    def __enter__(self):
        self.sandbox.start()
        return self

    def __exit__(self, *_):
        self.sandbox.close()

    def options(self, connection=None, **options):
        reach = {"bootstrap": self.broker.bootstrap, "schema_registry_url": self.sandbox.registry_url}
        routes = {"MetadataChangeProposal": self.topic}
        return {"connection": reach | (connection or {}), "topic_routes": routes, **options}

    def emitter(self, connection=None, **options):
        return MetahubKafkaEmitter(self.options(connection, **options))

    def sink(self, connection=None, **options):
        return MetahubKafkaSink.create(self.options(connection, **options), PipelineContext(run_id="test"))

    def messages(self):
        return self.broker.messages(self.topic)

    def records(self, schema=SCHEMA):
        return [fastavro.schemaless_reader(io.BytesIO(one.value()[5:]), schema, None) for one in self.messages()]

    def histories(self):
        """The descriptions on the topic, in order, by URN."""
        found = {}
        for record in self.records():
            found.setdefault(record["entityUrn"], []).append(json.loads(record["aspect"]["value"])["description"])
        return found


def numbered(numbers, entities=7):
    return [described(str(number), table(f"t{number % entities}")) for number in numbers]


def histories_of(records):
    found = {}
    for record in records:
        found.setdefault(record.entityUrn, []).append(record.aspect.description)
    return found
