"""DataHub's lineage search: what leads to a dataset, a task or a column, and what follows from it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from airflow_provider_metahub.model.urns import Urn, make_schema_field_urn
from airflow_provider_metahub.transport.search import equal

_QUERY = """
query lineage($input: ScrollAcrossLineageInput!, $withPaths: Boolean!) {
  scrollAcrossLineage(input: $input) {
    nextScrollId
    searchResults { degree entity { urn } paths @include(if: $withPaths) { path { urn } } }
  }
}"""
_FIELD = "urn:li:schemaField:"


class Related(NamedTuple):
    """`degree` is the number of edges on the shortest way there."""

    urn: str
    degree: int


def related(
    graphql: Callable[[str, dict[str, Any]], dict[str, Any]],
    direction: str,
    urn: str,
    column: str | None,
    depth: int | None,
    page_size: int,
) -> Iterator[Related]:
    if column is not None and Urn.parse(urn).entity_type != "dataset":
        raise ValueError("only a dataset has columns")
    if (depth is not None and depth < 1) or page_size < 1:
        raise ValueError("depth and page_size must be at least 1")
    start = urn if column is None else make_schema_field_urn(urn, column)
    Urn.parse(start)
    # The server's cache holds a result for a day.
    given = {"urn": start, "direction": direction, "query": "*", "count": page_size, "searchFlags": {"skipCache": True}}
    # It can stop after one edge or two. Past that it finds all, and we leave some out.
    if depth in (1, 2):
        given["orFilters"] = [{"and": [equal({"degree": "1"})[0] | {"values": ["1", "2"][:depth]}]}]
    is_column = start.startswith(_FIELD)
    results = _results(graphql, {"input": given, "withPaths": is_column})
    found = _columns_in(results) if is_column else (Related(one["entity"]["urn"], one["degree"]) for one in results)
    return (one for one in found if one.urn != start and (depth is None or one.degree <= depth))


def _results(
    graphql: Callable[[str, dict[str, Any]], dict[str, Any]], variables: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    while variables["input"].get("scrollId", True):
        page = graphql(_QUERY, variables)["scrollAcrossLineage"]
        yield from page["searchResults"]
        variables["input"]["scrollId"] = page["nextScrollId"] if page["searchResults"] else None


def _columns_in(results: Iterator[dict[str, Any]]) -> Iterator[Related]:
    """The server names columns only in the paths to their datasets, and again in those to the tasks on the way."""
    degrees: dict[str, int] = {}
    for one in (path for result in results for path in result["paths"] or ()):
        fields = [step["urn"] for step in one["path"] if step and step["urn"].startswith(_FIELD)]
        if fields[1:]:
            degrees[fields[-1]] = min(len(fields) - 1, degrees.get(fields[-1], len(fields)))
    yield from (Related(*one) for one in sorted(degrees.items()))
