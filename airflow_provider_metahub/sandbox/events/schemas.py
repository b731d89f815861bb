"""The Avro schema of each topic, under the fixed id that DataHub's built-in registry gives it."""

import io
from functools import cache
from typing import Any

from airflow_provider_metahub.model.avro import Message, avro_schema
from airflow_provider_metahub.sandbox.options import Topic
from airflow_provider_metahub.sandbox.store import Json

SCHEMA_IDS: dict[Topic, int] = {"mcp": 16, "mcp_failed": 17, "mcl": 19, "mcl_timeseries": 19, "pe": 4, "mce": 20}
OLDER_SCHEMA_IDS: dict[Topic, int] = {"mcp": 0, "mcp_failed": 1, "mcl": 2, "mcl_timeseries": 3, "pe": 4, "mce": 5}
TOPICS_BY_ID = {number: topic for ids in (SCHEMA_IDS, OLDER_SCHEMA_IDS) for topic, number in ids.items()}
TOPICS_BY_ID[18] = "mcl"

_MESSAGES: dict[Topic, Message] = {
    "mcp": "MetadataChangeProposal",
    "mce": "MetadataChangeEvent",
    "mcl": "MetadataChangeLog",
    "mcl_timeseries": "MetadataChangeLog",
    "pe": "PlatformEvent",
}


def schema_id(topic: Topic, older: bool) -> int:
    return (OLDER_SCHEMA_IDS if older else SCHEMA_IDS)[topic]


def schema_of(topic: Topic) -> Json:
    if topic != "mcp_failed":
        return avro_schema(_MESSAGES[topic])
    proposal = avro_schema("MetadataChangeProposal")
    # Avro defines a name where it first occurs, which here is the outer header.
    header = proposal["fields"][0]
    proposal["fields"][0] = header | {"type": ["null", "com.linkedin.events.KafkaAuditHeader"]}
    fields = [header, {"name": "metadataChangeProposal", "type": proposal}, {"name": "error", "type": "string"}]
    return {"type": "record", "name": "com.linkedin.pegasus2avro.mxe.FailedMetadataChangeProposal", "fields": fields}


def to_binary(topic: Topic, record: Json) -> bytes:
    import fastavro

    fastavro.schemaless_writer(buffer := io.BytesIO(), _parsed(topic), record)
    return buffer.getvalue()


def from_binary(topic: Topic, payload: bytes) -> Any:
    import fastavro

    return fastavro.schemaless_reader(io.BytesIO(payload), _parsed(topic), None, return_record_name=topic == "mce")


def to_avro_json(topic: Topic, records: list[Json]) -> list[str]:
    """Avro's JSON encoding, in which optional values are wrapped and bytes are one character each."""
    import fastavro

    if not records:
        return []
    fastavro.json_writer(buffer := io.StringIO(), _parsed(topic), records)
    return buffer.getvalue().split("\n")


@cache
def _parsed(topic: Topic) -> Any:
    import fastavro

    return fastavro.parse_schema(schema_of(topic))
