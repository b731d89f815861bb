"""The `metahub` command. Exit 0 means that all was done, 1 that something failed, 2 bad usage or configuration."""

import atexit
import gc
import logging
import os
import sys
from functools import partial
from importlib import import_module
from typing import Any

import click

from airflow_provider_metahub import __version__
from airflow_provider_metahub.config.printable import one_entry, one_line
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import ConfigError, MetahubError

_COMMANDS = ["actions", "check", "coverage", "diff", "ingest", "outbox", "sandbox", "sync"]


class _Commands(click.Group):
    """Loads only the command that runs, and shows our errors as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MetahubError as error:
            click.echo(f"Error: {one_entry(redact(str(error)))}", err=True)
            ctx.exit(2 if isinstance(error, ConfigError) else 1)


class _OneLineRecord(logging.LogRecord):
    """Escapes in the record, since Airflow replaces our handler with its own when a command loads it."""

    def getMessage(self) -> str:
        return one_line(redact(super().getMessage()))


class _RedactingFormatter(logging.Formatter):
    """Covers the lines of libraries and of users' own classes too."""

    def format(self, record: logging.LogRecord) -> str:
        return one_entry(redact(super().format(record)))


def _tune_interpreter() -> None:
    """Saves a fifth of a short run's time."""
    # Imports and records make many objects and hardly any cycles; at exit there is no need to look for them at all.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Looking for pydantic's plugins reads the metadata of each of Airflow's packages.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


@click.group(cls=_Commands)
@click.version_option(__version__, prog_name="metahub")
@click.option("--debug", is_flag=True, help="Log in more detail.")
@click.pass_context
def main(ctx: click.Context, debug: bool) -> None:
    """Connect Airflow to a DataHub catalog."""
    _tune_interpreter()
    if ctx.invoked_subcommand in ("actions", "ingest"):
        # The official commands find users' own classes in the working directory too.
        sys.path.append("")
    ctx.call_on_close(partial(logging.setLogRecordFactory, logging.getLogRecordFactory()))
    logging.setLogRecordFactory(_OneLineRecord)
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    own = logging.getLogger("airflow_provider_metahub")
    ctx.call_on_close(partial(own.setLevel, own.level))
    own.setLevel(logging.DEBUG if debug else logging.INFO)
