"""Connections as people enter them, read through Airflow's own Connection."""

import asyncio
import json

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.lookup import find_connection, find_connection_async, read_connection
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM, REST_FORM

CALLBACK = "tests.support.services:oauth_token"


@pytest.fixture
def read(monkeypatch):
    def read(uri=None, conn_id="catalog", overrides=None, **fields):
        monkeypatch.setenv(
            f"AIRFLOW_CONN_{conn_id.upper()}", uri or json.dumps({"conn_type": "metahub_rest", **fields})
        )
        return read_connection(find_connection(conn_id), **overrides or {})

    return read


@pytest.fixture
def kafka_connection(read):
    return lambda **fields: read(**{"conn_type": "metahub_kafka", "host": "broker:9092", **fields})


@pytest.mark.parametrize(
    ("fields", "server"),
    [
        ({"host": "gms"}, "http://gms"),
        ({"host": " gms:8080/ "}, "http://gms:8080"),
        ({"host": "gms", "port": 8080}, "http://gms:8080"),
        ({"host": "gms", "port": 443}, "https://gms:443"),
        ({"host": "http://gms", "port": 8080}, "http://gms:8080"),
        ({"host": "HTTPS://gms:8443", "port": 8443}, "https://gms:8443"),
        ({"host": "https://site/api/gms/", "port": 9002}, "https://site:9002/api/gms"),
        ({"host": "site/api/gms"}, "http://site/api/gms"),
        ({"host": "[::1]", "port": 8080}, "http://[::1]:8080"),
        ({"host": "gms", "schema": "https", "conn_type": "http"}, "https://gms"),
        ({"host": "http://example.acryl.io", "port": 8080}, "https://example.acryl.io/gms"),
        ({"uri": "metahub-rest://gms:8080"}, "http://gms:8080"),
        ({"uri": "metahub-rest://site:9002/api/gms"}, "http://site:9002/api/gms"),
        ({"uri": "metahub-rest://https://site/api/gms"}, "https://site/api/gms"),
        ({"uri": "datahub-rest://https%3A%2F%2Fsite%2Fgms"}, "https://site/gms"),
        ({"uri": "datahub-rest://http%3A%2F%2Fgms:8080"}, "http://gms:8080"),
        ({"uri": "https://site/api/gms"}, "https://site/api/gms"),
        ({"host": "gms", "conn_type": "datahub-rest"}, "http://gms"),
        ({"host": "gms", "conn_type": "generic", "conn_id": "datahub_rest_default"}, "http://gms"),
    ],
)
def test_an_address_in_any_form(read, fields, server):
    assert read(**fields).server == server
    # Airflow's Test button passes a connection on as a URI.
    conn_id = fields.get("conn_id", "catalog")
    assert read(find_connection(conn_id).get_uri(), conn_id).server == server


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "Server.* is empty"),
        ({"host": "gms:8080", "port": 9002}, 'port 8080, but "Port" is 9002'),
        ({"host": "gms:eighty"}, "neither a name nor a URL"),
        ({"host": "ftp://gms"}, "must be a URL"),
        ({"host": "http://user:hunter22@gms"}, "must hold no credentials"),
        ({"host": "gms", "conn_type": "postgres"}, "its type is 'postgres'"),
        ({"host": "gms", "extra": {"timeout_secs": 3}}, "did you mean 'timeout_sec'"),
        ({"uri": "metahub-rest://gms?extra_headers=hunter22"}, "'extra_headers' is not JSON"),
        ({"conn_type": "metahub_kafka"}, "Brokers.* is empty"),
        ({"conn_type": "datahub-kafka", "host": "a", "extra": {"connection": {"bootstrap": "b"}}}, "keep one"),
        ({"conn_type": "metahub_kafka", "host": "a", "extra": {"connection": [1]}}, "must be a JSON object"),
        ({"conn_type": "metahub_kafka", "host": "a", "extra": {"proposal_topic": "a b"}}, "not a topic name"),
        ({"conn_type": "metahub_kafka", "host": "a", "password": "hunter22"}, "SASL user. is empty"),
    ],
)
def test_a_wrong_connection_is_named_with_its_fault(read, fields, words):
    with pytest.raises(ConfigError, match=f"connection 'catalog': .*{words}") as raised:
        read(**fields)
    assert "hunter22" not in str(raised.value)


