"""Runs the triggers of deferred sensors on one event loop, as a triggerer does. It reports when its input asks."""

import asyncio
import json
import os
import sys
import time
from datetime import UTC, datetime

from airflow_provider_metahub.triggers.deferred import EventWaitTrigger


async def main(count: int) -> None:
    async def wait(number: int) -> bool:
        urn = f"urn:li:tag:t{number}"
        event = json.dumps({"entityUrn": urn, "operation": "CREATE"})
        query = {"event_type": "EntityChangeEvent_v1", "event": event, "since": since, "cursor": None}
        fired = await anext(EventWaitTrigger("catalog", query, poke_interval=60, silent_fail=False).run())
        return json.loads(fired.payload["result"])["event"]["entityUrn"] == urn

    since, asked = datetime.now(UTC).isoformat(), asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(asked), sys.stdin)
    waits = asyncio.gather(*map(wait, range(count)))
    while await asked.readline():
        threads, files = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
        print(json.dumps([threads, files, time.process_time()]), flush=True)
    print(json.dumps(sum(await waits)), flush=True)


asyncio.run(main(int(sys.argv[1])))
