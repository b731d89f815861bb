"""`metahub sync`."""

import sys
from typing import Any

import click

from airflow_provider_metahub.cli.terminal import reading_dags
from airflow_provider_metahub.config.printable import one_line


@click.command()
@click.option("--history", type=click.IntRange(1, 36_500), metavar="DAYS", help="Add the runs of so many past days.")
@click.option("--prune", is_flag=True, help="Soft-delete the DAGs that no file has any more, with their tasks.")
@click.option(
    "--max-prune-percent",
    type=click.IntRange(0, 100),
    default=50,
    show_default=True,
    help="Prune nothing if a larger share of the DAGs would go.",
)
@click.option("-n", "--dry-run", is_flag=True, help="Print the changes, and write nothing.")
@click.option("--conn-id", help="The catalog to write to. By default each that lineage is sent to.")
@click.option("--no-progress", is_flag=True, help="Show no progress.")
def sync(history: int | None, conn_id: str | None, no_progress: bool, **options: Any) -> None:
    """Record every DAG and task in the catalog, with the lineage that the DAG files tell. No task is run."""
    with reading_dags(hides_progress=no_progress) as progress:
        from airflow_provider_metahub.lineage.sync.formats import dry_run_text
        from airflow_provider_metahub.lineage.sync.syncing import SyncOptions
        from airflow_provider_metahub.plugin.dag_files.commands import sync_dags

        results = list(sync_dags(conn_id, SyncOptions(**options), progress, history or 0))
    for synced in results:
        if synced.is_dry_run and (changes := dry_run_text(synced)):
            click.echo(changes)
        click.echo(synced)
        for problem in synced.shown_problems:
            click.echo(one_line(f"Error: {problem}"), err=True)
    sys.exit(1 if any(synced.problems for synced in results) else 0)
