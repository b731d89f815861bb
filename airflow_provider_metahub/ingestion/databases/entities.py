"""The aspects of containers and datasets."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from msgspec.structs import replace

from airflow_provider_metahub.config import AllowDenyPattern
from airflow_provider_metahub.ingestion.databases.catalog import Database, ForeignKey, Kind, Table
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.model import Proposal, aspects
from airflow_provider_metahub.model.records import Aspect
from airflow_provider_metahub.model.urns import make_schema_field_urn


class Entities:
    """Describes the contents of one database. `domains` has each domain's pattern under its URN."""

    def __init__(self, names: Names, database: Database, domains: Mapping[str, AllowDenyPattern]) -> None:
        self._names = names
        self._database = database
        self._domains = domains
        self._common: dict[tuple[str, str | None], list[Proposal]] = {}
        self._containers = {schema: names.container(schema) for schema in (None, *(database.schemas or ()))}

    def container(self, schema: str | None) -> Iterator[Aspect]:
        """The database itself, or one of its schemas."""
        names, database = self._names, self._database
        env: Any = names.config.env
        yield aspects.ContainerProperties(
            name=schema or database.name,
            description=(database.schemas or {})[schema] if schema else database.comment,
            customProperties=names.container_key(schema),
            env=env,
        )
        yield aspects.Status(removed=False)
        yield aspects.SubTypes(typeNames=["Schema" if schema else "Database"])
        yield aspects.DataPlatformInstance(platform=names.platform_urn, instance=names.instance_urn)
        yield from self._within([self._containers[None]] if schema else [])
        yield from self._domain(f"{database.name}.{schema}" if schema else database.name)

    def dataset(self, table: Table, urn: str) -> Iterator[Aspect | Proposal]:
        dotted, view, properties = self._names.dotted(table.schema, table.name), table.view, table.properties
        if view:
            properties = {**properties, "is_view": "True", "view_definition": view.definition or ""}
        yield aspects.DatasetProperties(name=table.name, description=table.comment, customProperties=properties)
        if table.columns is not None:
            yield self._schema(table, urn, dotted)
        if view and view.definition is not None:
            yield aspects.ViewProperties(materialized=view.materialized, viewLogic=view.definition, viewLanguage="SQL")
        yield from self.placed(urn, "View" if view else "Table", table.schema)
        yield from self._domain(dotted)

    def placed(self, urn: str, subtype: str, schema: str | None) -> list[Proposal]:
        """What all things of one kind in a schema, or directly in the database, have in common.

        These are most of the proposals, so they are checked and encoded once.
        """
        if (subtype, schema) not in self._common:
            self._common[subtype, schema] = [Proposal.of(urn, aspect) for aspect in self._placed(subtype, schema)]
        return [replace(proposal, urn=urn) for proposal in self._common[subtype, schema]]

    def _placed(self, subtype: str, schema: str | None) -> Iterator[Aspect]:
        yield aspects.Status(removed=False)
        yield aspects.SubTypes(typeNames=[subtype])
        if self._names.instance_urn:
            yield aspects.DataPlatformInstance(platform=self._names.platform_urn, instance=self._names.instance_urn)
        levels = [None, schema] if schema and schema in self._containers else [None]
        yield from self._within([self._containers[level] for level in levels])

    def _within(self, containers: list[str]) -> Iterator[Aspect]:
        if containers:
            yield aspects.Container(container=containers[-1])
        path = [self._names.instance_urn, *containers]
        yield aspects.BrowsePathsV2(path=[aspects.BrowsePathEntry(id=urn, urn=urn) for urn in path if urn])

    def _domain(self, name: str) -> Iterator[Aspect]:
        if matching := [urn for urn, pattern in self._domains.items() if pattern.allowed(name)]:
            yield aspects.Domains(domains=matching[-1:])

    def _schema(self, table: Table, urn: str, dotted: str) -> Aspect:
        field, primary_key, partition_key = aspects.SchemaField, table.primary_key, table.partition_key
        fields = [
            field(
                fieldPath=name,
                type=_data_type(column_type.kind),
                nativeDataType=column_type.native,
                nullable=nullable,
                description=comment,
                recursive=False,
                isPartOfKey=name in primary_key,
                isPartitioningKey=name in partition_key or None,
            )
            for name, column_type, nullable, comment in table.columns or ()
        ]
        return aspects.SchemaMetadata(
            schemaName=dotted,
            platform=self._names.platform_urn,
            version=0,
            hash="",
            platformSchema=aspects.MySqlDDL(tableSchema=""),
            fields=fields,
            foreignKeys=[self._foreign_key(key, urn) for key in table.foreign_keys] or None,
        )

    def _foreign_key(self, key: ForeignKey, urn: str) -> aspects.ForeignKeyConstraint:
        target = self._names.dataset(*key.target)
        return aspects.ForeignKeyConstraint(
            name=key.name,
            sourceFields=[make_schema_field_urn(urn, column) for column in key.columns],
            foreignDataset=target,
            foreignFields=[make_schema_field_urn(target, column) for column in key.target_columns],
        )


@cache
def _data_type(kind: Kind) -> aspects.SchemaFieldDataType:
    return aspects.SchemaFieldDataType(type=getattr(aspects, f"{kind}Type")())
