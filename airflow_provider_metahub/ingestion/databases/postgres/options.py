"""The options of the `postgres` source."""

from pydantic import Field

from airflow_provider_metahub.config import AllowDenyPattern
from airflow_provider_metahub.ingestion.databases.server import ServerConfig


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
