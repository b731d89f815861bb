"""How the things in one database are named in the catalog."""

import re
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from airflow_provider_metahub.ingestion.databases.options import DatabaseConfig
from airflow_provider_metahub.model import urns
from airflow_provider_metahub.model.tables import procedure_urn, procedures_urn, table_urn

_OUTSIDE_ESCAPES = re.compile(r"(%2C|%E2%90%9F)|[^%]+")


@dataclass(frozen=True)
class Names:
    platform: str
    config: DatabaseConfig
    database: str
    #: The database where it is the first of three parts in a table's name, else None.
    prefix: str | None
    #: Whether the server or the environment asks for lower-case names. That spares the instance and the escapes, which
    #: `convert_urns_to_lowercase` does not.
    lowercase_names: bool

    @cached_property
    def platform_urn(self) -> str:
        return urns.make_data_platform_urn(self.platform)

    @cached_property
    def instance_urn(self) -> str | None:
        instance = self.config.platform_instance
        return urns.make_dataplatform_instance_urn(self.platform, instance) if instance else None

    @property
    def lowercase(self) -> bool | None:
        return self.config.convert_urns_to_lowercase or None

    @property
    def default_database(self) -> str | None:
        """What `table_urn` takes as the database. For SQLite that is a file, which counts if its stem is `main`."""
        return f"{self.database}.db" if self.platform == "sqlite" else self.prefix

    def dotted(self, schema: str, name: str) -> str:
        """The name that patterns are matched against."""
        return f"{self.prefix}.{schema}.{name}" if self.prefix else f"{schema}.{name}"

    def dataset(self, schema: str, name: str) -> str:
        return self._dataset(schema, name, self.lowercase)

    def cased(self, urn: str) -> str:
        """A dataset's URN from the SQL parser, in the case that `dataset` would give it."""
        return urn if self.lowercase else self._with_name_cased(urn)

    def view_query(self, schema: str, name: str) -> str:
        # The official source makes this id before it lower-cases URNs.
        return f"urn:li:query:view_{sha256(self._dataset(schema, name, None).encode()).hexdigest()}"

    def container_key(self, schema: str | None) -> dict[str, str]:
        instance, env = self.config.platform_instance, self.config.env
        key = {"platform": self.platform, "instance": instance, "env": env, "database": self.database, "schema": schema}
        return {part: value for part, value in key.items() if value is not None}

    def container(self, schema: str | None) -> str:
        # The official SQL sources put the environment in place of a missing instance.
        return urns.make_container_urn(**{"instance": self.config.env, **self.container_key(schema)})

    def procedure_flow(self, schema: str) -> str:
        return procedures_urn(self.platform, self.prefix, schema, self.config.env, self.config.platform_instance)

    def procedure(self, schema: str, name: str, arguments: str | None) -> str:
        return procedure_urn(self.procedure_flow(schema), name, arguments)

    def _dataset(self, schema: str, name: str, lowercase: bool | None) -> str:
        instance, env = self.config.platform_instance, self.config.env
        urn = table_urn(
            self.platform, self.default_database, schema, name, platform_instance=instance, env=env, lowercase=lowercase
        )
        return urn if lowercase else self._with_name_cased(urn)

    def _with_name_cased(self, urn: str) -> str:
        if not self.lowercase_names:
            return urn
        platform, full_name, env = urns.Urn.parse(urn).parts
        instance = self.config.platform_instance
        name = full_name.removeprefix(f"{urns.escape(instance)}.") if instance else full_name
        lowered = _OUTSIDE_ESCAPES.sub(lambda found: found[1] or found[0].lower(), name)
        return str(urns.Urn("dataset", (platform, full_name.removesuffix(name) + lowered, env)))
