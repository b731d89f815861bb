"""The triggers of deferred sensors. Airflow's database holds their paths and arguments across upgrades."""

import asyncio
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.hooks.connection.lookup import find_connection_async
from airflow_provider_metahub.triggers.event_options import filter_of
from airflow_provider_metahub.triggers.readers import shared_reader
from airflow_provider_metahub.triggers.waits import CheckWait, wait_for_event

# A check can take minutes, and would exhaust the loop's own pool, which every trigger needs.
_CHECKS = ThreadPoolExecutor(16, thread_name_prefix="metahub-check")


class WaitTrigger(BaseTrigger):
    """Looks until it finds, then fires `{"result": JSON text}` or `{"error": message}`. It keeps no state."""

    def __init__(self, conn_id: str, wait: dict[str, Any], poke_interval: float, silent_fail: bool) -> None:
        super().__init__()
        self.conn_id = conn_id
        self.wait = wait
        self.poke_interval = poke_interval
        self.silent_fail = silent_fail

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {name: getattr(self, name) for name in ("conn_id", "wait", "poke_interval", "silent_fail")}
        return f"{__name__}.{type(self).__name__}", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while True:
            try:
                # As text, because Airflow's serialiser gives a meaning to some keys and an event may hold any.
                outcome = {"result": json.dumps(await self._find(await find_connection_async(self.conn_id)))}
            except MetahubError as error:
                if self.silent_fail:
                    self.log.error("%s; still waiting, because silent_fail is set", error)
                    await self._pause()
                    continue
                outcome = {"error": str(error)}
            yield TriggerEvent(outcome)
            return

    async def _pause(self) -> None:
        await asyncio.sleep(max(self.poke_interval, 1))

    async def _find(self, connection: Any) -> Any:
        raise NotImplementedError


class EventWaitTrigger(WaitTrigger):
    async def _find(self, connection: Any) -> Any:
        wanted, since = (
            filter_of(self.wait["event_type"], self.wait["event"]),
            datetime.fromisoformat(self.wait["since"]),
        )
        with await shared_reader(connection, wanted, since, self.wait["cursor"]) as reader:
            return (await wait_for_event(reader)).to_dict()


class CheckWaitTrigger(WaitTrigger):
    async def _find(self, connection: Any) -> Any:
        # The context tells Airflow which task's log a line belongs to.
        while not await asyncio.wrap_future(_CHECKS.submit(copy_context().run, self._look, connection)):
            await self._pause()
        return True

    def _look(self, connection: Any) -> bool | None:
        from airflow_provider_metahub.transport.checks import CHECKS

        with CheckWait(connection, CHECKS[self.wait["kind"]].parse(self.wait["check"], "the deferred check")) as wait:
            return wait.look()