def test_a_missing_connection_says_how_to_add_it():
    for find in (find_connection, lambda name: asyncio.run(find_connection_async(name))):
        with pytest.raises(ConfigError, match="AIRFLOW_CONN_NOWHERE"):
            find("nowhere")


def test_a_uri_that_airflow_cannot_read_is_not_called_missing(read):
    with pytest.raises(ConfigError, match="cannot read AIRFLOW_CONN_CATALOG"):
        read("metahub-kafka://a:1,b:2")


def test_a_uri_carries_the_token_and_options(read):
    config = read("metahub-rest://:to%2Fken@gms?timeout_sec=2.5&disable_ssl_verification=true&extra_headers={}")
    assert (config.headers(), config.timeout_sec) == ({"Authorization": "Bearer to/ken"}, 2.5)
    assert config.disable_ssl_verification


def test_a_token_from_the_settings_only_fills_a_gap(read):
    overrides = {"token": "from-settings", "emit_mode": "ASYNC"}
    assert read(host="gms", overrides=overrides).token.get_secret_value() == "from-settings"
    config = read(host="gms", password="its-own", extra={"emit_mode": "SYNC_PRIMARY"}, overrides=overrides)
    assert (config.token.get_secret_value(), config.emit_mode) == ("its-own", "ASYNC")


def test_every_extra_of_the_official_rest_connection_is_taken(read):
    extra = {
        **dict.fromkeys(["timeout_sec", "connect_timeout_sec", "read_timeout_sec", "retry_max_times"], 4),
        **dict.fromkeys(["pool_connections", "pool_maxsize", "server_config_refresh_interval"], 10),
        **dict.fromkeys(["ca_certificate_path", "client_certificate_path", "client_key_path"], "file.pem"),
        **dict.fromkeys(["disable_ssl_verification", "openapi_ingestion", "tcp_keepalive"], True),
        "respect_mcp_sync_marker": False,
        "retry_status_codes": [409],
        "retry_methods": ["POST"],
        "extra_headers": {"X-Team": "team-17"},
    }
    config = read(conn_type="datahub-rest", host="gms", extra=extra)
    assert (config.endpoint, config.retry_max_times, config.headers()) == ("OPENAPI", 4, {"X-Team": "team-17"})


@pytest.mark.parametrize("empty", [None, ""])
@pytest.mark.parametrize("form", [REST_FORM, KAFKA_FORM])
def test_fields_that_a_form_leaves_empty_mean_nothing(read, form, empty):
    plain = {"conn_type": form.conn_type, "host": "host:1"}
    assert read(**plain, login="", password="", extra={field.name: empty for field in form.fields}) == read(**plain)


def test_the_hidden_fields_of_other_forms_on_airflow_2_mean_nothing(read):
    extra = {"extra__metahub_rest__timeout_sec": "7", "extra__other__timeout_sec": "9", "timeout_sec": "9"}
    assert read(host="gms", extra=extra | {"extra__other__retries": "5", "retries": "5"}).timeout_sec == 7


@pytest.mark.parametrize(
    ("fields", "bootstrap"),
    [
        ({"host": "a", "port": 9093}, "a:9093"),
        ({"host": "PLAINTEXT://a:1, b ,c:3/", "port": 2}, "a:1,b:2,c:3"),
        ({"uri": "datahub-kafka://a:9093"}, "a:9093"),
        ({"uri": "metahub-kafka://a%3A1%2Cb%3A2"}, "a:1,b:2"),
        ({"host": None, "extra": {"connection": {"bootstrap": "a:1"}}}, "a:1"),
    ],
)
def test_brokers_in_any_form(kafka_connection, fields, bootstrap):
    assert kafka_connection(**fields).connection.bootstrap == bootstrap
    assert kafka_connection(uri=find_connection("catalog").get_uri()).connection.bootstrap == bootstrap


