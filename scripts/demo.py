"""Runs example DAGs in a real Airflow and the sandbox, and prints what the catalog holds and a change would break."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from airflow_provider_metahub.model import TagsPatch, Urn, make_dataset_urn
from airflow_provider_metahub.model.aspects import DataJobInputOutput, SchemaMetadata, UpstreamLineage
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter
from tests.support.airflow_server import AirflowServer

EXAMPLES = Path(__file__).parents[1] / "dags_examples"
REVENUE = make_dataset_urn("sqlite", "shop.revenue")


def main(home: Path) -> None:
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    print("Starting the sandbox and Airflow")
    with (
        Sandbox(database=home / "catalog.db") as sandbox,
        AirflowServer(sys.executable, {"metahub.enabled": True}, home=home / "airflow") as airflow,
        MetahubClient(sandbox.url) as client,
    ):
        airflow.add_connection("metahub_default", "metahub_rest", host=sandbox.url)
        airflow.add_connection("shop", "sqlite", host=str(home.absolute() / "shop.db"))
        airflow.add_dags(EXAMPLES / "shop.py", EXAMPLES / "wait_for_tag.py")
        print("Running dags_examples/shop.py")
        airflow.trigger("metahub_shop").succeed()
        show_datasets(client)
        show_lineage(client)
        show_reactions(sandbox, airflow)
        print("\nTo see the graph afterwards, run this and open the address that it prints:")
        print(f"\n    .venv/bin/metahub sandbox --database {home}/catalog.db")
        show_diff(airflow, home / "pull_request")


def show_datasets(client: MetahubClient) -> None:
    print("\nDatasets")
    for urn in sorted(client.search("dataset")):
        schema = client.get_aspect(urn, SchemaMetadata)
        columns = f" ({', '.join(field.fieldPath for field in schema.fields)})" if schema else ""
        print(f"  {name(urn)}{columns}")


def show_lineage(client: MetahubClient) -> None:
    columns = []
    print("\nLineage of tasks")
    for urn in sorted(client.search("dataJob")):
        if lineage := client.get_aspect(urn, DataJobInputOutput):
            reads, writes = (
                ", ".join(name(edge.destinationUrn) for edge in edges or ())
                for edges in (lineage.inputDatasetEdges, lineage.outputDatasetEdges)
            )
            columns += lineage.fineGrainedLineages or ()
            if reads or writes:
                print(f"  {reads} -> [{name(urn)}] -> {writes}")
    for aspects in client.get_aspects(client.search("dataset"), [UpstreamLineage]).values():
        columns += aspects["upstreamLineage"].fineGrainedLineages or ()
    print("\nLineage of columns")
    for upstream, downstream in sorted(
        {pair for edge in columns for pair in product(edge.upstreams, edge.downstreams)}
    ):
        print(f"  {name(upstream)} -> {name(downstream)}")


def show_reactions(sandbox: Sandbox, airflow: AirflowServer) -> None:
    print("\nStarting the sensor of dags_examples/wait_for_tag.py and the action of dags_examples/tag_action.yml")
    run = airflow.trigger("metahub_wait_for_tag", {"urn": REVENUE, "tag": "approved"})
    with action(sandbox, airflow.home) as output, MetahubRestEmitter(sandbox.url) as emitter:
        run.wait_for("wait_for_tag", "running")
        print(f"Adding the tag 'approved' to {name(REVENUE)}")
        emitter.emit(TagsPatch(REVENUE).add("approved"))
        print(f"  The sensor was released: {run.succeed().xcom('announce')}")
        sandbox.wait_for(lambda: "urn:li:tag:approved" in output.read_text())
        print(f"  The action fired; its output is in {os.path.relpath(output)}")


def show_diff(airflow: AirflowServer, folder: Path) -> None:
    shutil.copytree(airflow.dags_folder, folder)
    text = (folder / "shop.py").read_text()
    (folder / "shop.py").write_text(text.replace("(country, amount)", "(country)").replace(", SUM(o.total)", ""))
    print("\nA pull request stops filling revenue.amount. Before it is merged, `metahub diff` says:\n")
    command = [Path(sys.executable).with_name("metahub"), "diff", folder]
    print(subprocess.run(command, env=airflow.env, stdout=subprocess.PIPE, text=True, check=True).stdout)


@contextmanager
def action(sandbox: Sandbox, home: Path) -> Iterator[Path]:
    command = [Path(sys.executable).with_name("metahub"), "actions", "-c", EXAMPLES / "tag_action.yml"]
    env = os.environ | {"DATAHUB_GMS_URL": sandbox.url, "AIRFLOW_HOME": str(home), "PYTHONUNBUFFERED": "1"}
    output = home / "action.out"
    with output.open("w") as file, subprocess.Popen(command, env=env, stdout=file, stderr=file) as process:
        try:
            sandbox.wait_for(lambda: "reading PlatformEvent_v1" in output.read_text())
            yield output
        finally:
            process.terminate()


def name(urn: str) -> str:
    entity_type, parts = Urn.parse(urn)
    if entity_type == "schemaField":
        return f"{name(parts[0])}.{parts[1]}"
    return f"{Urn.parse(parts[0]).parts[0]}:{parts[1]}" if entity_type == "dataset" else parts[1]


if __name__ == "__main__":
    main(Path(".demo"))
