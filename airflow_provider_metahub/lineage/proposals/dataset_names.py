"""From a reference to a dataset URN, so that an Asset, a facet and SQL agree on each table."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import cache
from urllib.parse import unquote

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.lineage.entities import DATASET_PREFIX, DBT_PREFIX, parse_dataset
from airflow_provider_metahub.lineage.proposals.stable_names import StableNames
from airflow_provider_metahub.lineage.report import Script
from airflow_provider_metahub.lineage.settings import DatasetNaming, Settings
from airflow_provider_metahub.model.tables import canonical_platform, table_urn
from airflow_provider_metahub.model.urns import Urn, make_dataset_urn, validate_urn

log = logging.getLogger(__name__)

_URI = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<user>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)")
_SCHEMES = {
    "gs": "gcs",
    "s3a": "s3",
    "s3n": "s3",
    "abfs": "abs",
    "abfss": "abs",
    "wasb": "abs",
    "wasbs": "abs",
    "local": "file",
}
DATABASES = frozenset(
    {"athena", "bigquery", "clickhouse", "cockroachdb", "databricks", "db2", "hana", "hive", "mariadb", "mssql"}
    | {"mysql", "oracle", "postgres", "presto", "redshift", "snowflake", "sqlite", "teradata", "trino", "vertica"}
    | {"doris", "dremio", "duckdb", "exasol", "greenplum", "impala", "starrocks", "tidb", "timescaledb"}
)
_DEFAULT_PORTS = {"postgres": 5432, "mysql": 3306, "mariadb": 3306, "mssql": 1433, "redshift": 5439, "oracle": 1521}
_NO_RULE = DatasetNaming.model_construct()


class DatasetNamer:
    """Names datasets by the settings.

    `locate` gives the URI prefix of the server behind a connection id, so that a rule for a connection also covers
    the Assets on that server.
    """

    def __init__(self, settings: Settings, locate: Callable[[str], str | None] = lambda _: None) -> None:
        self._settings = settings
        self._locate = locate
        self._prefixes = cache(self._find_prefixes)
        instances = [rule.platform_instance for rule in settings.dataset_naming.values() if rule.platform_instance]
        self._stable = StableNames(map(_spec_place, settings.path_specs), instances, folds=settings.fold_partitions)

    def locate_connections(self) -> None:
        """Look up now, on this thread, the connections that naming may need."""
        self._rule_at("")

    def rule_for(self, conn_id: str | None) -> DatasetNaming:
        rules = self._settings.dataset_naming
        if conn_id is None or not rules:
            return _NO_RULE
        return rules.get(conn_id) or self._rule_at(self._locate(conn_id) or "")

    def rule_of(self, script: Script) -> DatasetNaming:
        if script.conn_id or not self._settings.dataset_naming:
            return self.rule_for(script.conn_id)
        if script.address and not script.address.startswith("dbt://"):
            return self._rule_at(script.address)
        return self._rule_without_server(script.address or "", script.platform, script.database)

    def env_of(self, rule: DatasetNaming) -> str:
        return rule.env or self._settings.dataset_env

    def urns(self, references: Iterable[str]) -> list[str]:
        """The distinct URNs that the references name and the settings allow."""
        return sorted({urn for reference in references if (urn := self.urn(reference))})

    def urn(self, reference: str) -> str | None:
        try:
            urn = self._stable.folded(self._name(reference))
            validate_urn(urn)
        except (InvalidRecordError, ValueError) as error:
            log.warning("Leaving an inlet or outlet out of lineage: %s", error)
            return None
        return urn if self._allowed(urn) else None

    def table(self, platform: str, parts: list[str], rule: DatasetNaming) -> str:
        database, schema, table = [None, None, *parts][-3:]
        return table_urn(
            rule.platform or platform,
            database or rule.database,
            schema or rule.default_schema,
            table or "",
            platform_instance=rule.platform_instance,
            env=self.env_of(rule),
            lowercase=rule.lowercase,
        )

    def _allowed(self, urn: str) -> bool:
        parsed = Urn.parse(urn)
        if parsed.entity_type == "dataJob":
            return True
        if parsed.entity_type != "dataset":
            log.warning("Leaving %s out of lineage: it is neither a dataset nor a task", urn)
            return False
        platform, name, _ = parsed.parts
        return self._settings.dataset_pattern.allowed(f"{canonical_platform(platform)}:{name}")

    def _name(self, reference: str) -> str:
        if reference.startswith("urn:li:"):
            return reference
        env = self._settings.dataset_env
        if reference.startswith(DATASET_PREFIX):
            dataset = parse_dataset(reference)
            return make_dataset_urn(dataset.platform, dataset.name, dataset.env or env, dataset.platform_instance)
        if reference.startswith(DBT_PREFIX):
            project, platform, *parts = map(unquote, reference.removeprefix(DBT_PREFIX).split("/"))
            return self.table(platform, parts, self._rule_without_server(f"dbt://{project}", platform, parts[0]))
        if uri := _URI.match(reference):
            return self._name_uri(_platform(uri["scheme"]), _store_of(uri), uri["path"], self._rule_at(reference))
        return make_dataset_urn("airflow", reference, env)

    def _name_uri(self, platform: str, host: str, path: str, rule: DatasetNaming) -> str:
        if platform in DATABASES and (parts := _table_parts(platform, host, path)):
            return self.table(platform, parts, rule)
        if platform == "kafka":
            name = path.strip("/") or host
        elif platform == "file" and host in ("", "localhost"):
            name = path.rstrip("/")
        else:
            name = (host + path).strip("/")
        name = name.lower() if rule.lowercase else name
        return make_dataset_urn(rule.platform or platform, name, self.env_of(rule), rule.platform_instance)

    def _rule_at(self, uri: str) -> DatasetNaming:
        if not self._settings.dataset_naming:
            return _NO_RULE
        address = _address(uri)
        return next((rule for prefix, rule in self._prefixes() if address.startswith(prefix)), _NO_RULE)

    def _rule_without_server(self, address: str, platform: str, database: str | None) -> DatasetNaming:
        """dbt does not say which server it ran on, so a rule for a database of that name and platform counts."""
        if (rule := self._rule_at(address)) is not _NO_RULE or not self._settings.dataset_naming:
            return rule
        scheme, end = f"{canonical_platform(platform)}://", f"/{database}/".lower()
        rules = (
            rule for prefix, rule in self._prefixes() if prefix.startswith(scheme) and prefix.lower().endswith(end)
        )
        return next(rules, None) or self._rule_at(scheme)

    def _find_prefixes(self) -> list[tuple[str, DatasetNaming]]:
        """Longest first. A connection's rule covers its own database before it covers the rest of its server."""
        found = []
        for key, rule in self._settings.dataset_naming.items():
            if "://" in key:
                found.append((_address(key), rule))
            elif location := self._locate(key):
                found.append((_address(location), rule))
                found.append(("/".join(_address(location).split("/")[:3]) + "/", rule))
        return sorted(found, key=lambda pair: -len(pair[0]))


