"""The examples and tables of docs/connections.md, docs/managed-airflow.md and docs/switching.md."""

import pkgutil
import re

import pytest
import yaml

from airflow_provider_metahub.delivery.kafka_sink import MetahubKafkaSinkConfig
from airflow_provider_metahub.hooks import MetahubHook
from airflow_provider_metahub.provider_info.forms import KAFKA_FORM
from airflow_provider_metahub.provider_info.options import OFFICIAL_OPTIONS
from tests.support.manual import example
from tests.support.needs import ROOT, python_of

CONNECTIONS, SWITCHING = ((ROOT / "docs" / page).read_text() for page in ("connections.md", "switching.md"))
VARIABLE = "AIRFLOW_CONN_METAHUB_DEFAULT"


def test_the_rest_examples(monkeypatch):
    uris = [example("connections.md", "REST", "sh").split("'")[1], re.search("`(metahub-rest://.*)`", CONNECTIONS)[1]]
    for uri, server in zip(uris, ["http://datahub-gms:8080", "https://hub.example.com/api/gms"], strict=True):
        monkeypatch.setenv(VARIABLE, uri.replace("TOKEN", "manual-token"))
        config = MetahubHook().config
        assert (config.server, config.token.get_secret_value()) == (server, "manual-token")


def test_the_kafka_examples(monkeypatch):
    monkeypatch.setenv(VARIABLE, example("connections.md", "Kafka", "json").replace("PASSWORD", "manual-password"))
    connected = MetahubHook().config.connection
    written = MetahubKafkaSinkConfig.parse(yaml.safe_load(example("connections.md", "Kafka options", "yaml")), "sink")
    assert connected.bootstrap == written.connection.bootstrap == "broker-1:9092,broker-2:9092"
    assert connected.producer_config["security.protocol"] == "SASL_SSL"
    names = [*(field.name for field in KAFKA_FORM.fields), *MetahubKafkaSinkConfig.model_fields]
    assert [name for name in names if f"`{name}" not in CONNECTIONS] == []


def test_the_hook_example(monkeypatch, sandbox):
    monkeypatch.setenv(VARIABLE, sandbox.url)
    exec(example("connections.md", "The hook", "python"), {})
    assert sandbox.urns("dataset") == ["urn:li:dataset:(urn:li:dataPlatform:postgres,shop.public.orders,PROD)"]


def test_the_task_that_tests_the_connection(monkeypatch, sandbox):
    names = {}
    exec(example("managed-airflow.md", "Work without a shell", "python"), names)
    monkeypatch.setenv(VARIABLE, sandbox.url)

    names["check"].function()
    sandbox.stop()
    with pytest.raises(RuntimeError, match=str(sandbox.port)):
        names["check"].function()


def test_every_name_that_the_switching_page_offers_exists():
    names = re.findall(
        r"`((?:lineage|hooks|operators|sensors|plugin|transport|delivery|model|ingestion)\.\w+)`", SWITCHING
    )
    assert len(names) > 15
    for name in names:
        assert pkgutil.resolve_name(f"airflow_provider_metahub.{name}")


def test_the_switching_page_covers_the_official_plugin():
    [plugin] = python_of("official-plugin").parents[1].glob("lib/*/site-packages/datahub_airflow_plugin")
    options = re.findall(r'conf\.get\(\s*"datahub",\s*"(\w+)"', (plugin / "_config.py").read_text())
    public = [*plugin.glob("hooks/*.py"), *plugin.glob("operators/*.py"), plugin / "entities.py"]
    classes = [name for path in public for name in re.findall(r"^class ([A-Z]\w+)", path.read_text(), re.MULTILINE)]
    assert len(options) > 25 and len(classes) > 10
    assert [name for name in (*options, *classes) if f"`{name}`" not in SWITCHING] == []
    inherited = SWITCHING.partition("describes them:")[2].partition("The others")[0]
    assert sorted(re.findall(r"`(\w+)`", inherited)) == sorted(OFFICIAL_OPTIONS)
