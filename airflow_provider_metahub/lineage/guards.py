"""Keeps lineage from harming Airflow: no failure gets out, and no call is waited for beyond its time.

A call on a thread of its own can be walked away from, which bounds what has no timeout, such as a name lookup. It also
keeps a connection lookup off Airflow's own thread, whose database session the lookup would commit and close.
"""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

from airflow_provider_metahub.errors import MetahubError, UnavailableError

log = logging.getLogger(__name__)

T = TypeVar("T")


@contextmanager
def contained(doing: str) -> Iterator[None]:
    """Log a failure, and let it go no further."""
    try:
        yield
    except MetahubError as error:
        log.error("Metahub failed at %s: %s", doing, error)
    except Exception:
        log.exception("Metahub failed at %s", doing)


def begin(function: Callable[[], T]) -> "Future[T]":
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:  # noqa: BLE001 - raised again by whoever takes the result
            future.set_exception(error if isinstance(error, Exception) else RuntimeError(repr(error)))

    # An executor's threads are joined at exit, so one that hangs would keep the process alive.
    Thread(target=copy_context().run, args=(run,), name="metahub-call", daemon=True).start()
    return future


def result_of(future: "Future[T]", seconds: float, what: str) -> T:
    try:
        return future.result(seconds)
    except TimeoutError:
        raise UnavailableError(f"{what} did not finish in time") from None


def within(seconds: float, what: str, function: Callable[[], T]) -> T:
    return result_of(begin(function), seconds, what)
