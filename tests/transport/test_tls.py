import os
import ssl

import pytest
import trustme

from airflow_provider_metahub.errors import ConfigError, UnavailableError, WrongAddressError
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter
from tests.support.records import ORDERS, described
from tests.transport.servers import web_server

AUTHORITY = trustme.CA()


@pytest.fixture
def files(tmp_path):
    client = AUTHORITY.issue_cert("airflow.example")
    blobs = {
        "ca_certificate_path": AUTHORITY.cert_pem,
        "client_certificate_path": client.cert_chain_pems[0],
        "client_key_path": client.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(tmp_path / name)
    return {name: str(tmp_path / name) for name in blobs}


def certified(name="127.0.0.1"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert(name).configure_cert(context)
    return context


def server(name="127.0.0.1", mutual=False):
    context = certified(name)
    if mutual:
        AUTHORITY.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return Sandbox(tls=context)


def write_and_read(sandbox, **options):
    with MetahubRestEmitter(sandbox.url, **options) as emitter, MetahubClient(sandbox.url, **options) as client:
        emitter.emit(described("a"))
        return client.exists(ORDERS)


def test_a_private_authority_is_trusted_only_when_named(files, monkeypatch):
    with server() as sandbox:
        with pytest.raises(WrongAddressError, match=r"not trusted .* 'ca_certificate_path'"):
            write_and_read(sandbox)
        assert write_and_read(sandbox, ca_certificate_path=files["ca_certificate_path"])
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", files["ca_certificate_path"])
        assert write_and_read(sandbox)


@pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")
def test_a_certificate_for_another_host_is_refused_unless_checks_are_off(files):
    with server("other.example") as sandbox:
        with pytest.raises(WrongAddressError, match="mismatch"):
            write_and_read(sandbox, ca_certificate_path=files["ca_certificate_path"])
        assert write_and_read(sandbox, disable_ssl_verification=True)


def test_a_renewed_file_is_read_again(files):
    authority = files["ca_certificate_path"]
    with server() as sandbox:
        assert write_and_read(sandbox, ca_certificate_path=authority)
        trustme.CA().cert_pem.write_to_path(authority)
        os.utime(authority, (0, 0))
        with pytest.raises(WrongAddressError):
            write_and_read(sandbox, ca_certificate_path=authority)


def test_a_slow_handshake_through_a_proxy_is_waited_for(files):
    with server(mutual=True) as sandbox, web_server({}, read_after_seconds=0.4) as proxy:
        assert write_and_read(sandbox, proxy=proxy.url, retry_max_times=0, **files)
    assert len(proxy.requests) == 2


def test_a_stalled_upload_is_resumed(files):
    with (
        web_server({}, otherwise=(200, '{"value": "success"}'), read_after_seconds=0.6, tls=certified()) as slow,
        MetahubRestEmitter(slow.url, retry_max_times=0, **files) as emitter,
    ):
        emitter.emit(described("x" * 15_000_000))
    assert len(slow.requests) == 1


def test_the_scheme_may_be_in_capitals(files):
    with server(mutual=True) as sandbox, MetahubClient(sandbox.url.upper(), **files) as client:
        assert not client.exists(ORDERS)


def test_mutual_tls(files):
    with server(mutual=True) as sandbox:
        with pytest.raises(UnavailableError):
            write_and_read(sandbox, ca_certificate_path=files["ca_certificate_path"], retry_max_times=0)
        assert sandbox.urns() == []
        assert write_and_read(sandbox, **files)


@pytest.mark.parametrize("option", ["ca_certificate_path", "client_certificate_path", "client_key_path"])
def test_a_missing_file_is_a_configuration_error(files, option):
    with pytest.raises(ConfigError, match=r"cannot load .*No such file"):
        MetahubRestEmitter("https://localhost", **files | {option: "absent.pem"})
