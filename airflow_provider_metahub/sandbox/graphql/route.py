"""The route of GraphQL."""

import msgspec

from airflow_provider_metahub.sandbox.access import Access
from airflow_provider_metahub.sandbox.graphql.entities import Context
from airflow_provider_metahub.sandbox.indexing import Indexer
from airflow_provider_metahub.sandbox.messages import Reply, Request, Route
from airflow_provider_metahub.sandbox.store import Json
from airflow_provider_metahub.sandbox.writer import Writer


class _Body(msgspec.Struct, rename="camel"):
    query: str
    variables: Json | None = None
    operation_name: str | None = None


def graphql_route(writer: Writer, indexer: Indexer, access: Access, release: tuple[int, int]) -> Route:
    def answer(request: Request) -> Reply:
        # Imported here because it is slow to load, and most sandboxes get no query.
        from airflow_provider_metahub.sandbox.graphql.execution import execute

        body = request.parse(_Body)
        context = Context(writer, writer.store, indexer.index(), access.user_of(request), release)
        return execute(context, body.query, body.variables, body.operation_name)

    return "POST", "/api/graphql", answer
