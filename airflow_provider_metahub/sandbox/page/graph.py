"""The part of the lineage graph around one entity, as JSON. Whatever is left out is counted."""

from collections import Counter
from collections.abc import Sequence

from airflow_provider_metahub.sandbox.page.index import Column, Index, Links
from airflow_provider_metahub.sandbox.page.names import split_name
from airflow_provider_metahub.sandbox.page.results import checks_of, last_result
from airflow_provider_metahub.sandbox.page.selection import Expansion, drawn_columns, drawn_entities, is_task, trace_of
from airflow_provider_metahub.sandbox.store import Json


def graph_of(index: Index, urn: str, column: str | None, expansions: Sequence[Expansion]) -> Json:
    """With a column, the edges that lead to it and from it are marked as traced."""
    trace = trace_of(index, Column(urn, column or ""), expansions)
    urns = drawn_entities(index, urn, trace, expansions)
    drawn = set(urns)
    columns = {each: drawn_columns(index, each, urn, drawn, trace, expansions) for each in urns}
    shown = {Column(each, name) for each, names in columns.items() for name in names}
    sources = index.column_links.upstream
    pairs = [(source, target) for target in sorted(shown) for source in sorted(sources.get(target, set()) & shown)]
    edges = _edges(index, urns)
    tasks = _joining_tasks(edges, {(source.urn, target.urn) for source, target in pairs})
    return {
        "nodes": [_node(index, each, columns[each], drawn) for each in urns],
        "edges": edges,
        "columnEdges": [
            {"from": a, "to": b, "via": tasks.get((a.urn, b.urn)), "traced": b in trace.sources or a in trace.targets}
            for a, b in pairs
        ],
        "moreTasks": len(set(index.tasks_of(urn)) - drawn),
        "moreTraced": trace.more,
    }


def _node(index: Index, urn: str, columns: list[str], drawn: set[str]) -> Json:
    card = index.card(urn)
    place, label = split_name(card)
    upstream, downstream = (way.get(urn, set()) - drawn for way in (index.links.upstream, index.links.downstream))
    return card | {
        "label": label,
        "place": place,
        "result": last_result(index, urn),
        "checks": Counter(check["result"] or "NONE" for check in checks_of(index, urn)),
        "columns": columns,
        "moreColumns": len(index.column_names.get(urn, [])) - len(columns),
        "moreUpstream": len(upstream),
        "moreDownstream": len(downstream),
        "moreNeighbours": len(upstream | downstream),
    }


def _joining_tasks(edges: list[tuple[str, str]], pairs: set[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """A task that reads the first dataset and writes the second, for each pair that has no edge of its own."""
    links = Links[str]()
    for edge in edges:
        links.add(*edge)
    between = {(a, b): links.downstream[a] & links.upstream[b] for a, b in pairs.difference(edges) if a != b}
    return {pair: task for pair, urns in between.items() if (task := min(filter(is_task, urns), default=None))}


def _edges(index: Index, urns: list[str]) -> list[tuple[str, str]]:
    """An edge between two tasks is left out where a dataset joins them anyway."""
    links, drawn = index.links, set(urns)

    def is_implied(source: str, target: str) -> bool:
        between = links.downstream[source] & links.upstream[target] & drawn
        return is_task(source) and is_task(target) and not all(map(is_task, between))

    pairs = ((source, target) for target in urns for source in sorted(links.upstream.get(target, set()) & drawn))
    return [(source, target) for source, target in pairs if source != target and not is_implied(source, target)]
