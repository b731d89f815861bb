"""From a Confluent-framed Kafka message to an envelope."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import fastavro

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.events.decoding import MALFORMED, Undecodable, matching_event
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.filters import EventFilter
from airflow_provider_metahub.events.kafka.prefilter import Prefilter, make_prefilter

_FRAME_BYTES = 5


class AvroDecoder:
    """Decodes with the writer's schema. A registry that fails raises, since that says nothing about the message."""

    def __init__(self, schema_of: Callable[[int], Any], wanted: EventFilter) -> None:
        self._schema_of = schema_of
        self._wanted = wanted
        self._schemas: dict[bytes, Any] = {}
        self._prefilters: dict[bytes, Prefilter | None] = {}

    def rejects(self, value: bytes | None) -> bool:
        """A cheap test with no I/O: true only for an event that cannot match."""
        return (
            value is not None
            and (prefilter := self._prefilters.get(value[:_FRAME_BYTES])) is not None
            and prefilter(value)
        )

    def decode(self, route: str, value: bytes | None, meta: dict[str, Any]) -> EventEnvelope | Undecodable | None:
        """The event, or None if it is not wanted."""
        if value is None:
            return Undecodable(route, None, meta, "its value is null")
        if len(value) < _FRAME_BYTES or value[0] != 0:
            return Undecodable(route, value, meta, "it is not Avro in the schema registry's framing")
        schema = self._schema(value[:_FRAME_BYTES])
        if schema is None:
            return Undecodable(route, value, meta, f"the registry has no schema {int.from_bytes(value[:_FRAME_BYTES])}")
        try:
            record = fastavro.schemaless_reader(BytesIO(value[_FRAME_BYTES:]), schema, None)
            return matching_event(route, record, self._wanted, meta)
        except MALFORMED as error:
            return Undecodable.of(route, value, meta, error)

    def _schema(self, frame: bytes) -> Any:
        if frame not in self._schemas:
            try:
                schema = self._schema_of(int.from_bytes(frame, signed=True))
            except RejectedError as error:
                if error.status in (401, 403):
                    raise
                return None
            self._schemas[frame], self._prefilters[frame] = schema, make_prefilter(schema, self._wanted)
        return self._schemas[frame]