def _platform(scheme: str) -> str:
    scheme = scheme.lower().partition("+")[0]
    return canonical_platform(_SCHEMES.get(scheme, scheme))


def _store_of(uri: re.Match[str]) -> str:
    """Azure's URIs have the container where others have a user. Airflow's `abfs` paths have a connection id there."""
    is_azures = "." in uri["host"] or uri["scheme"].lower().startswith("wasb")
    return uri["user"] if _platform(uri["scheme"]) == "abs" and uri["user"] and is_azures else uri["host"]


def _spec_place(spec: str) -> tuple[str, str]:
    """The platform of a path spec, and its pattern for the names of datasets."""
    if not (uri := _URI.match(spec)) or uri["scheme"] == "file":
        return "file", spec.removeprefix("file://")
    if uri["host"].endswith(".core.windows.net") and not uri["user"]:
        return "abs", uri["path"].lstrip("/")
    return _platform(uri["scheme"]), _store_of(uri) + uri["path"]


def _address(uri: str) -> str:
    """One spelling of a location, ending in a slash so that a prefix matches whole segments."""
    if not (match := _URI.match(uri)):
        return uri
    platform, host = _platform(match["scheme"]), match["host"].lower()
    host = host.removesuffix(f":{_DEFAULT_PORTS.get(platform)}")
    return f"{platform}://{host}{match['path']}".removesuffix("/") + "/"


def _table_parts(platform: str, host: str, path: str) -> list[str]:
    """The database, schema and table that a URI names, as far as it does."""
    if platform == "sqlite":
        file, _, table = (host + path).rpartition("/")
        return [file, "", unquote(table)]
    segments = [unquote(segment) for segment in path.split("/") if segment]
    if platform == "bigquery" or not segments:
        # BigQuery's host is the project, and people also write `snowflake://db.schema.table`.
        segments = [*filter(None, [host]), *segments] if platform == "bigquery" or host.count(".") in (1, 2) else []
    if len(segments) >= 3:
        return segments
    return [part for segment in segments for part in segment.split(".") if part]
