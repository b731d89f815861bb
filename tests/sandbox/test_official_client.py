"""A stand-in that agrees only with us proves nothing, so the official client has to work against it too."""

import json
from pathlib import Path

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.official import run_official_python
from tests.support.wire import unique_topics

TOKEN = "official-client-token"


@pytest.fixture(scope="module")
def catalog(kafka):
    topics = unique_topics("mcp", "mce")
    with Sandbox(token=TOKEN, kafka=kafka.bootstrap, topics=topics) as sandbox:
        connection = {"bootstrap": kafka.bootstrap, "schema_registry_url": sandbox.registry_url}
        routes = {"MetadataChangeProposal": topics["mcp"], "MetadataChangeEvent": topics["mce"]}
        yield sandbox, {"connection": connection, "topic_routes": routes}


@pytest.fixture(scope="module")
def seen(catalog, tmp_path_factory):
    sandbox, emitter = catalog
    script = Path(__file__).with_name("official_client.py").read_text()
    done = run_official_python(script, sandbox.url, TOKEN, tmp_path_factory.mktemp("files"), json.dumps(emitter))
    return json.loads(done.stdout.splitlines()[-1])


def test_it_writes_patches_and_reads_on_both_apis_in_every_mode(catalog, seen):
    upstream = "urn:li:dataset:(urn:li:dataPlatform:s3,lake/raw,PROD)"
    assert seen["written"] == [["café 😀", {"a/b": "1"}, ["urn:li:tag:new"], ["urn:li:corpuser:ana"], [upstream]]] * 8
    assert any(request.path.startswith("/openapi/v1/trace/") for request in catalog[0].requests)
    assert catalog[0].dropped == []


def test_it_searches_and_deletes(seen):
    assert seen["search"] == {"found": [2, 3, 4], "exists": [True, False, True]}


def test_its_circuit_breakers_open_and_close(seen):
    assert seen["breakers"] == [[True, True], [False, False], [False, True], [False, True]]


def test_its_stateful_ingestion_removes_what_has_gone(seen):
    assert seen["removed"] == [True, False, False, False]


@pytest.mark.parametrize("name", ["proposal", "snapshot"])
def test_its_kafka_emitter_reaches_the_catalog(catalog, seen, name):
    sandbox, urn = catalog[0], f"urn:li:dataset:(urn:li:dataPlatform:kafka,{name},PROD)"
    assert sandbox.wait_for(lambda: sandbox.aspect(urn, "schemaMetadata") or sandbox.dropped, 120) == seen["schema"]
