"""The `postgres` source."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from airflow_provider_metahub.config import AllowDenyPattern
from airflow_provider_metahub.ingestion.databases.catalog import Database
from airflow_provider_metahub.ingestion.databases.postgres.reader import CatalogReader
from airflow_provider_metahub.ingestion.databases.server import ServerConfig, ServerSource

if TYPE_CHECKING:
    from sqlalchemy.engine import URL

_DATABASES = """
SELECT datname FROM pg_catalog.pg_database
WHERE datallowconn AND datname NOT IN ('template0', 'template1', 'rdsadmin') ORDER BY 1"""


class PostgresConfig(ServerConfig):
    LACKING = {**ServerConfig.LACKING, "include_query_lineage": (False,)}
    # These all belong to query lineage and usage statistics.
    INERT = (
        ServerConfig.INERT
        | {"bucket_duration", "end_time", "format_sql_queries", "include_operational_stats", "include_top_n_queries"}
        | {"include_read_operational_stats", "max_queries_to_extract", "min_query_calls", "queries_character_limit"}
        | {"query_exclude_patterns", "start_time", "top_n_queries", "user_email_pattern"}
    )

    scheme: str = "postgresql+psycopg2"
    initial_database: str = "postgres"
    schema_pattern: AllowDenyPattern = Field(
        default_factory=lambda: AllowDenyPattern.model_construct(deny=("information_schema",))
    )
    include_foreign_tables: bool = False
    fold_partitions: bool = False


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
