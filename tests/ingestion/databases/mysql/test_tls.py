"""TLS on every way to a MySQL server. tests/test_installation.py runs these again with PyMySQL 1.1."""

import select
import signal
import socket
import socketserver
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import trustme

from scripts.servers import databases
from scripts.servers.processes import launch, terminate
from tests.ingestion.databases.running import login, ours
from tests.support.services import Database

WAYS = ["driver", "engine", "sqlalchemy_uri", "connect_uri"]


@pytest.fixture(scope="module")
def certificates():
    # pytest's own folders are closed to the server's account.
    with tempfile.TemporaryDirectory() as name:
        folder, authority = Path(name), trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        trustme.CA().cert_pem.write_to_path(folder / "other.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        yield folder


@pytest.fixture(scope="module")
def with_tls(mariadb, certificates):
    """A server of this module's own that offers TLS. Asks for `mariadb` only to be marked and skipped like it."""
    tls = [f"--ssl-cert={certificates}/server.pem", f"--ssl-key={certificates}/server.pem"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(databases, "launch", lambda command, *rest, **options: launch(command + tls, *rest, **options))
        server = databases.start_mariadb(certificates, certificates / "log")
    try:
        admin = Database("mysql+pymysql", server["port"], "mysql")
        admin.execute("CREATE DATABASE shop; CREATE TABLE shop.orders (id INT)")
        yield replace(admin, name="shop")
    finally:
        terminate(server, signal.SIGKILL)


@contextmanager
def overheard(database):
    """The database behind a relay, and all that clients send through it."""
    sent = bytearray()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((database.host, database.port)) as server:
                while data := (ready := select.select([self.request, server], [], [])[0][0]).recv(65536):
                    sent.extend(b"" if ready is server else data)
                    (self.request if ready is server else server).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            yield replace(database, port=relay.server_address[1]), sent
        finally:
            relay.shutdown()


def read(way, database, **tls):
    """The tables read, the failures, and the bytes sent to the server."""
    with overheard(database) as (relayed, sent):
        url = f"{relayed.url}?{'&'.join(f'{key}={value}' for key, value in tls.items())}"
        common = {"database": database.name, "profiling": {"enabled": True}}
        source_type, config = {
            "driver": ("mysql", {**login(relayed), **common, "options": {"connect_args": tls}}),
            "engine": ("mysql", {**login(relayed), **common, "options": {"connect_args": tls, "echo": False}}),
            "sqlalchemy_uri": ("mysql", {"sqlalchemy_uri": url.replace("mysql+", "mariadb+"), **common}),
            "connect_uri": ("sqlalchemy", {"connect_uri": url, "schema_pattern": {"allow": [database.name]}}),
        }[way]
        run = ours(source_type, config)
    return run.entities("Table"), str(run.problems("failures")), bytes(sent)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("asked", ["ssl_ca", "ssl_verify_cert", "ssl_verify_identity"])
def test_a_server_without_the_tls_that_was_asked_for_is_sent_nothing(mariadb, certificates, way, asked):
    tls = {asked: f"{certificates}/ca.pem" if asked == "ssl_ca" else True, "ssl_disabled": "false"}

    tables, failures, sent = read(way, mariadb.admin, **tls)

    assert (tables, sent) == (set(), b"")
    assert "SSL" in failures


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_asked_for", [True, False])
def test_tls_is_used_wherever_it_is_offered(with_tls, certificates, way, is_asked_for):
    tables, _, sent = read(way, with_tls, **({"ssl_ca": f"{certificates}/ca.pem"} if is_asked_for else {}))

    assert tables == {"shop.orders"}
    assert with_tls.user.encode() not in sent


def test_tls_can_be_turned_off(with_tls):
    tables, _, sent = read("driver", with_tls, ssl_disabled=True)

    assert tables == {"shop.orders"}
    assert with_tls.user.encode() in sent


@pytest.mark.parametrize(("ca", "is_trusted"), [("ca.pem", True), ("other.pem", False), (None, False)])
def test_asking_for_the_servers_identity_checks_its_certificate(with_tls, certificates, ca, is_trusted):
    tables, failures, _ = read("driver", with_tls, ssl_verify_identity=True, ssl_ca=ca and f"{certificates}/{ca}")

    assert (bool(tables), "CERTIFICATE_VERIFY_FAILED" in failures) == (is_trusted, not is_trusted)