def test_the_kafka_form_reaches_the_producer_the_consumer_and_the_registry(kafka_connection):
    extra = {
        "schema_registry_url": "registry:8081",
        "schema_registry_user": "reader",
        "schema_registry_password": "registry-secret",
        "sasl_mechanism": "SCRAM-SHA-512",
        "ca_certificate_path": "ca.pem",
        "proposal_topic": "proposals",
        "client_timeout_seconds": "7",
    }
    config = kafka_connection(login="me", password="broker-secret", extra=extra)
    access = {"security.protocol": "SASL_SSL", "sasl.mechanism": "SCRAM-SHA-512", "ssl.ca.location": "ca.pem"}
    access |= {"sasl.username": "me", "sasl.password": "broker-secret"}
    connection, registry = config.connection, config.connection.schema_registry_config
    assert access.items() <= connection.producer_settings().items()
    assert access.items() <= connection.consumer_settings().items()
    assert (registry.user_info.get_secret_value(), registry.ca) == ("reader:registry-secret", "ca.pem")
    assert (connection.schema_registry_url, connection.client_timeout_seconds) == ("http://registry:8081", 7)
    assert config.proposal_topic == "proposals"
    assert "-secret" not in repr(config)


def test_an_official_kafka_connection_serves_readers_too(kafka_connection):
    producer = {"security.protocol": "SASL_PLAINTEXT", "sasl.password": "secret-17", "linger.ms": 5}
    nested = {"schema_registry_url": "http://registry", "producer_config": producer}
    routes = {"MetadataChangeProposal": "proposals", "MetadataChangeEvent": "snapshots"}
    extra = {"connection": nested, "topic_routes": routes, "max_queue_full_block_seconds": 9}
    config = kafka_connection(conn_type="datahub-kafka", login="unused", password="unused", extra=extra)
    assert (config.proposal_topic, config.retry_deadline_sec) == ("proposals", 9)
    assert config.connection.consumer_config.keys() == {"security.protocol", "sasl.password"}


@pytest.mark.parametrize(
    "extra",
    [
        {"oauth_cb": CALLBACK},
        {"connection": {"producer_config": {"oauth_cb": CALLBACK}}},
        {"connection": {"consumer_config": {"oauth_cb": CALLBACK}}},
        {"connection": {"producer_config": {"sasl.kerberos.kinit.cmd": CALLBACK}}},
        {"connection": {"producer_config": {"plugin.library.paths": CALLBACK}}},
    ],
)
def test_a_connection_runs_only_code_that_is_listed(kafka_connection, monkeypatch, extra):
    monkeypatch.setenv("AIRFLOW__METAHUB__CALLBACK_ALLOWLIST", "tests.support.services")
    with pytest.raises(ConfigError, match="callback_allowlist"):
        kafka_connection(extra=extra)
    monkeypatch.setenv("AIRFLOW__METAHUB__CALLBACK_ALLOWLIST", f"other:function, {CALLBACK}")
    assert kafka_connection(extra=extra).connection.bootstrap == "broker:9092"


def test_a_kerberos_login_is_a_plain_word_because_a_shell_reads_it(kafka_connection):
    with pytest.raises(ConfigError, match=r"'sasl\.kerberos\.principal' .*callback_allowlist"):
        kafka_connection(extra={"connection": {"producer_config": {"sasl.kerberos.principal": "a$(b)"}}})
    assert kafka_connection(extra={"connection": {"producer_config": {"sasl.kerberos.principal": "etl/h@EXAMPLE.COM"}}})
