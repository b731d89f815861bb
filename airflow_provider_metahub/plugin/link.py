"""The "Open in catalog" link on every task."""

from typing import Any
from urllib.parse import quote, urlsplit

from airflow.providers.common.compat.sdk import BaseOperatorLink

from airflow_provider_metahub.lineage.guards import contained, within

_LOOKUP_SECONDS = 10
_SERVER_PORT, _FRONTEND_PORT = 8080, 9002


class CatalogLink(BaseOperatorLink):
    name = "Open in catalog"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        """Empty, which disables the link, for a DAG that is not recorded or where no address is known."""
        with contained("making the catalog link"):
            from airflow_provider_metahub.plugin.runtime import read_settings

            settings = read_settings()
            if settings.dag_filter_str.allowed(ti_key.dag_id):
                site = settings.catalog_url or within(_LOOKUP_SECONDS, "a lookup", lambda: _first_site(settings))
                urn = settings.job_urn(ti_key.dag_id, ti_key.task_id)
                return f"{site.rstrip('/')}/tasks/{quote(urn, safe='')}" if site else ""
        return ""


def frontend_of(server: str) -> str:
    """Where DataHub's web pages usually are, given its metadata server."""
    url = urlsplit(server)
    if url.path.endswith("/gms"):
        return server.removesuffix("/gms").removesuffix("/api")
    if url.port == _SERVER_PORT:
        return url._replace(netloc=f"{url.netloc.rpartition(':')[0]}:{_FRONTEND_PORT}").geturl()
    return server


def _first_site(settings: Any) -> str | None:
    from airflow_provider_metahub.hooks.connection.fields import is_kafka, rest_options
    from airflow_provider_metahub.plugin.runtime import find_lineage_connection

    connections = (find_lineage_connection(settings, conn_id) for conn_id in settings.conn_ids)
    return next((frontend_of(rest_options(one)["server"]) for one in connections if not is_kafka(one)), None)
