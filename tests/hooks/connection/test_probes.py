"""What the Test button says to each mistake of a new user: the cause and the remedy, in the form's words."""

import json
import logging
import re
import socket
import ssl
import threading
from datetime import UTC, datetime

import pytest

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.hooks import MetahubHook
from airflow_provider_metahub.hooks.connection.kafka_causes import explain_brokers
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport.kafka import KafkaEmitterConfig
from scripts.servers.processes import free_ports
from tests.hooks.conftest import SECONDS
from tests.support.tokens import EVERYONE, limited
from tests.transport.kafka.target import Target
from tests.transport.servers import web_server
from tests.transport.test_tls import AUTHORITY, server

SECRET = "hunter-22"
PAGE = "<html><body><h1>Sorry</h1></body></html>"
GMS = (200, json.dumps({"noCode": "true", "versions": {"acryldata/datahub": {"version": "v1.6.0"}}}))
# Brokers that may only be away are tried until the time is up.
BRIEFLY = {"client_timeout_seconds": 3}
UNWANTED = re.compile(rf"<\w|Errno|_ssl\.c|\[SSL|routines|/bootstrap|Local: |Input should|metahub_default|{SECRET}")


def closed():
    return f"127.0.0.1:{free_ports(1)[0]}"


@pytest.fixture
def fails(hook, caplog):
    def fails(*phrases, **fields):
        with caplog.at_level(logging.WARNING):
            passed, message = hook(**fields).test_connection()
        assert not passed and [phrase for phrase in phrases if phrase not in message] == [], message
        assert not UNWANTED.search(message), message
        assert [record.message for record in caplog.records if "metahub" in record.name] == []
        return message

    return fails


@pytest.mark.parametrize(
    ("token", "phrases"),
    [
        (SECRET, ['does not accept "Access token"', "Settings > Access Tokens"]),
        (None, ['asks for a token, and "Access token" is empty', "Settings > Access Tokens"]),
        (f"Bearer {SECRET}", ["without quotes or the word Bearer"]),
    ],
)
def test_a_wrong_token(fails, token, phrases):
    with Sandbox(token="right-token") as sandbox:
        fails(*phrases, host=sandbox.url, password=token)


def test_the_catalog_itself_refuses_a_wrong_token_and_a_wrong_path(fails, catalog):
    fails('Correct "Server"', host=f"{catalog.url}/api/gms", password=catalog.token)
    with limited(catalog) as user:
        fails('does not accept "Access token"', host=user.url, password=user.token[:-4])


def test_a_token_that_may_not_read(fails, hook, catalog):
    with limited(catalog, without=EVERYONE) as user:
        assert "accepts" not in fails("neither read nor write", "a role", host=user.url, password=user.token)
    with limited(catalog, "EDIT_ENTITY:dataset", without=EVERYONE) as user:
        assert hook(host=user.url, password=user.token).test_connection()[0]


def test_a_closed_port(fails):
    fails("Nothing accepts connections at http://127.0.0.1:", 'correct "Server" and "Port"', host=closed())


@pytest.mark.parametrize(
    ("error", "host", "phrase"),
    [
        (socket.gaierror(socket.EAI_NONAME, "unknown"), "datahub-gms", "knows no host named datahub-gms"),
        (ConnectionRefusedError(), "datahub-gms", "No port is given, so 80 was tried"),
        (ConnectionRefusedError(), "localhost:1", "In a container, localhost is that container"),
    ],
)
def test_a_host_that_is_not_there(fails, monkeypatch, error, host, phrase):
    def look_up(*_):
        raise error

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setenv("no_proxy", "*")
    fails(phrase, '"Server"', host=host)


