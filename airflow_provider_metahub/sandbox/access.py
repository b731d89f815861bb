"""Who sends a request, and whether their privileges allow it."""

import hmac
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.sandbox.batch import ACTOR
from airflow_provider_metahub.sandbox.messages import HttpError, Request
from airflow_provider_metahub.sandbox.options import Options
from airflow_provider_metahub.sandbox.store import entity_type_of

# Any one privilege of a group is enough.
_READ = ("VIEW_ENTITY_PAGE", "GET_ENTITY_PRIVILEGE", "EDIT_ENTITY", "DELETE_ENTITY")
_EXISTS = ("VIEW_ENTITY_PAGE", "SEARCH_PRIVILEGE", "EDIT_ENTITY", "DELETE_ENTITY")
_SERIES = ("GET_TIMESERIES_ASPECT_PRIVILEGE", "EDIT_ENTITY", "DELETE_ENTITY")
_WRITE, _DELETE = ("EDIT_ENTITY",), ("DELETE_ENTITY",)
_EVENTS = ("GET_PLATFORM_EVENTS", "GET_METADATA_CHANGE_LOG_EVENTS")
_IN_GRAPHQL = ("CREATE_TAGS", "MANAGE_TAGS", "EDIT_ENTITY_TAGS", "EDIT_ENTITY_OWNERS", "EDIT_ENTITY_OPERATIONS")
_KNOWN = frozenset((*_READ, *_EXISTS, *_SERIES, *_EVENTS, *_IN_GRAPHQL, "VIEW_DATASET_OPERATIONS", "MANAGE_INGESTION"))

# The first pattern that fits the method, the path and the action decides.
_RULES = (
    (r"HEAD .*|.* exists", _EXISTS),
    (r".* getTimeseriesAspectValues", _SERIES),
    (r"GET .*|.*/batchGet |.* scrollAcrossEntities", _READ),
    (r"DELETE .*|.* delete", _DELETE),
    (r".*", _WRITE),
)


class User(NamedTuple):
    """A privilege such as `EDIT_ENTITY:dataJob` holds for one type of entity."""

    urn: str
    privileges: frozenset[str]

    def granted(self, entity_type: str) -> list[str]:
        return sorted(_KNOWN.intersection(each.removesuffix(f":{entity_type}") for each in self.privileges))

    def may(self, entity_type: str, *any_of: str) -> bool:
        return not set(any_of).isdisjoint(self.granted(entity_type))

    def require(self, entity_type: str, *any_of: str) -> None:
        if not self.may(entity_type, *any_of):
            raise HttpError(403, f"User {self.urn} is unauthorized to perform this action")


_ADMIN = User(ACTOR, _KNOWN)


class Access:
    def __init__(self, options: Options) -> None:
        self._is_open = not options.token
        self._users = {options.token.get_secret_value(): _ADMIN} if options.token else {}

    def add_token(self, privileges: Iterable[str]) -> str:
        user = User(f"urn:li:corpuser:user{len(self._users)}", frozenset(privileges))
        if unknown := {each.partition(":")[0] for each in user.privileges} - _KNOWN:
            raise ConfigError(f"the sandbox has no privilege {min(unknown)}; it has {', '.join(sorted(_KNOWN))}")
        token = secrets.token_hex(16)
        self._users = self._users | {token: user}
        return token

    def user_of(self, request: Request) -> User:
        sent = request.headers.get("Authorization", "").encode()
        for token, user in self._users.items():
            if hmac.compare_digest(sent, f"Bearer {token}".encode()):
                return user
        if self._is_open:
            return _ADMIN
        raise HttpError(401, "Unauthorized to perform this action.")

    def check(self, request: Request) -> None:
        """Raise a 401 or a 403. GraphQL checks the privileges of each field by itself."""
        if not request.path.startswith(("/aspects", "/entities", "/openapi/", "/api/")):
            return
        if (user := self.user_of(request)) is _ADMIN or request.path.startswith("/api/"):
            return
        if request.path.startswith("/openapi/v1/events/"):
            user.require("", _EVENTS[request.query.get("topic") != "PlatformEvent_v1"])
            return
        line = f"{request.method} {request.path} {request.query.get('action', '')}"
        needed = next(group for pattern, group in _RULES if re.fullmatch(pattern, line))
        if request.path.startswith("/openapi/v1/trace/"):
            needed = _READ
        for entity_type in _entity_types(request):
            manages = entity_type == "dataHubIngestionSource" and needed in (_WRITE, _DELETE)
            user.require(entity_type, *needed, *["MANAGE_INGESTION"] * manages)


def _entity_types(request: Request) -> set[str]:
    """The types of the entities that a request is about, or only "" if it names none."""
    urns = [urn for urn, _ in request.writes] or re.findall(r"urn:li:\w+:", unquote(request.path))[:1]
    with suppress(HttpError, LookupError, TypeError):
        body = request.json()
        urns = urns or [each["urn"] for each in (body if isinstance(body, list) else [body])]
    return {entity_type_of(str(urn)) for urn in urns} or {""}
