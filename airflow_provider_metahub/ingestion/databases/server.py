"""What the PostgreSQL and MySQL sources share: how a recipe names a server, and sessions for catalog queries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from pydantic import Field, SecretStr, field_validator, model_validator

from airflow_provider_metahub.config import AllowDenyPattern
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.databases import connections
from airflow_provider_metahub.ingestion.databases.airflow_extras import options_in_extra
from airflow_provider_metahub.ingestion.databases.options import DatabaseConfig
from airflow_provider_metahub.ingestion.databases.source import DatabaseSource

if TYPE_CHECKING:
    from sqlalchemy.engine import URL, Engine

_HOST_PORT = re.compile(r"(?:\[(?P<address>[^\]]+)\]|(?P<host>/[^:@]*|[^:@/\s]+))(?::(?P<port>\d{1,5}))?/?")


class ServerConfig(DatabaseConfig):
    LACKING = {**DatabaseConfig.LACKING, "auth_mode": ("PASSWORD",), "include_usage_statistics": (False,)}
    INERT = DatabaseConfig.INERT | {"aws_config"}

    host_port: str | None = None
    username: str | None = None
    password: SecretStr | None = None
    database: str | None = None
    scheme: str
    sqlalchemy_uri: SecretStr | None = None
    database_pattern: AllowDenyPattern = Field(default_factory=AllowDenyPattern.model_construct)
    include_stored_procedures: bool = True
    procedure_pattern: AllowDenyPattern = Field(default_factory=AllowDenyPattern.model_construct)

    @field_validator("host_port")
    @classmethod
    def _host_and_port(cls, host_port: str | None) -> str | None:
        if host_port and not _HOST_PORT.fullmatch(host_port := host_port.strip()):
            raise ValueError("must look like host, host:port or [IPv6 address]:port; a URL goes in sqlalchemy_uri")
        return host_port

    @model_validator(mode="after")
    def _names_a_server(self) -> Self:
        if not (self.host_port or self.sqlalchemy_uri):
            raise ValueError("give host_port, sqlalchemy_uri or conn_id")
        return self

    @property
    def login(self) -> dict[str, Any]:
        """In the words that psycopg2 and PyMySQL share."""
        found = _HOST_PORT.fullmatch(self.host_port or "")
        assert found
        return {
            "host": found["address"] or found["host"],
            "port": int(found["port"]) if found["port"] else None,
            "user": self.username,
            "password": self.password.get_secret_value() if self.password else None,
        }

    def wants_procedure(self, name: str) -> bool:
        return self.procedure_pattern.allowed(name)


class Session:
    """One transaction on one database. Queries take no parameters, so they suit every driver."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def rows(self, query: str) -> list[Any]:
        self._cursor.execute(query)
        return list(self._cursor.fetchall()) if self._cursor.description else []

    def records(self, query: str) -> list[dict[str, Any]]:
        """Rows by lower-case column name, for tables whose columns differ between servers."""
        rows = self.rows(query)
        names = [column[0].lower() for column in self._cursor.description]
        return [dict(zip(names, row, strict=True)) for row in rows]


ConfigT = TypeVar("ConfigT", bound=ServerConfig)


class ServerSource(DatabaseSource[ConfigT]):
    #: The driver that is called directly, since importing SQLAlchemy costs more than reading most catalogs.
    driver: ClassVar[str]

    def __init__(self, config: ConfigT, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self.url = connections.parse_url(config.sqlalchemy_uri, "sqlalchemy_uri") if config.sqlalchemy_uri else None

    @classmethod
    def options_from(cls, connection: Any) -> dict[str, Any]:
        if not connection.host:
            raise ConfigError(f"the connection {connection.conn_id} has no host")
        return super().options_from(connection) | options_in_extra(connection)

    def probe(self, database: str) -> None:
        with self.session(database) as session:
            session.rows("SELECT 1")

    def engine(self, database: str) -> Engine:
        return connections.open_engine(self.url_of(database), self.config.options)

    def url_of(self, database: str | None) -> URL:
        from sqlalchemy.engine import URL

        if self.url:
            return self.url.set(database=database)
        login, scheme = self.config.login, connections.with_driver(self.config.scheme)
        return URL.create(scheme, login["user"], login["password"], login["host"], login["port"], database)

    @contextmanager
    def session(self, database: str | None) -> Iterator[Session]:
        with closing(self._connect(database)) as connection:
            yield Session(connection.cursor())

    def _connect(self, database: str | None) -> Any:
        # Readers choose their own isolation.
        options = {key: value for key, value in self.config.options.items() if key != "isolation_level"}
        is_our_driver = connections.with_driver(self.config.scheme).endswith(f"+{self.driver}")
        if self.url or not is_our_driver or options.keys() - {"connect_args"}:
            return connections.open_engine(self.url_of(database), options).raw_connection()
        connect = connections.connect_function(self.driver)
        login = {key: value for key, value in (self.config.login | {"database": database}).items() if value}
        return connect(**login | connections.connect_arguments(self.driver, login.get("password"), options))
