"""DataHub's built-in schema registry: fixed ids, and no interest in the schemas that clients post."""

import base64
import hmac
import json
from collections.abc import Callable

from airflow_provider_metahub.sandbox.events.schemas import TOPICS_BY_ID, schema_id, schema_of
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, json_reply
from airflow_provider_metahub.sandbox.options import STANDARD_TOPICS, Options, Topic

_ROOT = "/schema-registry/api"
# The routes that DataHub declares but does not fill. Any other is a 404, which newer Confluent clients rely on.
_STUBS = rf"{_ROOT}/(?:subjects|schemas|config|mode|compatibility|contexts)(?:/.*)?"


class Registry:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._subjects = {f"{options.topic(topic)}-value": topic for topic in STANDARD_TOPICS}

    def routes(self) -> list[Route]:
        versions = rf"{_ROOT}/subjects/([^/]+)/versions"
        # DataHub lists one topic for each schema, and the two logs share theirs.
        listed = [subject for subject, topic in self._subjects.items() if topic != "mcl_timeseries"]
        newer: list[Route] = [
            ("GET", rf"{_ROOT}/subjects", lambda request: json_reply(listed)),
            ("GET", versions, lambda request, subject: json_reply([self._version(subject)["version"]])),
            ("GET", rf"{versions}/(?:1|latest)", lambda request, subject: json_reply(self._version(subject))),
        ]
        routes: list[Route] = [
            ("GET", rf"{_ROOT}/schemas/ids/(\d{{1,10}})", self._schema),
            ("POST", versions, self._register),
            *([] if self._options.older else newer),
            *((method, _STUBS, lambda request: Reply(501)) for method in ("GET", "POST", "PUT", "DELETE")),
        ]
        return [(method, pattern, self._guarded(handler)) for method, pattern, handler in routes]

    def _guarded(self, handler: Callable[..., Reply]) -> Callable[..., Reply]:
        if not (login := self._options.registry_auth):
            return handler
        expected = b"Basic " + base64.b64encode(login.get_secret_value().encode())

        def guarded(request: Request, *groups: str) -> Reply:
            if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), expected):
                raise HttpError(401, "Unauthorized")
            return handler(request, *groups)

        return guarded

    def _schema(self, request: Request, number: str) -> Reply:
        if int(number) not in TOPICS_BY_ID:
            raise HttpError(404, f"Schema {number} not found")
        return json_reply({"schema": json.dumps(schema_of(TOPICS_BY_ID[int(number)]))})

    def _version(self, subject: str) -> dict[str, object]:
        topic = self._topic(subject)
        number = schema_id(topic, self._options.older)
        return {"subject": subject, "version": 1, "id": number, "schema": json.dumps(schema_of(topic))}

    def _register(self, request: Request, subject: str) -> Reply:
        if self._options.registry_read_only:
            return json_reply({"error_code": 42205, "message": f"Subject {subject} is in read-only mode"}, 422)
        return json_reply({"id": schema_id(self._topic(subject), self._options.older)})

    def _topic(self, subject: str) -> Topic:
        if subject not in self._subjects:
            raise HttpError(404, f"Subject '{subject}' not found")
        return self._subjects[subject]
