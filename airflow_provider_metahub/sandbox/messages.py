"""HTTP requests and replies, as the routes and the request log see them."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property, partial
from typing import Any, TypeVar

import msgspec

from airflow_provider_metahub._decoders import decode, refusing

T = TypeVar("T")


class HttpError(Exception):
    """Ends a request with this status; the body takes the error shape of the route's family."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


bad_request = partial(refusing, "Cannot parse request entity", partial(HttpError, 400))


@dataclass
class Request:
    """One request. `path` is still percent-encoded; `status` is None until a reply is chosen."""

    method: str
    path: str
    query: dict[str, str]
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    cancelled: threading.Event = field(repr=False)
    received: float = field(default_factory=time.monotonic, repr=False)
    status: int | None = None

    def json(self) -> Any:
        return self.parse(object)

    def parse(self, shape: type[T]) -> T:
        with bad_request():
            return decode(self.body, shape)

    def flag(self, name: str, default: bool) -> bool:
        return self.query[name].lower() == "true" if name in self.query else default

    def number(self, name: str, default: int) -> int:
        text = self.query.get(name, str(default))
        if not (text.isascii() and text.isdigit() and len(text) < 16):
            raise HttpError(400, f"Parameter {name} must be a whole number")
        return int(text)

    @cached_property
    def writes(self) -> list[tuple[str, str]]:
        """The (URN, aspect name) pairs that a batch or proposal route was asked to write, in order."""
        try:
            return list(self._writes())
        except (HttpError, LookupError, TypeError, AttributeError):
            return []

    def _writes(self) -> Iterator[tuple[str, str]]:
        action = self.query.get("action", "")
        if action.startswith("ingestProposal"):
            body = self.json()
            for proposal in body["proposals"] if action.endswith("Batch") else [body["proposal"]]:
                yield proposal["entityUrn"], proposal.get("aspectName", "")
        elif self.path.startswith("/openapi/v3/entity/") and self.path.count("/") == 4:
            body = self.json()
            for entities in body.values() if self.path.endswith("/generic") else [body]:
                yield from ((entity["urn"], name) for entity in entities for name in entity if name != "urn")


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


# Method, a pattern for the path (with `?action=...` for Rest.li), and a handler that takes the pattern's groups.
Route = tuple[str, str, Callable[..., Reply]]


def json_reply(value: object, status: int = 200) -> Reply:
    return Reply(status, msgspec.json.encode(value))


def error_reply(request: Request, status: int, message: str) -> Reply:
    """An error in the shape that DataHub uses on the request's route."""
    if request.path.startswith("/schema-registry/"):
        return json_reply({"error_code": status, "message": message}, status)
    if request.path.startswith("/openapi/v1/events/"):
        return json_reply({"errorMessage": message}, status)
    if request.path.startswith(("/aspects", "/entities")):
        exception = "com.linkedin.restli.server.RestLiServiceException"
        return json_reply({"exceptionClass": exception, "message": message, "status": status}, status)
    return json_reply({"error": message}, status)
