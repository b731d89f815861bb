"""The edges between all entities, as DataHub's graph index holds them."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from airflow_provider_metahub.model.urns import key_of
from airflow_provider_metahub.sandbox.relationships import EDGE_ASPECTS, Edge, column_edges, entity_edges
from airflow_provider_metahub.sandbox.store import Store, entity_type_of

# The relationships of lineage, by whether their destination is upstream of their source.
_POINTS_UPSTREAM = dict.fromkeys(("DownstreamOf", "Consumes", "Contains", "DataProcessInstanceConsumes"), True)
_POINTS_UPSTREAM |= dict.fromkeys(("Produces", "DataProcessInstanceProduces"), False)


class Graph:
    def __init__(self, store: Store) -> None:
        self._related: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        self._lineage: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for source, kind, destination in sorted(set(_edges(store))):
            self._related[source, "OUTGOING"].append((destination, kind))
            self._related[destination, "INCOMING"].append((source, kind))
            # A run's plain lists of inputs and outputs are no lineage.
            is_listed = entity_type_of(source) == "dataProcessInstance" and kind in ("Consumes", "Produces")
            if kind in _POINTS_UPSTREAM and not is_listed:
                upstream, downstream = (destination, source) if _POINTS_UPSTREAM[kind] else (source, destination)
                self._lineage[downstream, "UPSTREAM"][upstream] = self._lineage[upstream, "DOWNSTREAM"][downstream] = (
                    kind
                )

    def related(self, urn: str, kinds: Collection[str], direction: str) -> list[tuple[str, str]]:
        """Each URN at the other end, with the relationship."""
        return [(other, kind) for other, kind in self._related[urn, direction] if kind in kinds]

    def lineage(self, urn: str, direction: str) -> dict[str, str]:
        """The nearest entities, with the relationship."""
        return self._lineage[urn, direction]

    def walk(self, start: str, direction: str) -> list[list[str]]:
        """A shortest path to each entity that lineage leads to, nearest first."""
        paths, reached = [[start]], {start}
        for path in paths:
            fresh = [far for far in self.lineage(path[-1], direction) if far not in reached]
            reached.update(fresh)
            paths.extend([*path, far] for far in fresh)
        return paths[1:]


def _edges(store: Store) -> Iterator[Edge]:
    for name in EDGE_ASPECTS:
        for urn, value in store.values(name).items():
            yield from (*entity_edges(urn, name, value), *column_edges(value))
    yield from (Edge(urn, "IsPartOf", key_of(urn)["flow"]) for urn in store.urns("dataJob"))
    for urn, value in store.values("dataProcessInstanceRelationships").items():
        yield Edge(urn, "InstanceOf", value.get("parentTemplate", ""))
    for urn, info in store.values("assertionInfo").items():
        parts = (part for name, part in info.items() if name.endswith("Assertion"))
        yield from (Edge(urn, "Asserts", part.get("dataset") or part.get("entity", "")) for part in parts)
