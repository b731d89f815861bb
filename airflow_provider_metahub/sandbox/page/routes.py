"""The page's files, and the data that it asks for."""

import re
from collections.abc import Callable
from importlib.resources import files
from urllib.parse import urlencode

import msgspec

from airflow_provider_metahub._decoders import decode
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, json_reply
from airflow_provider_metahub.sandbox.page import views
from airflow_provider_metahub.sandbox.page.graph import graph_of
from airflow_provider_metahub.sandbox.page.index import Index, is_known
from airflow_provider_metahub.sandbox.page.search import FIRST_RESULTS, search
from airflow_provider_metahub.sandbox.page.selection import Expansion
from airflow_provider_metahub.sandbox.store import Json, Store

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml", "txt": "text/plain"}
# The page loads nothing from elsewhere, and runs no script but its own files.
_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Cache-Control": "no-cache"}


class Page:
    def __init__(self, store: Store, base_path: str) -> None:
        self._store = store
        self._base_path = base_path
        self._index = Index(store)

    def routes(self) -> list[Route]:
        data: dict[str, Callable[[Index, Request], Json]] = {
            "version": lambda index, request: {"version": index.version},
            "search": _search,
            "entity": lambda index, request: views.entity(index, _urn(request)),
            "aspect": lambda index, request: views.aspect(index, _urn(request), request.query.get("name", "")),
            "graph": _graph,
            "activity": _activity,
        }
        return [
            ("GET", "/", lambda request: self._file(request, "index", "html")),
            ("GET", r"/page/((?:graph/|vendor/)?\w[\w.]*)\.(css|js|svg|txt)", self._file),
            ("GET", r"/(?:tasks|pipelines|dataset)/(urn[:%].+?)/?", self._redirect),
            ("GET", rf"/api/page/({'|'.join(data)})", lambda request, name: self._data(request, data[name])),
        ]

    def _file(self, request: Request, stem: str, suffix: str) -> Reply:
        file = files(__package__) / "static" / f"{stem}.{suffix}"
        if not file.is_file():
            raise HttpError(404, f"The page has no file {stem}.{suffix}")
        body = file.read_bytes().replace(b"BASE_PATH", self._base_path.encode())
        return Reply(200, body, f"{_TYPES[suffix]}; charset=utf-8", _HEADERS)

    def _redirect(self, request: Request, urn: str) -> Reply:
        """The addresses of DataHub's own UI, so that "Open in catalog" can point here."""
        return Reply(302, headers={"Location": f"{self._base_path}/#{urlencode({'urn': urn})}"})

    def _data(self, request: Request, view: Callable[[Index, Request], Json]) -> Reply:
        with self._store.lock:
            self._index = self._index.current()
            return json_reply(view(self._index, request))


def _search(index: Index, request: Request) -> Json:
    query = request.query
    return search(index, query.get("query", ""), query.get("type", ""), _limit(request, "limit", FIRST_RESULTS))


def _graph(index: Index, request: Request) -> Json:
    try:
        expansions = decode(request.query.get("expand", "[]").encode(), list[Expansion])
    except msgspec.DecodeError as error:
        raise HttpError(400, f"expand is not a list of expansions: {error}") from error
    return graph_of(index, _urn(request), request.query.get("column"), expansions)


def _activity(index: Index, request: Request) -> Json:
    runs, events = (_limit(request, name, views.FIRST_ROWS) for name in ("runs", "events"))
    return views.activity(index, request.query.get("urn") or None, runs, events)


def _limit(request: Request, name: str, default: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text := request.query.get(name, str(default))):
        raise HttpError(400, f"{name} must be a count, not {text!r}")
    return int(text)


def _urn(request: Request) -> str:
    if not is_known(urn := request.query.get("urn", "")):
        raise HttpError(400, f"{urn!r} is not the URN of an entity")
    return urn
