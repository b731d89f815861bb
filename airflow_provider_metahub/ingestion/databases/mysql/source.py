"""The `mysql` and `mariadb` sources. Either reads either server; they differ in the platform that URNs name."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from airflow_provider_metahub.ingestion.databases.catalog import Database
from airflow_provider_metahub.ingestion.databases.mysql.reader import CatalogReader
from airflow_provider_metahub.ingestion.databases.options import ProfilingConfig
from airflow_provider_metahub.ingestion.databases.server import ServerConfig, ServerSource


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


class MySqlSource(ServerSource[MySqlConfig]):
    config_class = MySqlConfig
    driver = "pymysql"

    @property
    def platform(self) -> str:
        return "mysql"

    def database_names(self) -> list[str]:
        if self.config.database:
            names = [self.config.database]
        else:
            with self.session(None) as session:
                names = [name for (name,) in session.rows("SHOW DATABASES")]
        return [name for name in names if self.config.database_pattern.allowed(name)]

    def read(self, database: str) -> Database:
        with self.session(database) as session:
            return CatalogReader(session, database, self.config).read()


class MariaDbSource(MySqlSource):
    @property
    def platform(self) -> str:
        return "mariadb"
