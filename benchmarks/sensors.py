"""What deferred sensors cost the process that waits for them. The official packages have no such sensor."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import table
from scripts.servers import state
from tests.sensors.catalog import TRANSPORTS, Catalog
from tests.support import wire
from tests.support.services import Broker

IDLE_SECONDS = 10


def run(folder: Path) -> None:
    columns = "Threads", "Open files", "Polls a second", "CPU while idle", "Seconds from the last write until all fired"
    table.heading("Deferred sensors", "Sensors", *columns)
    for transport in TRANSPORTS:
        for count in (300, 5_000):
            with Catalog.on_kafka(Broker(state.running("kafka")), log_requests=True) as catalog:
                table.row(f"{count:,} over {transport}", *wait(catalog, transport, count, folder))


def wait(catalog: Catalog, transport: str, count: int, folder: Path) -> list[object]:
    settings = {"AIRFLOW_CONN_CATALOG": json.dumps(catalog.connection(transport)), "AIRFLOW_HOME": str(folder)}
    env = os.environ | settings | {"AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR"}
    command = [sys.executable, Path(__file__).with_name("probe") / "wait_for_events.py", str(count)]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def usage_after(seconds: float) -> list[float]:
            time.sleep(seconds)
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        cpu_before = usage_after(0)[2]
        while (cpu := usage_after(2)[2]) - cpu_before > 0.2:
            cpu_before = cpu
        catalog.sandbox.requests.clear()
        threads, files, cpu_after = usage_after(IDLE_SECONDS)
        polls = sum("events/poll" in one.path for one in catalog.sandbox.requests) / IDLE_SECONDS
        process.stdin.close()
        records = [wire.proposal(f"urn:li:tag:t{number}", "tagProperties", {"name": "n"}) for number in range(count)]
        for start in range(0, count, 100):
            wire.send(catalog.sandbox, *records[start : start + 100])
        written = time.monotonic()
        if json.loads(process.stdout.readline()) != count:
            raise RuntimeError("a sensor got another's event")
        late = time.monotonic() - written
    return [threads, files, f"{polls:.1f}", f"{(cpu_after - cpu) / IDLE_SECONDS:.1%}", f"{late:.1f}"]
