"""Blocking calls, kept off the triggerer's event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from typing import Any, TypeVar

from airflow_provider_metahub._closing import Closing

T = TypeVar("T")


class OwnThread(Closing):
    """One thread for one trigger: long polls would exhaust the loop's shared pool, which every trigger needs.

    What is put on `resources` is closed on that thread after the call in progress, so a cancel never waits for it.
    """

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="metahub-trigger")
        self.resources = ExitStack()

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        # The context tells Airflow which task's log a line belongs to.
        return await asyncio.wrap_future(self._executor.submit(copy_context().run, function, *arguments))

    def close(self) -> None:
        self._executor.submit(self.resources.close)
        self._executor.shutdown(wait=False)
