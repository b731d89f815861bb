"""The options of the `mysql` and `mariadb` sources."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from airflow_provider_metahub.ingestion.databases.options import ProfilingConfig
from airflow_provider_metahub.ingestion.databases.server import ServerConfig


class MySqlProfilingConfig(ProfilingConfig):
    profile_table_row_limit: PositiveInt | None = None
    profile_table_size_limit: PositiveFloat | None = None


class MySqlConfig(ServerConfig):
    INERT = ServerConfig.INERT | {"email_domain", "usage", "usage_source"}

    host_port: str = "localhost:3306"
    scheme: str = "mysql+pymysql"
    profiling: MySqlProfilingConfig = Field(default_factory=MySqlProfilingConfig.model_construct)

    @model_validator(mode="before")
    @classmethod
    def _schemas_are_databases(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or data.get("schema_pattern") is None:
            return data
        if data.get("database_pattern") is not None:
            raise ValueError("schema_pattern is the older name of database_pattern; give only one")
        return {**data, "database_pattern": data["schema_pattern"]}
