"""The manual's way to remove what release 787068c sent."""

from urllib.parse import quote

from airflow_provider_metahub.transport import MetahubClient
from tests.support.manual import example

SECRET = "planted-Ann"
STAMP = {"time": 1, "actor": "urn:li:corpuser:airflow"}


def sql(text):
    return {"transforms": [{"queryStatement": {"value": text, "language": "SQL"}}]}


def run(**properties):
    return {"name": "run", "created": STAMP, "customProperties": {"dag_id": "daily", **properties}}


def as_the_release_left_it(catalog):
    """The versions of each aspect, oldest first."""
    arguments = {"recipe": f'{{"dsn": "password={SECRET}"}}', "version": "metahub 0.1.0"}
    request = {"task": "CLI Ingestion", "args": arguments, "executorId": "x", "requestedAt": 1}
    docs = {"name": "x", "description": f"See postgresql://etl:{SECRET}@db"}
    return {
        (catalog.flow(), "dataFlowInfo"): [docs],
        (catalog.job(), "dataJobInfo"): [docs | {"type": {"string": "COMMAND"}}],
        (catalog.job(), "dataTransformLogic"): [sql(f"SELECT '{SECRET}'"), sql("SELECT '?'")],
        (catalog.job("dropped"), "dataTransformLogic"): [sql(f"SELECT '{SECRET}'")],
        (catalog.urn("dataProcessInstance", "failed"), "dataProcessInstanceProperties"): [
            run(try_number="1", error=SECRET)
        ],
        (catalog.urn("dataProcessInstance", "retried"), "dataProcessInstanceProperties"): [
            run(try_number="1", error=SECRET),
            run(try_number="2"),
        ],
        (catalog.urn("dataHubIngestionSource", "cli"), "dataHubIngestionSourceInfo"): [
            {"name": "x", "type": "file", "config": arguments | {"executorId": "__datahub_cli_"}}
        ],
        (catalog.urn("dataHubExecutionRequest", "run"), "dataHubExecutionRequestInput"): [
            request | {"source": {"type": "CLI_INGESTION_SOURCE"}}
        ],
    }


def test_the_script_erases_every_version_and_leaves_the_rest(catalog, monkeypatch):
    written, spark = (
        as_the_release_left_it(catalog),
        catalog.own(f"urn:li:dataJob:(urn:li:dataFlow:(spark,{catalog.prefix},prod),a)"),
    )
    for (urn, name), versions in (written | {(spark, "dataTransformLogic"): [sql("SELECT 1")]}).items():
        for value in versions:
            catalog.write(urn, name, value)
    catalog.write(catalog.job("dropped"), "status", {"removed": True})
    search = MetahubClient.search
    monkeypatch.setattr(
        MetahubClient,
        "search",
        lambda *args, **options: (urn for urn in search(*args, **options) if catalog.prefix in urn),
    )
    with MetahubClient(**catalog.rest) as client:
        urns = {urn for urn, _ in written} | {spark}
        kinds = {urn.split(":")[2] for urn in urns}
        catalog.wait_for(
            lambda: urns <= {urn for kind in kinds for urn in client.search(kind, include_soft_deleted=True)}
        )
        catalog.wait_for(lambda: catalog.job("dropped") not in client.search("dataJob"))

    def leaks():
        return {
            (urn, name)
            for urn, name in written
            for version in range(3)
            if SECRET.encode()
            in catalog.call("GET", f"/aspects/{quote(urn, safe='')}", aspect=name, version=version).body
        }

    assert leaks() == written.keys()
    monkeypatch.setenv("DATAHUB_GMS_URL", catalog.url)
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", catalog.token)

    exec(example("what-is-sent.md", "Removing what was already sent", "python"), {})

    assert leaks() == set()
    assert catalog.aspect(catalog.urn("dataProcessInstance", "failed"), "dataProcessInstanceProperties") == run(
        try_number="1"
    )
    assert catalog.aspect(spark, "dataTransformLogic") == sql("SELECT 1")
