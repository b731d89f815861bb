"""Runs a query. An object answers a field with its method of that name; a stored record, with its key."""

import logging
import re
from typing import Any

from graphql import GraphQLError, GraphQLResolveInfo, GraphQLSyntaxError, get_named_type, graphql_sync, is_non_null_type

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sandbox.changes import WriteError
from airflow_provider_metahub.sandbox.graphql.entities import Context, Entity
from airflow_provider_metahub.sandbox.graphql.entity_types import OBJECT_TYPES, value_for
from airflow_provider_metahub.sandbox.graphql.mutations import Mutation
from airflow_provider_metahub.sandbox.graphql.queries import Query
from airflow_provider_metahub.sandbox.graphql.schema import schema_of
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, json_reply
from airflow_provider_metahub.sandbox.store import Json, entity_type_of

log = logging.getLogger(__name__)

_MAX_QUERY_LENGTH = 100_000
_ROOTS = {"Query": Query, "Mutation": Mutation}
_ENTITIES = {*OBJECT_TYPES.values(), "Entity", "OwnerType"}
# The keys under which a record may hold a field that GraphQL names otherwise.
_KEYS = {
    "arguments": "args",
    "datasetUrn": "dataset",
    "entityUrn": "entity",
    "name": "schemaName",
    "ownershipType": "typeUrn",
    "platformUrn": "platform",
    "resultType": "type",
    "tags": "globalTags",
    "term": "urn",
}
_DEFAULTS = {
    "DataJobInputOutput.inputDatajobs": [],
    "FieldValuesAssertion.excludeNulls": True,
    "FieldValuesFailThreshold.type": "COUNT",
    "FieldValuesFailThreshold.value": 0,
    "IngestionConfig.executorId": "default",
    "PartitionSpec.type": "PARTITION",
    "QueryStatement.language": "SQL",
    "SchemaAssertionInfo.compatibility": "EXACT_MATCH",
}


def execute(context: Context, query: str, variables: Json | None, operation_name: str | None) -> Reply:
    if len(query) > _MAX_QUERY_LENGTH:
        return _refusal(f"The sandbox takes queries of up to {_MAX_QUERY_LENGTH} characters")
    schema = schema_of(context.release)
    try:
        result = graphql_sync(schema, query, None, context, variables, operation_name, _resolve, _object_type)
    except RecursionError:
        return _refusal("The query is nested too deeply")
    if context.release < (1, 6) and result.errors and isinstance(result.errors[0], GraphQLSyntaxError):
        return json_reply({"error": "Invalid GraphQL syntax", "message": result.errors[0].message}, 400)
    errors = {"errors": [_shown(error) for error in result.errors]} if result.errors else {}
    return json_reply({"data": result.data} | errors)


def _refusal(message: str) -> Reply:
    return json_reply({"errors": [{"message": message}]})


def _shown(error: GraphQLError) -> Json:
    cause = error.original_error
    if not error.path:
        return dict(error.formatted)
    if isinstance(cause, HttpError | WriteError | InvalidRecordError):
        return {**error.formatted, "extensions": {"code": getattr(cause, "status", 400)}}
    log.error("The sandbox failed on the field %s", error.path, exc_info=cause)
    return {**error.formatted, "extensions": {"code": 500}}


def _resolve(source: Any, info: "GraphQLResolveInfo[Context]", **arguments: Any) -> Any:
    name, wanted = info.field_name, get_named_type(info.return_type)
    source = _ROOTS[info.parent_type.name](info.context) if source is None else source
    if wanted.name == "EntityType":
        return value_for(entity_type_of(source.urn), list(wanted.values))  # type: ignore[attr-defined]
    if isinstance(source, dict):
        value = source.get(name, source.get(_KEYS.get(name)))
    else:
        value = getattr(source, re.sub("[A-Z]", r"_\g<0>", name).lower(), None) or source.stored(name)
    if callable(value):
        value = value(_without_nulls(arguments.get("input", arguments)))
    if value is None:
        is_flag = wanted.name == "Boolean" and is_non_null_type(info.return_type)
        return False if is_flag else _DEFAULTS.get(f"{info.parent_type.name}.{name}")
    return _as_type(value, wanted.name, info.context)


def _as_type(value: Any, wanted: str, context: Context) -> Any:
    if isinstance(value, list):
        return [_as_type(item, wanted, context) for item in value]
    if wanted in _ENTITIES:
        return Entity(context, value)
    if wanted in ("StringMapEntry", "CustomPropertiesEntry"):
        return [{"key": key, "value": item} for key, item in value.items()]
    if wanted == "SchemaFieldRef":
        return dict(zip(("urn", "path"), Urn.parse(value).parts, strict=True))
    if wanted == "SchemaFieldDataType":
        return next(iter(value["type"])).rpartition(".")[2].removesuffix("Type").upper().replace("RECORD", "STRUCT")
    return value


def _object_type(entity: Entity, *_: object) -> str | None:
    return OBJECT_TYPES.get(entity_type_of(entity.urn))


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return value
