"""`metahub outbox`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from airflow_provider_metahub._compat.processes import read_connections_from_database
from airflow_provider_metahub.config.printable import one_line
from airflow_provider_metahub.errors import ConfigError, InvalidRecordError

if TYPE_CHECKING:
    from airflow_provider_metahub.lineage.sending.outbox import Entry, Outbox


@click.group()
def outbox() -> None:
    """See and deliver the lineage that could not be sent. Uses Airflow's configuration."""
    read_connections_from_database()


@outbox.command("list")
def list_entries() -> None:
    """Show what is waiting, oldest first, and what was set aside and why."""
    box = _open()
    entries = box.all_entries()
    waiting, aside = ([one for one in entries if (one.state == "aside") is wanted] for wanted in (False, True))
    for entry in waiting:
        click.echo(_line(box, entry))
    for entry in aside:
        mark = box.mark_of(entry)
        click.echo(_line(box, entry))
        click.echo(one_line(f"  set aside as {entry.name}: {mark.reason if mark else 'no reason is recorded'}"))
    size = sum(entry.size_bytes for entry in waiting)
    counts = f"{box.dropped():,} were dropped" + (f"; {len(aside):,} are set aside" if aside else "")
    click.echo(one_line(f"{len(waiting):,} entries of {size:,} bytes wait in {box.location}; {counts}"))


@outbox.command()
def drain() -> None:
    """Deliver what is waiting. Exit 1 if anything stays or is set aside."""
    from airflow_provider_metahub.plugin.runtime import drain_outbox

    click.echo(one_line(str(drain_outbox())))


@outbox.command()
@click.argument("names", nargs=-1)
def replay(names: tuple[str, ...]) -> None:
    """Try again what was set aside: these entries, or all. Exit 1 unless all arrive."""
    from airflow_provider_metahub.plugin.runtime import drain_outbox

    box = _open()
    entries = _chosen(box, names)
    for entry in entries:
        box.unmark(entry)
    click.echo(one_line(str(drain_outbox({entry.name for entry in entries}))))


@outbox.command()
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every entry that was set aside.")
def discard(names: tuple[str, ...], every: bool) -> None:
    """Delete entries that were set aside. Their lineage is then lost."""
    if bool(names) == every:
        raise click.UsageError("give either names of entries or --all")
    box = _open()
    entries = _chosen(box, names)
    for entry in entries:
        box.remove(entry)
    click.echo(f"{len(entries):,} entries discarded")


def _open() -> "Outbox":
    from airflow_provider_metahub.plugin.runtime import open_outbox, read_settings

    return open_outbox(read_settings())


def _chosen(box: "Outbox", names: tuple[str, ...]) -> "list[Entry]":
    aside = {entry.name: entry for entry in box.all_entries() if entry.state == "aside"}
    if unknown := [name for name in names if name not in aside]:
        raise ConfigError(f"no entry {unknown[0]!r} is set aside; `metahub outbox list` names those that are")
    return [aside[name] for name in dict.fromkeys(names or aside)]


def _line(box: "Outbox", entry: "Entry") -> str:
    from airflow_provider_metahub.lineage.sending.outbox import UnreadableError

    try:
        subject = report.subject if (report := box.read(entry)) else "just delivered"
    except (InvalidRecordError, UnreadableError) as error:
        subject = f"cannot read {entry.name}: {error}"
    time = datetime.fromtimestamp(entry.time_ms / 1000, UTC)
    return one_line(f"{time:%Y-%m-%d %H:%M:%S}Z  {entry.conn_id}  {subject}")
