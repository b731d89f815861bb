"""How much of the example pipeline's true lineage each plugin records, with no change to the DAG."""

import json
import os
import re
import time
from pathlib import Path

from airflow_provider_metahub.model import Urn
from airflow_provider_metahub.sandbox import Sandbox
from benchmarks import table
from benchmarks.airflows import TOOLS, shop_database
from benchmarks.measure import ROOT
from benchmarks.receiver import Receiver
from tests.end_to_end.pipelines import EXAMPLES, pipeline_airflow
from tests.support.official import confined_environment

PIPELINES = ROOT / ".envs/pipelines/bin"
ORDERS = ("id", "country_code", "amount", "status")
TABLES = {
    *("revenue_orders.csv>load", "load>raw_orders", "raw_orders>build", "countries>build", "orders>build"),
    *("build>countries", "build>orders", "build>revenue", "revenue>check", "revenue>export", "export>report.csv"),
}
COLUMNS = {
    *(f"revenue_orders.csv.{name}>raw_orders.{name}" for name in ORDERS),
    *(f"raw_orders.{name}>orders.{name}" for name in ORDERS),
    *("countries.name>revenue.country", "orders.amount>revenue.total"),
    *(f"revenue.{name}>report.csv.{name}" for name in ("country", "total")),
}
# The breaker is ours, and has no edges.
_STAND_IN = "from airflow.providers.standard.operators.empty import EmptyOperator\n" + (
    "def AssertionCheckOperator(urn, **options): return EmptyOperator(**options)"
)


def run(folder: Path) -> None:
    columns = (f"{kind} edges: true, missing, wrong" for kind in ("Table", "Column"))
    table.heading("The lineage of `dags_examples/revenue.py`", "Plugin", *columns)
    for tool in ("official", "OpenLineage", "ours"):
        (folder / tool).mkdir()
        found = zip(recorded(tool, folder / tool), (TABLES, COLUMNS), strict=True)
        table.row(tool, *(f"{len(edges & true)}, {len(true - edges)}, {len(edges - true)}" for edges, true in found))


def recorded(tool: str, folder: Path) -> tuple[set[str], set[str]]:
    python, _, settings = TOOLS[tool]
    python = PIPELINES / "python" if tool == "ours" else python
    env = confined_environment(folder / "guard") | {
        "PATH": os.pathsep.join([str(python.parent), str(PIPELINES), os.environ["PATH"]])
    }
    source = re.sub(r"from airflow_provider_metahub.*", _STAND_IN, (EXAMPLES / "revenue.py").read_text())
    with Sandbox() as sandbox, Receiver() as receiver:
        if tool == "OpenLineage":
            settings = settings | {"openlineage.transport": json.dumps({"type": "http", "url": receiver.url})}
        with pipeline_airflow(python, settings, shop_database(), folder / "home", env) as airflow:
            airflow.add_connection("metahub_default", "metahub_rest", host=sandbox.url)
            airflow.add_connection("catalog_rest", "datahub-rest", host=sandbox.url)
            airflow.add_dags(revenue=source)
            airflow.trigger("metahub_revenue", {"report": f"file://{folder}/report.csv"}).succeed()
            progress = None
            while progress != (progress := (len(sandbox.requests), receiver.requests)):
                time.sleep(10)
        return in_events(receiver) if tool == "OpenLineage" else in_catalog(sandbox)


def in_catalog(sandbox: Sandbox) -> tuple[set[str], set[str]]:
    def field(urn: str) -> str:
        dataset, column = Urn.parse(urn).parts
        return f"{short(Urn.parse(dataset).parts[1])}.{column}"

    tables, columns = set(), set()
    for job in sandbox.urns("dataJob"):
        aspect, task_id = sandbox.aspect(job, "dataJobInputOutput") or {}, Urn.parse(job).parts[1]
        tables |= {f"{short(Urn.parse(urn).parts[1])}>{task_id}" for urn in aspect.get("inputDatasets", ())}
        tables |= {f"{task_id}>{short(Urn.parse(urn).parts[1])}" for urn in aspect.get("outputDatasets", ())}
        entries = aspect.get("fineGrainedLineages", ())
        columns |= {
            f"{field(up)}>{field(down)}" for one in entries for up in one["upstreams"] for down in one["downstreams"]
        }
    return tables, columns


def in_events(receiver: Receiver) -> tuple[set[str], set[str]]:
    tables, columns = set(), set()
    receiver.bodies.seek(0)
    for event in map(json.loads, receiver.bodies):
        # A hook's statement is a job of its own, named after its task.
        task_id = event["job"]["name"].partition(".")[2].partition(".")[0]
        tables |= {f"{short(one['name'])}>{task_id}" for one in event.get("inputs", ())}
        for output in event.get("outputs", ()):
            tables.add(f"{task_id}>{short(output['name'])}")
            for name, made in output.get("facets", {}).get("columnLineage", {}).get("fields", {}).items():
                columns |= {
                    f"{short(one['name'])}.{one['field']}>{short(output['name'])}.{name}" for one in made["inputFields"]
                }
    return tables, columns


def short(name: str) -> str:
    """Each tool has its own way to spell where a table or a file is."""
    return name.rpartition("/")[2] if name.endswith(".csv") else name.rpartition(".")[2]
