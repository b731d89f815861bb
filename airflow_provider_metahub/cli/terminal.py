"""The progress bar, and keeping standard output for a command's own result."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from airflow_provider_metahub.config.printable import one_line

_PACKAGE = "airflow_provider_metahub"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Gives a function that takes what is being done, and the fraction of it that is, if that is known."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    terminal = sys.stderr
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)

        def show(doing: str, done: float | None) -> None:
            bar.update(task, description=one_line(doing), total=None if done is None else 1, completed=done or 0)

        with _log_above_the_bar(terminal):
            yield show


@contextmanager
def reading_dags(*, hides_progress: bool) -> Iterator[Callable[[str, int, int], None]]:
    """Sets Airflow up for a command that imports DAG files. What they or Airflow print goes to standard error."""
    from airflow_provider_metahub._compat.processes import read_connections_from_database

    read_connections_from_database()
    if not logging.getLogger(_PACKAGE).isEnabledFor(logging.DEBUG):
        # With no database, as in CI, Airflow logs a traceback for each Variable that it does not find.
        os.environ.setdefault("AIRFLOW__LOGGING__LOGGING_LEVEL", "CRITICAL")
    with _output_to_stderr(), _own_warnings_kept():
        if hides_progress or not sys.stderr.isatty():
            yield lambda *_: None
        else:
            with progress_bar() as show:
                yield lambda doing, done, total: show(doing, done / total if total else None)


@contextmanager
def _own_warnings_kept() -> Iterator[None]:
    """Airflow is about to replace the command's log handler with one that we have just silenced."""
    own, handlers = logging.getLogger(_PACKAGE), list(logging.root.handlers)
    before = own.handlers, own.propagate
    own.handlers, own.propagate = handlers, False
    try:
        yield
    finally:
        own.handlers, own.propagate = before


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """That of child processes too."""
    sys.stdout.flush()
    own = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(own, 1)
        os.close(own)


@contextmanager
def _log_above_the_bar(terminal: Any) -> Iterator[None]:
    # The bar has replaced sys.stderr with a stream that prints above it, but log handlers hold the old one.
    in_use = {*logging.root.handlers, *logging.getLogger(_PACKAGE).handlers}
    handlers = [each for each in in_use if isinstance(each, logging.StreamHandler) and each.stream is terminal]
    for handler in handlers:
        handler.setStream(sys.stderr)
    try:
        yield
    finally:
        for handler in handlers:
            handler.setStream(terminal)
