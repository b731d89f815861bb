"""A metadata file to REST and to Kafka."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import fastavro

from airflow_provider_metahub.model.avro import avro_schema
from airflow_provider_metahub.sandbox import Sandbox
from benchmarks import table
from benchmarks.measure import OFFICIAL, OURS, TOOLS, Cost, measure, typical
from benchmarks.receiver import Receiver
from scripts.servers import state
from tests.support.services import Broker

REPEATS = 3
# The official pipeline adds others of its own, such as keys for the tags.
WORKLOAD_ASPECTS = {"datasetProperties", "ownership", "globalTags", "schemaMetadata", "upstreamLineage"}

Result = tuple[Cost, set[bytes]]


def run(folder: Path) -> None:
    one, standard = workload(folder, 1), workload(folder, 20_000)
    table.comparison_heading("File ingestion")
    for mode in ("ASYNC_BATCH", "ASYNC", "SYNC"):
        compare(f"20,000 proposals to REST, {mode}", partial(to_rest, standard, mode=mode), 20_000)
    compare("20,000 proposals to Kafka", partial(to_kafka, standard), 20_000)
    compare("Start-up: one record", partial(to_rest, one), 1, official_repeats=9)

    large = workload(folder, 200_000)
    table.growth_heading("20,000 and 200,000 proposals")
    for work, deliver in {
        "To REST": to_rest,
        "To REST, 500 ms a request": partial(to_rest, latency_seconds=0.5),
        "To Kafka": to_kafka,
    }.items():
        table.growth(work, checked(deliver(standard, OURS), 20_000), checked(deliver(large, OURS), 200_000))


def workload(folder: Path, proposals: int) -> Path:
    path = folder / f"{proposals}.json"
    with path.open("w") as file:
        subprocess.run([sys.executable, TOOLS / "workload.py", str(max(1, proposals // 5))], stdout=file, check=True)
    if proposals < 5:
        path.write_text(json.dumps(json.loads(path.read_text())[:proposals]))
    return path


def compare(work: str, deliver: Callable[[list[Path]], Result], proposals: int, official_repeats: int = 1) -> None:
    # Ours run before and after each of theirs, since a shared machine changes its speed within a minute.
    theirs, ours = [], [deliver(OURS) for _ in range(REPEATS)]
    for _ in range(official_repeats):
        theirs.append(deliver(OFFICIAL))
        ours += [deliver(OURS) for _ in range(max(1, REPEATS // official_repeats))]
    if any(delivered != theirs[0][1] for _, delivered in ours):
        raise RuntimeError(f"{work}: the two tools delivered different aspects")
    table.comparison(work, *(typical([checked(result, proposals) for result in side]) for side in (theirs, ours)))


def checked(result: Result, proposals: int) -> Cost:
    if len(result[1]) != proposals:
        raise RuntimeError(f"{len(result[1])} of {proposals} proposals arrived")
    return result[0]


def to_rest(path: Path, tool: list[Path], mode: str = "ASYNC_BATCH", latency_seconds: float = 0) -> Result:
    with Receiver(latency_seconds) as receiver:
        cost = ingest(tool, path, "datahub-rest", server=receiver.url, mode=mode)
        return cost._replace(requests=receiver.requests), digests(receiver.aspects())


def to_kafka(path: Path, tool: list[Path]) -> Result:
    broker = Broker(state.running("kafka"))
    topic = broker.topic("proposals")
    with Sandbox(topics={"mcp": topic}) as registry:
        connection = {"bootstrap": broker.bootstrap, "schema_registry_url": registry.registry_url}
        cost = ingest(
            tool, path, "datahub-kafka", connection=connection, topic_routes={"MetadataChangeProposal": topic}
        )
    schema = fastavro.parse_schema(avro_schema("MetadataChangeProposal"))
    records: Any = (fastavro.schemaless_reader(BytesIO(one.value()[5:]), schema) for one in broker.messages(topic))
    return cost, digests((one["entityUrn"], one["aspectName"], json.loads(one["aspect"]["value"])) for one in records)


def ingest(tool: list[Path], path: Path, sink: str, **options: object) -> Cost:
    recipe = path.with_suffix(".yml")
    source = {"type": "file", "config": {"path": str(path)}}
    recipe.write_text(json.dumps({"source": source, "sink": {"type": sink, "config": options}}))
    return measure(*tool, "ingest", "-c", recipe)


def digests(aspects: Iterable[tuple[str, str, Any]]) -> set[bytes]:
    return {
        hashlib.sha256(json.dumps(aspect, sort_keys=True).encode()).digest()
        for aspect in aspects
        if aspect[1] in WORKLOAD_ASPECTS
    }
