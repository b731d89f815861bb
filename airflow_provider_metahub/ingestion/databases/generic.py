"""The `sqlalchemy` source: any database for which a SQLAlchemy dialect is installed."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from sqlalchemy.engine import URL, Engine

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.databases.airflow_extras import options_in_extra
from airflow_provider_metahub.ingestion.databases.catalog import Database
from airflow_provider_metahub.ingestion.databases.connections import open_engine, parse_url, with_driver
from airflow_provider_metahub.ingestion.databases.options import DatabaseConfig
from airflow_provider_metahub.ingestion.databases.reflection import Reflection
from airflow_provider_metahub.ingestion.databases.source import DatabaseSource
from airflow_provider_metahub.model.tables import canonical_platform


class SqlAlchemyConfig(DatabaseConfig):
    connect_uri: SecretStr
    platform: str | None = None


class SqlAlchemySource(DatabaseSource[SqlAlchemyConfig]):
    config_class = SqlAlchemyConfig

    def __init__(self, config: SqlAlchemyConfig, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self._url = parse_url(config.connect_uri, "connect_uri")

    @classmethod
    def options_from(cls, connection: Any) -> dict[str, Any]:
        if connection.conn_type == "sqlite":
            url = URL.create("sqlite", database=connection.host or connection.schema)
        else:
            scheme = connection.extra_dejson.get("sqlalchemy_scheme") or with_driver(connection.conn_type or "")
            login = (connection.login or None, connection.password or None)
            url = URL.create(scheme, *login, connection.host or None, connection.port, connection.schema or None)
        return {"connect_uri": url.render_as_string(hide_password=False), **options_in_extra(connection)}

    @cached_property
    def platform(self) -> str:
        return canonical_platform(self.config.platform or self._url.get_backend_name())

    def database_names(self) -> list[str]:
        name = (self._url.database or "").strip('"')
        return [_file_of(name).stem if self.platform == "sqlite" else name]

    def read(self, database: str) -> Database:
        with self.engine(database).connect() as connection:
            reflection = Reflection(connection, self.config, self.report)
            return reflection.file(database) if self.platform == "sqlite" else reflection.database(database)

    def probe(self, database: str) -> None:
        with self.engine(database).connect() as connection:
            Reflection(connection, self.config, self.report).probe()

    def engine(self, database: str) -> Engine:
        # SQLite would make an empty file, and a run over that would look like success.
        if self._url.get_backend_name() == "sqlite" and not (file := _file_of(self._url.database or "")).is_file():
            raise ConfigError(f"connect_uri names no SQLite file: {file.absolute()}")
        return open_engine(self._url, self.config.options)


def _file_of(database: str) -> Path:
    return Path(database.removeprefix("file:"))
