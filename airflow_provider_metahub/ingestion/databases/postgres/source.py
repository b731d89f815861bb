"""The `postgres` source."""

from __future__ import annotations

from typing import TYPE_CHECKING

from airflow_provider_metahub.ingestion.databases.catalog import Database
from airflow_provider_metahub.ingestion.databases.postgres.options import PostgresConfig
from airflow_provider_metahub.ingestion.databases.postgres.reader import CatalogReader
from airflow_provider_metahub.ingestion.databases.server import ServerSource

if TYPE_CHECKING:
    from sqlalchemy.engine import URL

_DATABASES = """
SELECT datname FROM pg_catalog.pg_database
WHERE datallowconn AND datname NOT IN ('template0', 'template1', 'rdsadmin') ORDER BY 1"""


class PostgresSource(ServerSource[PostgresConfig]):
    config_class = PostgresConfig
    driver = "psycopg2"
    three_part_names = True

    @property
    def platform(self) -> str:
        return "postgres"

    def database_names(self) -> list[str]:
        if name := self.config.database or (self.url and self.url.database):
            return [name]
        if self.url:
            with self.session(None) as session:
                return [session.rows("SELECT current_database()")[0][0]]
        with self.session(self.config.initial_database) as session:
            return [name for (name,) in session.rows(_DATABASES) if self.config.database_pattern.allowed(name)]

    def url_of(self, database: str | None) -> URL:
        # As in the official source, a URL says where to connect and `database` only how to name the tables.
        return self.url if self.url and self.url.database else super().url_of(database)

    def read(self, database: str) -> Database:
        with self.session(database) as session:
            return CatalogReader(session, database, self.config).read()