@pytest.mark.parametrize(
    ("pages", "otherwise", "phrases"),
    [
        ({}, (200, PAGE), ["is not DataHub's metadata server", 'Correct "Server" and "Port"']),
        ({}, (404, PAGE), ["is not DataHub's metadata server"]),
        ({"/health": (200, '{"metadatabase": {}, "scheduler": {}}')}, (404, PAGE), ["the address of Airflow"]),
        ({"/config": (200, '{"config": {"application": "datahub-frontend"}}')}, (404, ""), ['/api/gms to "Server"']),
        ({}, (403, PAGE), ["A gateway or a proxy", "'extra_headers'"]),
        ({"/config": GMS}, (403, PAGE), ["A gateway or a proxy"]),
        ({"/config": GMS}, (403, '{"message": "Forbidden"}'), ["A gateway or a proxy"]),
        ({}, (503, PAGE), ["answered 503", "starting, overloaded or down", "Test again"]),
        ({"/config": GMS}, (500, PAGE), ["answered 500"]),
        ({}, (429, PAGE), ["too many requests"]),
        ({}, (302, PAGE), ["redirects", 'final address in "Server"']),
    ],
)
def test_something_else_answers(fails, pages, otherwise, phrases):
    with web_server(pages, otherwise) as other:
        fails(*phrases, host=other.url, password=SECRET)


def test_a_proxy_is_blamed_for_its_own_faults(fails, sandbox, monkeypatch):
    proxy = f"http://me:{SECRET}@{closed()}"
    for host in (sandbox.url, sandbox.url.replace("http", "https")):
        fails('The proxy in "Proxy" cannot be reached', host=host, extra={"proxy": proxy})
    fails("is not a URL", 'Correct "Proxy"', host=sandbox.url, extra={"proxy": "socks5://127.0.0.1:1"})
    with web_server({}, (407, PAGE)) as strict:
        fails("A proxy asks for a login", '"Proxy"', host=sandbox.url, extra={"proxy": strict.url})
        strict.RequestHandlerClass.do_CONNECT = strict.RequestHandlerClass.answer
        fails('The proxy in "Proxy" answered 407', host=f"https://{closed()}", extra={"proxy": strict.url})
    monkeypatch.setenv("http_proxy", proxy)
    monkeypatch.setenv("no_proxy", "")
    fails("The proxy in the variable http_proxy", host=sandbox.url)


def test_the_wrong_scheme(fails, sandbox):
    fails("does not speak HTTPS", 'Start "Server" with http://', host=sandbox.url.replace("http", "https"))
    with server() as secure:
        fails('Start "Server" with https://', host=secure.url.replace("https", "http"))


def test_certificates(fails, tmp_path):
    AUTHORITY.cert_pem.write_to_path(authority := str(tmp_path / "ca.pem"))
    trusting = {"ca_certificate_path": authority}
    with server() as secure:
        fails("is not trusted", '"CA certificate"', host=secure.url)
        for extra, phrase in [
            ({"ca_certificate_path": f"{tmp_path}/no"}, f'"CA certificate" names {tmp_path}/no, which does not exist'),
            ({"ca_certificate_path": __file__}, 'The file in "CA certificate" cannot be used'),
            ({"client_certificate_path": authority, "client_key_path": f"{tmp_path}/no"}, '"Client key" names'),
            ({"client_certificate_path": authority, "client_key_path": f"-----BEGIN {SECRET}"}, "a file's content"),
        ]:
            fails(phrase, host=secure.url, extra=extra)
    with server("other.example") as misnamed:
        fails("is for another name", host=misnamed.url, extra=trusting)
    with server(mutual=True) as mutual:
        fails('"Client certificate"', host=mutual.url, extra=trusting)
    old = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC)).configure_cert(old)
    with Sandbox(tls=old) as expired:
        fails("has expired", host=expired.url, extra=trusting)


def test_the_answer_waits_neither_for_a_server_nor_for_a_name_lookup(fails, sandbox, monkeypatch):
    monkeypatch.setattr(SECONDS, 0.2)
    with sandbox.faults.hang():
        fails("did not answer in time", "firewall", host=sandbox.url)
    answered, real = threading.Event(), socket.getaddrinfo

    def look_up(*arguments):
        answered.wait()
        return real(*arguments)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    try:
        fails("did not answer in time", host=sandbox.url)
    finally:
        answered.set()


