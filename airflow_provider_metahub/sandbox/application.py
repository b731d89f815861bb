"""From a request to its reply: who may ask, and which route answers."""

import logging
import re
from urllib.parse import unquote

from airflow_provider_metahub.sandbox.access import Access
from airflow_provider_metahub.sandbox.events.feed import Feed
from airflow_provider_metahub.sandbox.faults import Fault, Faults
from airflow_provider_metahub.sandbox.graphql.route import graphql_route
from airflow_provider_metahub.sandbox.indexing import Indexer
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, error_reply, json_reply
from airflow_provider_metahub.sandbox.options import Options
from airflow_provider_metahub.sandbox.page.routes import Page
from airflow_provider_metahub.sandbox.routes.openapi import OpenApi
from airflow_provider_metahub.sandbox.routes.poll import Poll
from airflow_provider_metahub.sandbox.routes.reads import Reads
from airflow_provider_metahub.sandbox.routes.registry import Registry
from airflow_provider_metahub.sandbox.routes.restli import RestLi
from airflow_provider_metahub.sandbox.routes.tracing import Tracing
from airflow_provider_metahub.sandbox.writer import Writer

log = logging.getLogger(__name__)

_LOOPBACK = re.compile(r"(https?://)?(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_UNAUTHORIZED = b"<html><body><h2>HTTP ERROR 401 Unauthorized to perform this action.</h2></body></html>"


class Application:
    def __init__(self, options: Options, writer: Writer, feed: Feed) -> None:
        self.faults = Faults()
        self.access = Access(options)
        self.requests: list[Request] = []
        self._options = options
        tracing = Tracing(writer.store)
        indexer = Indexer(writer.store, options.index_lag_seconds)
        routes: list[Route] = [
            *Reads(writer.store, indexer).routes(),
            *RestLi(writer).routes(),
            *OpenApi(writer, tracing).routes(),
            *tracing.routes(),
            *Poll(feed, options).routes(),
            graphql_route(writer, indexer, self.access, options.release),
            *Registry(options).routes(),
            *Page(writer.store, options.base_path).routes(),
            ("GET", "/config", self._config),
            ("GET", "/health", lambda request: Reply()),
        ]
        self._routes = [(method, re.compile(pattern), handler) for method, pattern, handler in routes]

    def receive(self, request: Request) -> Fault | None:
        """Log the request with its path made relative to the base path, and find the fault that it meets."""
        base = self._options.base_path
        inside = f"{request.path}/".startswith(f"{base}/")
        request.path = (request.path.removeprefix(base) or "/") if inside else ""
        if self._options.log_requests:
            self.requests.append(request)
        return self.faults._meet(request)

    def handle(self, request: Request) -> Reply:
        try:
            _check_origin(request)
            self.access.check(request)
            return self._route(request)
        except HttpError as error:
            if error.status == 401 and not request.path.startswith("/schema-registry/"):
                return Reply(401, _UNAUTHORIZED, "text/html")
            return error_reply(request, error.status, str(error))
        except Exception as error:
            # The request boundary: as on DataHub, whatever a handler did not foresee is a 500.
            log.exception("The sandbox failed on %s %s", request.method, request.path)
            return error_reply(request, 500, f"{type(error).__name__}: {error}")

    def _route(self, request: Request) -> Reply:
        target = f"{request.path}?action={request.query['action']}" if "action" in request.query else request.path
        for method, pattern, handler in self._routes:
            if method == request.method and (match := pattern.fullmatch(target)):
                return handler(request, *map(unquote, match.groups()))
        raise HttpError(404, f"The sandbox has no route {request.method} {target}")

    def _config(self, request: Request) -> Reply:
        return json_reply(
            {
                "noCode": "true",
                "retention": "true",
                "statefulIngestionCapable": True,
                "patchCapable": True,
                "supportsImpactAnalysis": True,
                "timeZone": "GMT",
                "datasetUrnNameCasing": self._options.lowercase_dataset_names,
                "models": {},
                "versions": {"acryldata/datahub": {"version": self._options.version, "commit": "sandbox"}},
                "datahub": {"serverType": "sandbox", "serverEnv": "core"},
                "telemetry": {"enabledCli": False, "enabledIngestion": False},
                "managedIngestion": {"enabled": False, "defaultCliVersion": self._options.version.lstrip("v")},
            }
        )


def _check_origin(request: Request) -> None:
    # A web page can reach loopback too, through a name of its own or with a cross-site form.
    names = (request.headers.get("Host", ""), request.headers.get("Origin", "localhost"))
    if not all(_LOOPBACK.fullmatch(name) for name in names):
        raise HttpError(403, "The sandbox answers only to 127.0.0.1 and localhost")
