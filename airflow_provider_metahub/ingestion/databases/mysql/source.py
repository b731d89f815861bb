"""The `mysql` and `mariadb` sources. Either reads either server; they differ in the platform that URNs name."""

from airflow_provider_metahub.ingestion.databases.catalog import Database
from airflow_provider_metahub.ingestion.databases.mysql.options import MySqlConfig
from airflow_provider_metahub.ingestion.databases.mysql.reader import CatalogReader
from airflow_provider_metahub.ingestion.databases.server import ServerSource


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