def test_privileges_that_come_late_do_not_fail_a_working_connection(hook, sandbox):
    with sandbox.faults.hang(when=lambda request: request.path == "/api/graphql"):
        passed, message = hook(host=sandbox.url, extra={"timeout_sec": 3}).test_connection()
    assert passed and "did not tell the token's privileges in time" in message


REST, KAFKA = {"host": "127.0.0.1:1"}, {"conn_type": "metahub_kafka", "host": "127.0.0.1:1"}


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({}, '"Server" (the host) is empty. Enter DataHub'),
        ({"conn_type": "metahub_kafka"}, '"Brokers" (the host) is empty. Enter their names'),
        (REST | {"port": 2}, '"Server" names port 1, but "Port" is 2'),
        ({"host": "my server"}, '"Server" must be a name or a URL'),
        ({"host": f"http://me:{SECRET}@127.0.0.1:1"}, 'The token goes in "Access token"'),
        (REST | {"password": f"\u201c{SECRET}\u201d"}, '"Access token" holds a line break, a curly quote'),
        (REST | {"extra": {"timeout_sec": 0}}, '"Timeout (seconds)" must be greater than 0.'),
        (REST | {"extra": {"retry_deadline_sec": "5 min"}}, '"Retry deadline (seconds)" must be a valid number.'),
        (REST | {"extra": {"endpoint": "graphql"}}, "\"Write API\" must be 'RESTLI' or 'OPENAPI'"),
        (REST | {"extra": {"retry_max_times": -1}}, "In Extra, 'retry_max_times': must be greater"),
        (REST | {"extra": {"client_key_path": "key.pem"}}, '"Client key" needs "Client certificate"'),
        (REST | {"extra": {"timeout": 5}}, "(did you mean 'timeout_sec'?)"),
        (REST | {"extra": {"proposal_topic": "a"}}, 'the field "Proposal topic" of the type Metahub Kafka'),
        (KAFKA | {"extra": {"timeout_sec": 5, "endpoint": "RESTLI"}}, 'the field "Write API" of the type Metahub REST'),
        (KAFKA | {"extra": {"schema_registry": "a"}}, "(did you mean 'schema_registry_url'?)"),
        (KAFKA | {"extra": {"client_timeout_seconds": 0}}, '"Timeout (seconds)" must be greater than 0.'),
        (KAFKA | {"extra": {"proposal_topic": "a b"}}, "\"Proposal topic\": 'a b' is not a topic name"),
        (KAFKA | {"extra": {"schema_registry_url": "ftp://127.0.0.1:1"}}, '"Schema registry" is not a URL'),
        (KAFKA | {"extra": {"oauth_cb": "tests.support.services:oauth_token"}}, '"OAuth callback" can run code'),
        (KAFKA | {"host": "a:1;b:2"}, '"Brokers" must be names or host:port pairs'),
        (KAFKA | {"password": SECRET}, '"SASL user" is empty'),
    ],
)
def test_a_wrong_field_has_the_name_of_the_form(fails, fields, phrase):
    fails(phrase, **fields)


def test_the_id_is_named_only_if_it_is_the_users_own(monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_XK3QZ9", "metahub-kafka://a:1,b:2")
    passed, message = MetahubHook("xk3qz9").test_connection()
    assert not passed and "cannot read" in message and "xk3qz9" not in message.lower()
    assert "'nowhere' is not defined" in MetahubHook("nowhere").test_connection()[1]


def test_each_part_of_a_kafka_connection_that_is_not_there_is_named_once(fails, monkeypatch, capfd):
    monkeypatch.setenv("KAFKA_SCHEMAREGISTRY_URL", f"http://{closed()}")
    brokers = closed()
    fails(
        f'Nothing accepts connections for Kafka at {brokers}. Start it, or correct "Brokers" and "Port".',
        '"Schema registry" is empty, so its default was tried. Nothing accepts connections',
        "correct 'rest_fallback.server' in Extra",
        conn_type="metahub_kafka",
        host=brokers,
        extra=BRIEFLY | {"rest_fallback": {"server": f"http://{closed()}"}},
    )
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("Failed to resolve 'broker:9092': unknown", "This machine cannot find the host of Kafka at broker:9092."),
        ("SSL handshake failed: Disconnected", "Kafka at broker:9092 does not speak TLS on this port."),
        (
            "Disconnected: SSL connection closed by peer (after 1ms in state SSL_HANDSHAKE)",
            "Kafka at broker:9092 does not speak TLS on this port.",
        ),
    ],
)
def test_words_of_librdkafka_that_cannot_be_had_on_demand(words, cause):
    error = UnavailableError(f"Kafka at broker:9092: broker:9092/bootstrap: {words}")
    config = KafkaEmitterConfig.parse({"connection": {"bootstrap": "broker:9092"}}, "test")
    assert explain_brokers(error, config).text == cause


