"""The triggers of deferred sensors. Airflow's database holds their paths and arguments across upgrades."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.hooks.connection.lookup import find_connection_async
from airflow_provider_metahub.triggers.thread import OwnThread
from airflow_provider_metahub.triggers.waits import CheckWait, EventWait, Wait

# A read of Kafka lasts its full time even when an event comes, so this bounds the delay.
LONGEST_READ_SECONDS = 5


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
                outcome = {"result": json.dumps(await self._find())}
            except MetahubError as error:
                if self.silent_fail:
                    self.log.error("%s; still waiting, because silent_fail is set", error)
                    await self._pause()
                    continue
                outcome = {"error": str(error)}
            yield TriggerEvent(outcome)
            return

    async def _find(self) -> Any:
        connection = await find_connection_async(self.conn_id)
        with OwnThread() as thread:
            wait = await thread.call(lambda: thread.resources.enter_context(self._open(connection)))
            while (found := await thread.call(wait.look)) is None:
                if not wait.is_streaming:
                    await self._pause()
            return found

    async def _pause(self) -> None:
        await asyncio.sleep(max(self.poke_interval, 1))

    def _open(self, connection: Any) -> Wait:
        raise NotImplementedError


class EventWaitTrigger(WaitTrigger):
    def _open(self, connection: Any) -> Wait:
        return EventWait(connection, read_seconds=min(max(self.poke_interval, 1), LONGEST_READ_SECONDS), **self.wait)


class CheckWaitTrigger(WaitTrigger):
    def _open(self, connection: Any) -> Wait:
        from airflow_provider_metahub.transport.checks import CHECKS

        return CheckWait(connection, CHECKS[self.wait["kind"]].parse(self.wait["check"], "the deferred check"))
