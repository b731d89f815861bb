"""`metahub diff`."""

import logging
import sys
from pathlib import Path

import click

from airflow_provider_metahub.cli.terminal import reading_dags
from airflow_provider_metahub.errors import ConfigError, MetahubError

log = logging.getLogger(__name__)


@click.command()
@click.argument("dags", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--format", "form", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option("--fail-on-break", is_flag=True, help="Exit 1 if something depends on what is removed.")
@click.option("--conn-id", help="The catalog to read. By default the first that lineage is sent to.")
@click.option("--no-progress", is_flag=True, help="Show no progress.")
def diff(dags: Path | None, form: str, fail_on_break: bool, conn_id: str | None, no_progress: bool) -> None:
    """Compare the DAG files with the catalog, and list what their changes would break.

    DAGS is a folder or a file; by default, this Airflow's DAGs. Nothing is written. Any error exits 2.
    """
    # Exit 1 is kept for a break.
    try:
        with reading_dags(hides_progress=no_progress) as progress:
            from airflow_provider_metahub.lineage.sync import formats
            from airflow_provider_metahub.plugin.dag_files.commands import diff_dags

            found = diff_dags(dags, conn_id, progress)
    except MetahubError as error:
        raise ConfigError(str(error)) from None
    except Exception as error:
        log.exception("The diff failed")
        raise ConfigError(f"the diff failed ({type(error).__name__})") from None
    render = {"text": formats.as_text, "markdown": formats.as_markdown, "json": formats.as_json}[form]
    click.echo(render(found).encode(errors="backslashreplace"))
    sys.exit(1 if fail_on_break and found.breaks else 0)
