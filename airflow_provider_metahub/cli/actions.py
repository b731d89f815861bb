"""`metahub actions`: run pipelines that react to catalog events, or replay the events that failed."""

import logging
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from airflow_provider_metahub.config.printable import one_line
from airflow_provider_metahub.errors import ConfigError

if TYPE_CHECKING:
    from airflow_provider_metahub.actions import ActionPipeline

log = logging.getLogger(__name__)

_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_config_option = click.option(
    "-c", "--config", "paths", multiple=True, metavar="FILE", help="An action config; repeat it for more pipelines."
)


@click.group(invoke_without_command=True)
@_config_option
@click.pass_context
def actions(ctx: click.Context, paths: tuple[str, ...]) -> None:
    """Run action pipelines until SIGTERM or Ctrl-C."""
    if ctx.invoked_subcommand:
        return
    from airflow_provider_metahub.actions import PipelineManager

    with _pipelines(paths) as pipelines, _on_signal(pipelines):
        ctx.exit(0 if PipelineManager(pipelines).run() else 1)


@actions.command()
@_config_option
@click.pass_context
def replay(ctx: click.Context, paths: tuple[str, ...]) -> None:
    """Run the failed-events log through its pipeline again."""
    given_before = ctx.parent.params["paths"] if ctx.parent else ()
    with _pipelines((*given_before, *paths)) as pipelines, _on_signal(pipelines):
        emptied = list(map(_replay, pipelines))
    ctx.exit(0 if all(emptied) else 1)


def _replay(pipeline: "ActionPipeline") -> bool:
    left = pipeline.replay()
    counts = pipeline.counts()
    click.echo(f"{one_line(pipeline.name)}: read {counts['seen']}, matched {counts['matched']}, {left} left in the log")
    return not left


@contextmanager
def _pipelines(paths: Sequence[str]) -> Iterator[list["ActionPipeline"]]:
    """Every config is checked before any pipeline starts."""
    if not paths:
        raise click.UsageError("Missing option '-c' / '--config'.")
    with ExitStack() as stack:
        pipelines = [stack.enter_context(pipeline) for pipeline in map(_create, paths) if pipeline]
        if not pipelines:
            raise ConfigError("No pipeline is enabled")
        yield pipelines


def _create(path: str) -> "ActionPipeline | None":
    from airflow_provider_metahub.actions import ActionPipeline
    from airflow_provider_metahub.actions.config import is_enabled
    from airflow_provider_metahub.config import load_config

    config = load_config(path)
    try:
        if is_enabled(config):
            return ActionPipeline.create(config)
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None
    click.echo(f"{one_line(path)} is not enabled; passing over it", err=True)
    return None


@contextmanager
def _on_signal(pipelines: Sequence["ActionPipeline"]) -> Iterator[None]:
    """The first signal stops cleanly. A second ends the process at once, which loses nothing either."""

    def handle(*_: Any) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        for pipeline in pipelines:
            pipeline.stop()
        log.info("Stopping after the event in hand")

    previous = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
