import http.client
import sqlite3
import ssl
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trustme

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import ORDERS, call, described, proposal, send


def test_config_needs_no_token_and_the_rest_does():
    with Sandbox(token="sandbox-test-token") as sandbox:
        assert call(sandbox, "GET", "/config").json()["noCode"] == "true"
        for headers in ({}, {"Authorization": "Bearer é"}):
            assert send(sandbox, described("a"), headers=headers).status == 401
        assert send(sandbox, described("a"), headers={"Authorization": "Bearer sandbox-test-token"}).status == 200
        assert "sandbox-test-token" not in repr(sandbox.requests)


@pytest.mark.parametrize(
    "headers",
    [{"Host": "catalog.test"}, {"Host": "localhost.catalog.test"}, {"Origin": "http://site.test"}, {"Origin": "null"}],
)
def test_requests_from_other_sites_are_refused(sandbox, headers):
    assert (send(sandbox, described("a"), headers=headers).status, sandbox.urns()) == (403, [])
    assert call(sandbox, "GET", "/", headers=headers).status == 403


def test_a_base_path_moves_every_route():
    with Sandbox(base_path="/api/gms") as sandbox:
        assert sandbox.url.endswith("/api/gms")
        assert [call(sandbox, "GET", path).status for path in ("/api/gms/config", "/config")] == [200, 404]


def test_tls():
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").configure_cert(server)
    authority.configure_trust(client)
    with Sandbox(tls=server) as sandbox, urllib.request.urlopen(f"{sandbox.url}/config", context=client) as answer:
        assert (sandbox.url[:6], answer.status) == ("https:", 200)


@pytest.mark.parametrize(("length", "status"), [("999999999999999", 413), ("200000000", 413), ("-1", 411)])
def test_a_body_that_cannot_be_taken_is_refused_before_it_is_read(sandbox, length, status):
    assert call(sandbox, "POST", "/aspects", headers={"Content-Length": length}).status == status


def test_stop_cuts_connections_and_start_resumes_with_the_same_port_and_data(sandbox):
    url = sandbox.url
    send(sandbox, described("a"))
    with closing(http.client.HTTPConnection("127.0.0.1", sandbox.port)) as kept:
        for _ in range(2):
            kept.request("GET", "/config")
            assert not kept.getresponse().read().isspace() and kept.sock
        sandbox.stop()
        with pytest.raises(ConnectionError):
            kept.request("GET", "/config")
            kept.getresponse()
    with pytest.raises(ConnectionRefusedError):
        call(sandbox, "GET", "/config")

    sandbox.start()
    assert (sandbox.url, sandbox.urns(), call(sandbox, "GET", "/config").status) == (url, [ORDERS], 200)


def test_closing_ends_every_thread_even_in_a_hang():
    before = set(threading.enumerate())
    with Sandbox() as sandbox:
        sandbox.faults.hang()
        with pytest.raises(TimeoutError):
            call(sandbox, "GET", "/config", timeout=0.1)
    sandbox.wait_for(lambda: set(threading.enumerate()) <= before)


def test_parallel_patches_lose_nothing(sandbox):
    def add(number):
        patch = [{"op": "add", "path": f"/customProperties/{number}", "value": ""}]
        send(sandbox, proposal(ORDERS, "datasetProperties", patch, "PATCH"), asynchronous=number % 2 == 0)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(100)))
    assert len(sandbox.aspect(ORDERS, "datasetProperties")["customProperties"]) == 100


def test_a_database_outlives_its_sandbox_but_a_newer_one_is_refused(tmp_path):
    path = tmp_path / "catalog.db"
    with Sandbox(database=path) as sandbox:
        send(sandbox, described("kept"))
    with Sandbox(database=path) as sandbox:
        assert sandbox.aspect(ORDERS, "datasetProperties") == {"description": "kept"}

    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ConfigError, match="its format is 2 and this release reads up to 1"):
        Sandbox(database=path)


def test_other_files_are_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "airflow.db")) as database:
        database.execute("CREATE TABLE dag (id)")
    (tmp_path / "notes.txt").write_text("not a database, however long we look at it")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    for name, reason in (("airflow.db", "another program"), ("notes.txt", "not a database"), ("a/b", "unable to open")):
        with pytest.raises(ConfigError, match=reason):
            Sandbox(database=tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_misspelt_option_is_named():
    with pytest.raises(ConfigError, match="did you mean 'token'"):
        Sandbox(tokn="x")
