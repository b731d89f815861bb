"""How long users wait on the DataHub that DATAHUB_GMS_URL names. What this writes there is removed at the end."""

import json
import os
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from airflow_provider_metahub.transport import MetahubClient
from benchmarks import table
from benchmarks.airflows import Installation, shop_database
from benchmarks.files import ingest, workload
from benchmarks.measure import OFFICIAL, OURS
from tests.support import wire
from tests.support.catalog import LEFTOVERS, Catalog, open_catalog

PROPOSALS, ROUNDS = 1_500, 3
SIDES = {"official": (OFFICIAL, {}), "ours": (OURS, {}), "ours, skipping": (OURS, {"skip_unchanged": True})}
DAGS = {"plain_8": "no SQL", "sql_8": "one INSERT"}
_POLLED_URNS, _POLL_SECONDS = 20, 0.2


def run(folder: Path) -> None:
    if not os.environ.get("DATAHUB_GMS_URL"):
        print("\nNothing is measured on a real server, since DATAHUB_GMS_URL is not set.")
        return
    try:
        with open_catalog("datahub") as catalog, MetahubClient(catalog.url, catalog.token) as client:
            ingestion(folder, catalog, client)
            tasks(folder, catalog)
    finally:
        LEFTOVERS.remove()


def ingestion(folder: Path, catalog: Catalog, client: MetahubClient) -> None:
    text, seconds = workload(folder, PROPOSALS).read_text(), {side: [] for side in SIDES}
    # The first round lets the server compile its hot paths.
    for number in range(1 + ROUNDS):
        for index, side in enumerate(SIDES):
            path, own = folder / "records.json", catalog.name(f"r{number}{index}")
            path.write_text(text.replace("warehouse.", f"{own}.").replace("urn:li:tag:", f"urn:li:tag:{own}"))
            times = [until_stored(path, side, catalog, client) for _ in ("first", "again")]
            seconds[side] += [times] if number else []
    table.heading(f"Seconds until {PROPOSALS:,} proposals are stored, on a real server", "Work", *SIDES)
    for index, work in enumerate(["First ingestion", "The same again, unchanged"]):
        theirs, *ours = (median(times[index] for times in seconds[side]) for side in SIDES)
        table.row(work, f"{theirs:.1f}", *(f"{own:.1f} (**{theirs / own:.1f}x**)" for own in ours))


def until_stored(path: Path, side: str, catalog: Catalog, client: MetahubClient) -> float:
    """From the start of the command. The official one returns while its records wait in the server's queue."""
    (tool, options), wanted = SIDES[side], {}
    for record in json.loads(path.read_text()):
        wanted.setdefault(record["entityUrn"], []).append(record["aspectName"])
    await_indexing(catalog, client)
    began = time.time()
    ingest(tool, path, "datahub-rest", **catalog.rest, **options)
    ended = time.time()
    since_ms, urns = 0 if options else began * 1000, list(wanted)
    for start in reversed(range(0, len(urns), _POLLED_URNS)):
        page = {urn: wanted[urn] for urn in urns[start : start + _POLLED_URNS]}
        while not is_stored(client, page, since_ms):
            if tool is OURS or time.time() > began + 600:
                raise RuntimeError(f"{side}: not all was stored")
            time.sleep(_POLL_SECONDS)
            ended = time.time()
    return ended - began


def is_stored(client: MetahubClient, wanted: dict[str, list[str]], since_ms: float) -> bool:
    stored = client.get_versioned(wanted).values()
    fresh = [one for one in stored if one.system_metadata.get("lastObserved", 0) >= since_ms]
    return len(fresh) == sum(map(len, wanted.values()))


def await_indexing(catalog: Catalog, client: MetahubClient) -> None:
    """The server indexes changes in their order, and no run should pay for the one before it."""
    platform = f"marker{time.time_ns()}"
    catalog.send(wire.described("marker", catalog.dataset(platform=platform)))
    catalog.wait_for(lambda: list(client.search(platform=platform)), timeout=600)


def tasks(folder: Path, catalog: Catalog) -> None:
    shop, tools = shop_database(), ("off", "official", "ours")
    table.heading("Wall time of a task, on a real server", "Work", "With lineage off", "official", "ours")
    with ExitStack() as stack:
        airflows = [stack.enter_context(Installation(one, folder / one, shop, DAGS, real=catalog)) for one in tools]
        for dag_id, work in DAGS.items():
            rounds = [[airflow.run(dag_id, 0).wall_seconds for airflow in airflows] for _ in range(ROUNDS)]
            for airflow in airflows[1:]:
                catalog.wait_for(lambda: all(airflow.lineage(dag_id)))  # noqa: B023 - it is called at once
            table.row(work, *(f"{median(seconds):.2f} s" for seconds in zip(*rounds, strict=True)))
