"""Which entities and columns the graph draws: a first view of a readable size, and what the reader adds to it."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from airflow_provider_metahub.sandbox.page.index import Column, Index
from airflow_provider_metahub.sandbox.store import entity_type_of

NODES_EACH_WAY = 30
NEIGHBOURS = 10
COLUMNS = 12
# As much as the browser lays out without a noticeable wait. Each expansion adds up to this many.
STEP = 250


class Expansion(NamedTuple):
    """One click on a button that offers more."""

    kind: Literal["upstream", "downstream", "columns", "tasks", "trace"]
    urn: str


class Trace(NamedTuple):
    """The chosen column with those that it comes from, the same with those that it feeds, and how many are cut."""

    sources: set[Column]
    targets: set[Column]
    more: int


def trace_of(index: Index, chosen: Column, expansions: Sequence[Expansion]) -> Trace:
    if chosen.name not in index.column_names.get(chosen.urn, ()):
        return Trace(set(), set(), 0)
    limit = 1 + STEP * (1 + expansions.count(Expansion("trace", chosen.urn)))
    sources, targets = (_closure(chosen, way) for way in (index.column_links.upstream, index.column_links.downstream))
    cut = {*sources, *targets}.difference(sources[:limit], targets[:limit])
    return Trace(set(sources[:limit]), set(targets[:limit]), len(cut))


def drawn_entities(index: Index, focus: str, trace: Trace, expansions: Sequence[Expansion]) -> list[str]:
    kind, start = entity_type_of(focus), [focus]
    if kind == "dataFlow":
        start = index.tasks_of(focus)[: STEP * (1 + expansions.count(Expansion("tasks", focus)))]
    ways = {"upstream": index.links.upstream, "downstream": index.links.downstream}
    # A dataset's graph follows data, so it leaves out tasks that only run before or after.
    follows_order = kind != "dataset"
    drawn = dict.fromkeys(start)
    for way in ways.values():
        drawn |= dict.fromkeys(_reach(start, way, NODES_EACH_WAY + len(start) - 1, follows_order))
    drawn |= dict.fromkeys(_on_trace(index, trace.sources | trace.targets))
    for direction, urn in expansions:
        if direction in ways and urn in drawn:
            fresh = sorted(ways[direction].get(urn, set()) - drawn.keys())[:STEP]
            drawn |= dict.fromkeys(_reach(fresh, ways[direction], NODES_EACH_WAY, follows_order))
    return list(drawn)


def drawn_columns(
    index: Index, urn: str, focus: str, drawn: Collection[str], trace: Trace, expansions: Sequence[Expansion]
) -> list[str]:
    """Every traced column, then those with an edge to draw, then the others if the reader looks at this dataset."""
    links, names = index.column_links, index.column_names.get(urn, [])

    def rank(column: Column) -> int:
        if column in trace.sources or column in trace.targets:
            return 0
        others = (*links.upstream.get(column, ()), *links.downstream.get(column, ()))
        return 1 if any(other.urn in drawn for other in others) else 2

    ranks = {name: rank(Column(urn, name)) for name in names}
    traced, linked = (sum(each <= worst for each in ranks.values()) for worst in (0, 1))
    # The lines of the other columns would bury a big trace.
    is_crowded = len(trace.sources) + len(trace.targets) > NODES_EACH_WAY
    first = max(traced, COLUMNS if urn == focus else 0 if is_crowded else min(COLUMNS, linked))
    best = set(sorted(names, key=ranks.__getitem__)[: first + STEP * expansions.count(Expansion("columns", urn))])
    return [name for name in names if name in best]


def is_task(urn: str) -> bool:
    return entity_type_of(urn) == "dataJob"


def _closure(start: Column, way: Mapping[Column, set[Column]]) -> list[Column]:
    """Nearest first, so that a cut drops what is furthest away."""
    found, seen = [start], {start}
    for near in found:
        fresh = sorted(way.get(near, set()) - seen)
        seen.update(fresh)
        found.extend(fresh)
    return found


def _reach(start: Iterable[str], way: Mapping[str, set[str]], limit: int, follows_order: bool) -> list[str]:
    """The start, and up to `limit` of the entities nearest to it."""
    found = dict.fromkeys(start)
    pending, limit = deque(found), limit + len(found)
    while pending and len(found) < limit:
        near = pending.popleft()
        fresh = (far for far in sorted(way.get(near, ())) if far not in found)
        allowed = (far for far in fresh if follows_order or not (is_task(near) and is_task(far)))
        for far in islice(allowed, min(NEIGHBOURS, limit - len(found))):
            found[far] = None
            pending.append(far)
    return list(found)


def _on_trace(index: Index, traced: set[Column]) -> list[str]:
    """The datasets of the traced columns, and the tasks that carry data between them."""
    links, sources = index.links, index.column_links.upstream
    pairs = {(source.urn, target.urn) for target in traced for source in sources.get(target, set()) & traced}
    between = (links.downstream.get(source, set()) & links.upstream.get(target, set()) for source, target in pairs)
    return sorted({column.urn for column in traced}.union(*(filter(is_task, each) for each in between)))
