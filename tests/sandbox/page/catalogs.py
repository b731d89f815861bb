"""Catalogs of the shapes and sizes that strain the page."""

from contextlib import suppress

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.files import read_records
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.support.needs import shared
from tests.support.wire import STAMP, column, column_lineage, field, proposal, schema, send, upstreams

FLOW = "urn:li:dataFlow:(airflow,shop_daily,prod)"
HUB = "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.hub,PROD)"
START_MS = 1_780_000_000_000


def store(sandbox, *proposals):
    answer = send(sandbox, *proposals, timeout=600)
    assert (answer.status, sandbox.dropped) == (200, []), answer.body


def dataset(platform, name, env="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{env})"


def table(name):
    return dataset("postgres", f"shop.{name}")


def task(name):
    return f"urn:li:dataJob:({FLOW},{name})"


def with_columns(urn, *names):
    return proposal(urn, "schemaMetadata", schema(*map(column, names)))


def derived(urn, *sources, columns=()):
    """Each of `columns` comes from the column of that name in every source."""
    edges = [column_lineage(field(urn, name), *(field(source, name) for source in sources)) for name in columns]
    return proposal(urn, "upstreamLineage", upstreams(*sources, columns=edges))


def job(urn, reads=(), writes=(), after=(), columns=()):
    edges = {"inputDatasets": [*reads], "outputDatasets": [*writes], "inputDatajobs": [*after]}
    return proposal(urn, "dataJobInputOutput", edges | {"fineGrainedLineages": [*columns]})


def run(name, of, result, start_ms=START_MS, took_ms=4200, **parents):
    """With no result, it is still running."""
    urn = f"urn:li:dataProcessInstance:{name}"
    end = {"timestampMillis": start_ms + took_ms, "status": "COMPLETE"}
    events = [{"timestampMillis": start_ms, "status": "STARTED"}]
    events += [end | {"result": {"type": result, "nativeResultType": "airflow"}}] if result else []
    return [
        proposal(urn, "dataProcessInstanceProperties", {"name": name, "created": STAMP}),
        proposal(urn, "dataProcessInstanceRelationships", {"parentTemplate": of, "upstreamInstances": [], **parents}),
        *(proposal(urn, "dataProcessInstanceRunEvent", event) for event in events),
    ]


def dashboard_item(kind, identifier, title, **more):
    """A chart or a dashboard."""
    info = {"title": title, "description": "", "lastModified": {"created": STAMP, "lastModified": STAMP}}
    return proposal(f"urn:li:{kind}:(looker,{identifier})", f"{kind}Info", info | more)


def check(name, of, *results):
    """An assertion with its results, oldest first."""
    urn = f"urn:li:assertion:{name}"
    details = {"dataset": of, "scope": "DATASET_ROWS", "operator": "_NATIVE_", "nativeType": name}
    head = {"runId": "run", "asserteeUrn": of, "assertionUrn": urn, "status": "COMPLETE"}
    events = [head | {"timestampMillis": START_MS + n, "result": {"type": each}} for n, each in enumerate(results)]
    return [
        proposal(urn, "assertionInfo", {"type": "DATASET", "datasetAssertion": details}),
        *(proposal(urn, "assertionRunEvent", event) for event in events),
    ]


def consumers(number):
    """`HUB`, and tables that copy its column `id`."""
    readers = [derived(table(f"reader_{n:03}"), HUB, columns=["id"]) for n in range(number)]
    return [with_columns(HUB, "id", "day", "amount"), *readers]


def chains(number):
    """Tables in chains of ten, each with the columns of the one before it."""
    for n in range(number):
        yield with_columns(table(f"t{n:04}"), "id", "day", "amount")
        if n % 10:
            yield derived(table(f"t{n:04}"), table(f"t{n - 1:04}"), columns=["id", "amount"])


def steps(number, width=10):
    """The tasks of a DAG in layers of `width`. Each waits for two of the layer before it, and has run once."""
    for n in range(number):
        before = {n - width, n - width - n % width + (n + 1) % width} if n >= width else ()
        yield job(task(f"step_{n:03}"), after=[task(f"step_{each:03}") for each in sorted(before)])
        yield from run(f"run_{n:03}", task(f"step_{n:03}"), "SUCCESS", START_MS + n)


def load_public(sandbox):
    """The files hold a few obsolete records, and patches that the server refuses. All the rest is stored."""
    with MetahubRestEmitter(sandbox.url) as emitter:
        for path in sorted(shared("data/public/metadata").glob("*.json")):
            with path.open("rb") as file, suppress(RejectedError):
                records = (record for record in read_records(file) if not isinstance(record, Exception))
                emitter.emit_all(each for record in records for each in record)
