"""Builds the schema of one release from `schema.graphql`."""

import re
from functools import cache
from importlib.resources import files

from graphql import GraphQLScalarType, GraphQLSchema, extend_schema, parse

from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.sandbox.graphql.entity_types import OBJECT_TYPES, WITH_LINEAGE

_ENTITY = "urn: String!, type: EntityType!, relationships(input: RelationshipsInput!): EntityRelationshipsResult"
_LINEAGE = "lineage(input: LineageInput!): EntityLineageResult"
_NEWER_OBJECTS = ("Document", "Metric", "SemanticModel")


@cache
def schema_of(release: tuple[int, int]) -> GraphQLSchema:
    text = files(__package__).joinpath("schema.graphql").read_text()
    objects = set(OBJECT_TYPES.values())
    if release < (1, 6):
        text, objects = re.sub(r"(?m)^.*# 1\.6$", "", text), objects.difference(_NEWER_OBJECTS)
    text = re.sub(r"(?m)\benum (\w+)(?=,|\s*(#.*)?$)", _model_enum, re.sub(r"(?m)^#.*", "", text))
    parts = [text, f"extend interface Entity {{ {_ENTITY} }}"]
    parts.append(f"extend interface EntityWithRelationships implements Entity {{ {_ENTITY} {_LINEAGE} }}")
    for name in sorted(objects):
        parts.append(f"{'extend ' * (f'type {name} {{' in text)}type {name} implements Entity {{ {_ENTITY} }}")
        if name in WITH_LINEAGE:
            parts.append(f"extend type {name} implements EntityWithRelationships {{ {_LINEAGE} }}")
    return extend_schema(GraphQLSchema(types=[GraphQLScalarType("Long", parse_value=_long)]), parse("\n".join(parts)))


def _model_enum(found: re.Match[str]) -> str:
    return f"{found[0]} {{ {' '.join(filter(str.isupper, vars(getattr(aspects, found[1]))))} }}"


def _long(value: object) -> int:
    return int(str(value))