@pytest.fixture(scope="module")
def target(kafka):
    with Target(kafka) as target:
        yield target


@pytest.fixture
def kafka_fails(fails, target):
    def kafka_fails(*phrases, host=target.broker.bootstrap, login=None, **extra):
        extra = {"schema_registry_url": target.sandbox.registry_url, "proposal_topic": target.topic} | extra
        return fails(
            *phrases, conn_type="metahub_kafka", host=host, login=login, password=login and SECRET, extra=extra
        )

    return kafka_fails


SASL = {"security_protocol": "SASL_PLAINTEXT"}


@pytest.mark.parametrize(
    ("listener", "fields", "phrase"),
    [
        ("sasl_bootstrap", SASL | {"login": "me"}, 'refused the login. Correct "SASL user" and "SASL password"'),
        ("sasl_bootstrap", BRIEFLY, 'as a broker does to PLAINTEXT. Check that "Security protocol"'),
        ("sasl_bootstrap", SASL | {"sasl_mechanism": "PLAIN"}, '"SASL mechanism" needs a login'),
        ("sasl_bootstrap", SASL | {"login": "me", "sasl_mechanism": "SCRAM"}, 'with this "SASL mechanism"'),
        ("bootstrap", SASL | {"login": "me"}, "takes no login on this port"),
        ("bootstrap", BRIEFLY | {"login": "me"}, "does not speak TLS on this port"),
        ("bootstrap", {"security_protocol": "TLS"}, '"Security protocol" is not one that Kafka has'),
        ("bootstrap", {"connection": {"producer_config": {"lingr.ms": 1}}}, "refuses the setting 'lingr.ms'"),
        ("tls_bootstrap", {"security_protocol": "SSL"}, 'PEM file in "CA certificate"'),
        ("tls_bootstrap", {"ca_certificate_path": "/no/ca.pem"}, '"CA certificate" names /no/ca.pem, which does not'),
        ("tls_bootstrap", {"client_certificate_path": __file__}, 'The file in "Client certificate" cannot be used'),
    ],
)
def test_a_wrong_way_into_kafka(kafka_fails, kafka, listener, fields, phrase):
    kafka_fails(phrase, host=getattr(kafka, listener), **fields)


def test_a_wrong_topic(kafka_fails, target):
    misspelt = target.topic.upper()
    kafka_fails(f"no topic {misspelt} (did you mean '{target.topic}'?)", '"Proposal topic"', proposal_topic=misspelt)


def test_a_broker_that_advertises_an_address_out_of_reach(kafka_fails, kafka, monkeypatch):
    def refuse(*_):
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    kafka_fails(f"sends writers on to {kafka.bootstrap}", "advertised.listeners")


def test_a_wrong_registry(kafka_fails, target):
    kafka_fails("or is not a schema registry", 'Correct "Schema registry"', schema_registry_url=target.sandbox.url)
    kafka_fails("does not speak HTTPS", schema_registry_url=target.sandbox.registry_url.replace("http", "https"))
    for status, phrase in [(401, '"Registry user" and "Registry password"'), (403, "forbids"), (503, "answered 503")]:
        with web_server({}, (status, PAGE)) as other:
            kafka_fails(phrase, schema_registry_url=other.url.replace("//", f"//me:{SECRET}@"))
