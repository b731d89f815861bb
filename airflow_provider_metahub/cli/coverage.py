"""`metahub coverage`."""

from collections import Counter
from itertools import groupby

import click

from airflow_provider_metahub.config.printable import one_line
from airflow_provider_metahub.errors import ConfigError


@click.command()
@click.argument("dag_ids", nargs=-1)
@click.option("--conn-id", help="The catalog to read. By default the first that lineage is sent to.")
def coverage(dag_ids: tuple[str, ...], conn_id: str | None) -> None:
    """List, by DAG and operator, the tasks with no lineage or no column edges, and why."""
    from airflow_provider_metahub._compat.processes import read_connections_from_database

    read_connections_from_database()
    from airflow_provider_metahub.lineage import coverage as covering
    from airflow_provider_metahub.plugin.runtime import AirflowRuntime, read_settings
    from airflow_provider_metahub.transport import MetahubClient

    settings = read_settings()
    with MetahubClient.from_config(AirflowRuntime(settings).rest_config(conn_id or settings.conn_ids[0])) as client:
        tasks = covering.coverage(client, settings, dag_ids)
    if unknown := sorted(set(dag_ids) - {task.dag_id for task in tasks}):
        raise ConfigError(
            f"the catalog has no task of DAG {unknown[0]!r}; a DAG is recorded when it first runs, or by `metahub sync`"
        )
    for dag_id, of_dag in groupby((task for task in tasks if task.reason), lambda task: task.dag_id):
        click.echo(one_line(dag_id))
        for operator, of_operator in groupby(of_dag, lambda task: task.operator):
            click.echo(one_line(f"  {operator}"))
            for task in of_operator:
                click.echo(one_line(f"    {task.task_id}: {task.verdict}. {task.reason}."))
    counts = Counter(task.verdict for task in tasks)
    click.echo(
        f"{len(tasks):,} tasks: {counts[covering.COMPLETE]:,} with lineage, {counts[covering.NO_COLUMNS]:,} with no "
        f"columns, {counts[covering.NO_LINEAGE]:,} with no lineage, {counts[covering.NO_DATA]:,} that move no data"
    )
