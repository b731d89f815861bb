"""Proxies and authorities from the environment, as `requests` reads them, for everything that speaks HTTP."""

import json
import os

import pytest

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.transport import MetahubClient
from tests.ingestion.recipes import file_source, run, tables
from tests.support.records import ORDERS
from tests.transport.servers import web_server
from tests.transport.test_tls import AUTHORITY, certified

PAGES = {"/entities?action=exists": (200, '{"value": true}'), "/a.json": (200, json.dumps(tables("a")))}


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith(("_proxy", "_ca_bundle"))]:
        monkeypatch.delenv(name)


def call_the_catalog(url):
    with MetahubClient(url, token="a-made-up-token", retry_max_times=0) as client:
        return client.exists(ORDERS)


def read_a_file(url):
    pipeline = run({"source": file_source(f"{url}/a.json")}, dry_run=True)
    pipeline.raise_from_status()
    return pipeline.counts()["records_read"] == 1


USES = pytest.mark.parametrize("use", [call_the_catalog, read_a_file])


@USES
@pytest.mark.parametrize("variable", ["NO_PROXY", "no_proxy"])
@pytest.mark.parametrize(
    ("exempt", "is_proxied"),
    [
        ("127.0.0.0/8", False),
        ("example.com, 127.0.0.0/30", False),
        ("127.0.0.1", False),
        ("127.0.0.1:{port}", False),
        ("*", False),
        ("127.0.1.0/24", True),
        ("example.com", True),
        ("", True),
    ],
)
def test_no_proxy(monkeypatch, use, variable, exempt, is_proxied):
    with web_server(PAGES) as server, web_server({server.url + path: page for path, page in PAGES.items()}) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv(variable, exempt.format(port=server.server_port))
        assert use(server.url)
    assert (len(proxy.requests), len(server.requests)) == (is_proxied, not is_proxied)


@USES
@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
@pytest.mark.parametrize("proxy_variable", [None, "https_proxy", "ALL_PROXY"])
def test_an_authority_from_the_environment(monkeypatch, tmp_path, use, variable, proxy_variable):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    with web_server(PAGES, tls=certified()) as server, web_server({}) as proxy:
        with pytest.raises(MetahubError, match="certificate"):
            use(server.url)
        monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
        if proxy_variable:
            monkeypatch.setenv(proxy_variable, proxy.url)
        assert use(server.url)
    assert len(proxy.requests) == bool(proxy_variable)
