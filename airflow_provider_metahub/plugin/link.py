"""Links into DataHub's web pages: "Open in catalog" on every task, and those in a task's log."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from airflow.providers.common.compat.sdk import BaseOperatorLink

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage.guards import contained, within

_LOOKUP_SECONDS = 10
_SERVER_PORT, _FRONTEND_PORT = 8080, 9002
_MAX_LINKS = 10


class CatalogLink(BaseOperatorLink):
    name = "Open in catalog"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        """Empty, which disables the link, for a DAG that is not recorded or where no address is known."""
        with contained("making the catalog link"):
            from airflow_provider_metahub.plugin.runtime import read_settings

            settings = read_settings()
            if settings.dag_filter_str.allowed(ti_key.dag_id):
                site = settings.catalog_url or frontend_of(
                    within(_LOOKUP_SECONDS, "a lookup", lambda: _first_server(settings, settings.conn_ids))
                )
                urn = settings.job_urn(ti_key.dag_id, ti_key.task_id)
                return f"{site.rstrip('/')}/tasks/{quote(urn, safe='')}" if site else ""
        return ""


def with_links(urns: Iterable[str], conn_id: str) -> str:
    """Text to append to a task's log line: the first URNs, one a line, each with its page if that is known."""
    from airflow_provider_metahub.config.printable import one_line
    from airflow_provider_metahub.model.pages import page_of

    site, lines = catalog_site(conn_id), dict[str, str]()
    for urn in urns:
        if urn not in lines and len(lines) == _MAX_LINKS:
            return "".join([*lines.values(), "\n  and more"])
        lines[urn] = f"\n  {one_line(urn)} {(site and page_of(site, urn)) or ''}".rstrip()
    return "".join(lines.values())


def catalog_site(conn_id: str | None = None, *, server: str | None = None) -> str:
    """The web pages of a connection's catalog or a server's, by default of lineage's. Empty if they are not known.

    It looks connections up, so it is for a task's own process. It never raises.
    """
    with contained("making the catalog link"):
        from airflow_provider_metahub.plugin.runtime import read_settings

        settings = read_settings()
        server = server or _first_server(settings, [conn_id] if conn_id else settings.conn_ids)
        if settings.catalog_url and not (server and _is_another_catalog(settings, server)):
            return settings.catalog_url.rstrip("/")
        return frontend_of(server)
    return ""


def frontend_of(server: str) -> str:
    """Where DataHub's web pages usually are, given its metadata server."""
    url = urlsplit(server)
    if url.path.endswith("/gms"):
        return server.removesuffix("/gms").removesuffix("/api")
    if url.port == _SERVER_PORT:
        return url._replace(netloc=f"{url.netloc.rpartition(':')[0]}:{_FRONTEND_PORT}").geturl()
    return server


def _is_another_catalog(settings: Any, server: str) -> bool:
    """`catalog_url` belongs to the catalog that lineage is sent to."""
    return _first_server(settings, settings.conn_ids) not in ("", server)


def _first_server(settings: Any, conn_ids: Iterable[str]) -> str:
    from airflow_provider_metahub.hooks.connection.fields import extra_of, is_kafka, rest_options
    from airflow_provider_metahub.plugin.runtime import find_lineage_connection

    for conn_id in conn_ids:
        # Whatever uses a connection that is missing or wrong says so, and a link need not say it again.
        with suppress(ConfigError):
            connection = find_lineage_connection(settings, conn_id)
            match extra_of(connection).get("rest_fallback") if is_kafka(connection) else rest_options(connection):
                case {"server": str(server)} if "@" not in server:
                    return server.strip().rstrip("/")
    return ""
