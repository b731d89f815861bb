"""`metahub check`."""

import sys
import textwrap

import click

from airflow_provider_metahub.config.printable import one_line
from airflow_provider_metahub.config.secrets import redact

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}
_INDENT = " " * 18


@click.command()
@click.option("--conn-id", "conn_ids", multiple=True, help="Check only this connection. May be repeated.")
def check(conn_ids: tuple[str, ...]) -> None:
    """Tell why lineage is not arriving. Run it where Airflow's tasks run. Exit 1 if a check fails."""
    from airflow_provider_metahub._compat.processes import read_connections_from_database

    read_connections_from_database()
    from airflow_provider_metahub.cli.diagnosis import diagnose_connections, diagnose_lineage

    failed = False
    for finding in diagnose_connections(conn_ids) if conn_ids else diagnose_lineage():
        failed |= finding.verdict == "FAIL"
        verdict = click.style(f"{finding.verdict:<6}", fg=_COLOURS[finding.verdict])
        click.echo(f"{verdict}{finding.subject:<12}{_wrapped(finding.text)}")
        if finding.remedy:
            click.echo(_INDENT + _wrapped(f"-> {finding.remedy}"))
    sys.exit(int(failed))


def _wrapped(text: str) -> str:
    lines = textwrap.wrap(redact(text), 100, break_long_words=False, break_on_hyphens=False)
    return f"\n{_INDENT}".join(map(one_line, lines))
