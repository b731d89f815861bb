"""The few routes of a Confluent-style schema registry that we need. DataHub's built-in one has them too."""

import json
from functools import partial
from typing import Any
from urllib.parse import quote

import fastavro

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import (
    AuthenticationError,
    ConfigError,
    RejectedError,
    ServerFaultError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.model.avro import avro_schema
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import Expected, HttpSession
from airflow_provider_metahub.transport.kafka.connection import KafkaConnection

Schema = dict[str, Any]

_TEXT, _VERSION = Expected("a schema", schema=str), Expected("a schema and its id", schema=str, id=int)
_ID, _SUBJECTS = Expected("a schema's id", id=int), Expected("subjects", list[str])


class SchemaRegistry(Closing):
    """Raises UnavailableError during an outage, and RejectedError for what the registry does not know."""

    def __init__(self, connection: KafkaConnection) -> None:
        self._settings = connection.schema_registry_config
        self._timeout_seconds = connection.client_timeout_seconds
        urls = connection.schema_registry_url.split(",")
        self._sessions = [HttpSession(self._settings.http_config(url, self._timeout_seconds)) for url in urls]
        self._schemas: dict[int, Schema] = {}

    def schema(self, schema_id: int, deadline: Deadline | None = None) -> Schema:
        """The schema with this id, parsed for fastavro. It is fetched once."""
        if schema_id not in self._schemas:
            try:
                self._remember(schema_id, self._request("GET", f"/schemas/ids/{schema_id}", _TEXT, deadline))
            except RejectedError as error:
                if error.status == 404 and not self._schemas:
                    self._check_address(deadline)
                raise
        return self._schemas[schema_id]

    def latest_id(self, topic: str, deadline: Deadline | None = None) -> int:
        """The id of the topic's current schema. This only reads, so a read-only registry serves it."""
        answer = self._request("GET", f"{_subject(topic)}/versions/latest", _VERSION, deadline)
        self._remember(answer.id, answer)
        return int(answer.id)

    def writer_id(self, topic: str, deadline: Deadline) -> int:
        """The id under which to write proposals to a topic; our schema is registered if the topic has none.

        Always encode with `schema(id)`: DataHub's registry ignores the schema posted, and answers with its own id.
        """
        try:
            schema_id = self._latest_or_new_id(topic, deadline)
            self.schema(schema_id, deadline)
        except RejectedError as error:
            raise no_schema(topic, error) from None
        return schema_id

    def lists_subjects(self, deadline: Deadline) -> bool:
        try:
            return isinstance(self._request("GET", "/subjects", _SUBJECTS, deadline), list)
        except RejectedError:
            return False

    def close(self) -> None:
        for session in self._sessions:
            session.close()

    def _check_address(self, deadline: Deadline | None) -> None:
        """A wrong URL knows no schema either, and would make every message look damaged."""
        try:
            self._request("GET", "/subjects", _SUBJECTS, deadline)
        except RejectedError as error:
            if error.status == 404:  # The oldest DataHub servers answer 501.
                raise ConfigError(f"schema_registry_url does not point at a schema registry: {error}") from None

    def _latest_or_new_id(self, topic: str, deadline: Deadline) -> int:
        try:
            return self.latest_id(topic, deadline)
        except RejectedError:
            if not self._settings.auto_register:
                raise
        posted = {"schema": json.dumps(avro_schema("MetadataChangeProposal"))}
        return int(self._request("POST", f"{_subject(topic)}/versions", _ID, deadline, posted).id)

    def _request(self, method: str, path: str, expect: Expected, deadline: Deadline | None, body: object = None) -> Any:
        deadline = deadline or Deadline(self._timeout_seconds)
        return self._sessions[0].backoff(deadline).call(partial(self._ask_each, method, path, expect, body, deadline))

    def _ask_each(self, method: str, path: str, expect: Expected, body: object, deadline: Deadline) -> Any:
        """Ask each registry once, giving it an equal share of the time that is left."""
        for tried, session in enumerate(self._sessions):
            share = Deadline(deadline.remaining / (len(self._sessions) - tried), max_attempts=1, within=deadline)
            try:
                return session.request(method, path, json=body, deadline=share, expect=expect).value
            except AuthenticationError:
                raise AuthenticationError(
                    f"the schema registry at {session.config.server} answered 401: its login is missing or wrong"
                ) from None
            except ServerFaultError as error:
                # A registry answers 500 for as long as its own Kafka is away.
                problem = UnavailableError(str(error))
            except UnavailableError as error:
                problem = error
        raise type(problem)(f"schema registry: {problem}", problem.retry_after_seconds)

    def _remember(self, schema_id: int, answer: Any) -> None:
        try:
            schema = fastavro.parse_schema(json.loads(answer.schema))
        except (KeyError, TypeError, ValueError, fastavro.schema.SchemaParseException):
            schema = None
        if not isinstance(schema, dict):
            raise RejectedError(f"The schema registry's answer for id {schema_id} is not an Avro record schema")
        self._schemas[schema_id] = schema


def no_schema(topic: str, cause: RejectedError) -> WrongAddressError:
    return WrongAddressError(
        f"the schema registry gives no schema for {topic}; check 'schema_registry_url' and 'topic_routes' ({cause})"
    )


def _subject(topic: str) -> str:
    return f"/subjects/{quote(topic, safe='')}-value"
