"""`metahub outbox`."""

from datetime import UTC, datetime

import click

from airflow_provider_metahub._compat.processes import read_connections_from_database
from airflow_provider_metahub.errors import InvalidRecordError


@click.group()
def outbox() -> None:
    """See and deliver the lineage that could not be sent. Uses Airflow's configuration."""
    read_connections_from_database()


@outbox.command("list")
def list_entries() -> None:
    """Show what is waiting, oldest first."""
    from airflow_provider_metahub.lineage.report import Report
    from airflow_provider_metahub.plugin.runtime import open_outbox, read_settings

    box = open_outbox(read_settings())
    entries = box.entries()
    for entry in entries:
        try:
            subject = Report.decode(emission).subject if (emission := box.read(entry)) else "just delivered"
        except InvalidRecordError as error:
            subject = f"cannot read {entry.name}: {error}"
        click.echo(
            f"{datetime.fromtimestamp(entry.time_ms / 1000, UTC):%Y-%m-%d %H:%M:%S}Z  {entry.conn_id}  {subject}"
        )
    size = sum(entry.size_bytes for entry in entries)
    click.echo(f"{len(entries):,} entries of {size:,} bytes wait in {box.location}; {box.dropped():,} were dropped")


@outbox.command()
def drain() -> None:
    """Deliver what is waiting. Exit 1 if anything stays or is rejected."""
    from airflow_provider_metahub.plugin.runtime import drain_outbox

    click.echo(drain_outbox())
