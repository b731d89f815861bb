"""A catalog that tests reach through HTTP and Kafka alone, so that one test serves the sandbox and a real DataHub.

A test that asks for `catalog` or `kafka_catalog` runs against a sandbox that plays each release in `PLAYED`. With
`--datahub` only those tests run, against the server that DATAHUB_GMS_URL and DATAHUB_GMS_TOKEN name. Kafka's address is
DATAHUB_KAFKA_BOOTSTRAP.
"""

import copy
import json
import os
import re
import threading
import time
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support import wire
from tests.support.leftovers import Leftovers

PLAYED = ("1.6", "1.3")
LEFTOVERS = Leftovers()


class Catalog:
    """Every name that it makes starts with `prefix`, and what has that in it is removed when the tests end.

    The reading methods are those of `Sandbox`. `sandbox` is None on a real server. `release` is such as `(1, 6)`.
    """

    def __init__(self, url, token, *, sandbox=None, bootstrap=None, topics=None):
        self.url, self.token, self.sandbox = url.rstrip("/"), token, sandbox
        self.base_path = urlsplit(self.url).path
        self.bootstrap = bootstrap
        self.registry_url = f"{self.url}/schema-registry/api"
        self.topics = topics or {}
        self.prefix = LEFTOVERS.prefix + uuid.uuid4().hex[:5]
        version = self.call("GET", "/config").json()["versions"]["acryldata/datahub"]["version"]
        self.release = tuple(map(int, re.findall(r"\d+", version)[:2]))

    @property
    def headers(self):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return {"Content-Type": "application/json", "X-RestLi-Protocol-Version": "2.0.0", **bearer}

    @property
    def rest(self):
        """The options of a sink, an emitter or a client."""
        return {"server": self.url, "token": self.token}

    @property
    def kafka(self):
        """The options of a Kafka sink or emitter."""
        routes = {route: topic for route, topic in self.topics.items() if route != "mcp_failed"}
        connection = {"bootstrap": self.bootstrap, "schema_registry_url": self.registry_url}
        return {"connection": connection, "topic_routes": routes}

    def with_token(self, token):
        other = copy.copy(self)
        other.token = token
        return other

    # Names

    def own(self, urn):
        """Have an entity removed at the end."""
        if not self.sandbox:
            LEFTOVERS.urns.add(urn)
        return urn

    def name(self, name):
        return f"{self.prefix}_{name}"

    def urn(self, entity_type, name):
        return self.own(f"urn:li:{entity_type}:{self.name(name)}")

    def dataset(self, name="orders", platform="postgres", env="PROD"):
        return self.own(f"urn:li:dataset:(urn:li:dataPlatform:{platform},{self.prefix}.public.{name},{env})")

    def flow(self, name="daily"):
        return self.own(f"urn:li:dataFlow:(airflow,{self.name(name)},prod)")

    def job(self, name="load", flow="daily"):
        return self.own(f"urn:li:dataJob:({self.flow(flow)},{name})")

    # Requests

    call, send, write = wire.call, wire.send, wire.write

    def graphql(self, query, **variables):
        reply = self.call("POST", "/api/graphql", {"query": query, "variables": variables}).json()
        assert not reply.get("errors"), reply["errors"]
        return reply["data"]

    def aspect(self, urn, name):
        return self._stored(urn, name).get("value")

    def system_metadata(self, urn, name):
        return self._stored(urn, name).get("systemMetadata")

    def exists(self, urn):
        return self.call("POST", "/entities", {"urn": urn}, action="exists").json()["value"]

    def timeseries(self, urn, name):
        """Oldest first. On a real server this lags writes by seconds."""
        body = {"urn": urn, "entity": urn.split(":")[2], "aspect": name, "limit": 1000}
        values = self.call("POST", "/aspects", body, action="getTimeseriesAspectValues").json()["value"]["values"]
        return [json.loads(value["aspect"]["value"]) for value in reversed(values)]

    def wait_for(self, condition, timeout=120):
        """The first true result of `condition()`."""
        until = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < until, f"the condition was still false after {timeout} s"
            time.sleep(0.02 if self.sandbox else 0.25)
        return result

    @contextmanager
    def slow_queue(self):
        """A sandbox applies queued writes at once. Within this block it lags, as a real server always does."""
        over = threading.Event()

        def lag():
            while not over.is_set():
                with self.sandbox.paused():
                    paused.set()
                    over.wait(0.5)

        paused, thread = threading.Event(), threading.Thread(target=lag if self.sandbox else None)
        thread.start()
        paused.wait(10 if self.sandbox else 0)
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _stored(self, urn, name):
        path = f"/openapi/v3/entity/{urn.split(':')[2]}/batchGet"
        answer = self.call("POST", path, [{"urn": urn, name: {}}], systemMetadata="true")
        assert answer.status == 200, answer.body
        return next(iter(answer.json()), {}).get(name, {})


def pytest_addoption(parser):
    parser.addoption("--datahub", action="store_true", help="Test against the DataHub that DATAHUB_GMS_URL names.")


def pytest_configure(config):
    config.addinivalue_line("markers", "sandbox_only: left out with --datahub")
    if config.getoption("datahub") and not os.environ.get("DATAHUB_GMS_URL"):
        raise pytest.UsageError("set DATAHUB_GMS_URL and DATAHUB_GMS_TOKEN to a DataHub server that tests may write to")


def pytest_generate_tests(metafunc):
    if "played" in metafunc.fixturenames:
        releases = ["datahub"] if metafunc.config.getoption("datahub") else PLAYED
        only_newest = metafunc.definition.get_closest_marker("newest_sandbox")
        metafunc.parametrize("played", releases[:1] if only_newest else releases, scope="module")


def pytest_collection_modifyitems(config, items):
    if config.getoption("datahub"):
        kept = {item for item in items if "played" in item.fixturenames and not item.get_closest_marker("sandbox_only")}
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = [item for item in items if item in kept]


def pytest_sessionfinish():
    LEFTOVERS.remove()


@contextmanager
def open_catalog(played, broker=None, **sandbox_options):
    """For fixtures of a wider scope. `broker` is a function that gives the tests' own Kafka."""
    from airflow_provider_metahub.sandbox import Sandbox
    from airflow_provider_metahub.sandbox.options import STANDARD_TOPICS

    routes = [route for route in STANDARD_TOPICS if route != "mce"]
    if played == "datahub":
        bootstrap, topics = os.environ.get("DATAHUB_KAFKA_BOOTSTRAP"), {one: STANDARD_TOPICS[one] for one in routes}
        url, token = os.environ["DATAHUB_GMS_URL"], os.environ.get("DATAHUB_GMS_TOKEN")
        if broker and not bootstrap:
            pytest.skip("DATAHUB_KAFKA_BOOTSTRAP is not set")
        catalog = Catalog(url, token, bootstrap=bootstrap, topics=topics)
        LEFTOVERS.watch(catalog)
        yield catalog
        return
    kafka = {"kafka": broker().bootstrap, "topics": wire.unique_topics(*routes)} if broker else {}
    with Sandbox(version=f"v{played}.0", token=(token := uuid.uuid4().hex), **kafka, **sandbox_options) as sandbox:
        yield Catalog(sandbox.url, token, sandbox=sandbox, bootstrap=kafka.get("kafka"), topics=kafka.get("topics"))


@pytest.fixture
def catalog(played):
    with open_catalog(played) as opened:
        yield opened


@pytest.fixture
def kafka_catalog(played, request):
    """A catalog with `bootstrap`, `topics` by route, and the options `kafka`."""
    with open_catalog(played, lambda: request.getfixturevalue("kafka")) as opened:
        yield opened
