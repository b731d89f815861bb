"""`metahub ingest`."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import click

from airflow_provider_metahub._compat.processes import read_connections_from_database
from airflow_provider_metahub.cli.terminal import progress_bar

if TYPE_CHECKING:
    from io import TextIOWrapper

    from airflow_provider_metahub.ingestion import Pipeline


@click.command()
@click.option("-c", "--config", "path", required=True, help="The recipe: YAML, JSON or TOML; - for standard input.")
@click.option("--conn-id", help="The Airflow connection to write to, if the recipe names no server.")
@click.option("-n", "--dry-run", is_flag=True, help="Read, transform and check, but write nothing.")
@click.option("--preview", is_flag=True, help="Stop after the first few records, and keep no state.")
@click.option("--preview-workunits", type=click.IntRange(1), default=10, show_default=True, help="How many.")
@click.option("--test-source-connection", is_flag=True, help="Only check that the source can be read.")
@click.option("--report-to", metavar="FILE", help="Write the report to this file as JSON.")
@click.option("--no-default-report", is_flag=True, help="Leave the run out of DataHub's ingestion history.")
@click.option("--strict-warnings/--no-strict-warnings", help="Exit 1 after a warning too.")
@click.option("--no-progress", "--no-spinner", is_flag=True, help="Show no progress.")
def ingest(path: str, conn_id: str | None, test_source_connection: bool, **options: Any) -> None:
    """Run an ingestion recipe."""
    from airflow_provider_metahub.config.files import MAX_CONFIG_BYTES, load_config, parse_config
    from airflow_provider_metahub.ingestion import Pipeline

    # The console sink writes JSON, which is UTF-8 whatever the locale.
    cast("TextIOWrapper", sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    recipe = (
        parse_config(sys.stdin.buffer.read(MAX_CONFIG_BYTES + 1), "the recipe") if path == "-" else load_config(path)
    )
    if test_source_connection:
        Pipeline.test_source_connection(recipe, resolve_connection=_airflow_connection)
        click.echo("The source can be read.")
        return
    pipeline = Pipeline.create(
        recipe,
        dry_run=options["dry_run"],
        preview_mode=options["preview"],
        preview_workunits=options["preview_workunits"],
        report_to=options["report_to"],
        history=not options["no_default_report"],
        default_sink=partial(_connection_sink, conn_id) if conn_id else None,
        resolve_connection=_airflow_connection,
    )
    with _stop_on_signals(pipeline), _progress(hidden=options["no_progress"]) as show:
        pipeline.run(on_progress=show)
    sys.exit(pipeline.pretty_print_summary(warnings_as_failure=options["strict_warnings"]))


def _airflow_connection(conn_id: str) -> Any:
    read_connections_from_database()
    from airflow_provider_metahub.hooks.connection.lookup import find_connection

    return find_connection(conn_id)


def _connection_sink(conn_id: str) -> Any:
    read_connections_from_database()
    from airflow_provider_metahub.hooks import MetahubHook

    return MetahubHook(conn_id).config


@contextmanager
def _stop_on_signals(pipeline: Pipeline) -> Iterator[None]:
    from airflow_provider_metahub.ingestion.pipeline import DRAIN_SECONDS

    # A second signal ends the wait for pending records.
    drain_seconds = iter([DRAIN_SECONDS])

    def stop(*_: object) -> None:
        pipeline.stop(next(drain_seconds, 0))

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress(hidden: bool) -> Iterator[Callable[[Pipeline], None] | None]:
    """A bar on a terminal; elsewhere None, which leaves the pipeline to log a line now and then."""
    if hidden or not sys.stderr.isatty():
        yield (lambda _: None) if hidden else None
        return
    with progress_bar() as show:
        yield lambda pipeline: show(pipeline.progress(), pipeline.source.report.fraction_done)
