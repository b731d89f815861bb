"""The operations of a patch, in the forms that every supported server applies alike."""

from typing import Any

Json = dict[str, Any]

# A generic patch turns each array that it names into nested maps, one level for each key. Entries that agree in all
# keys are merged, so whatever tells two people's entries apart has to be a key.
ATTRIBUTION = "attribution␟source"
LABEL_KEYS = {
    "globalTags": {"tags": ["tag", ATTRIBUTION, "context"]},
    "glossaryTerms": {"terms": ["urn", ATTRIBUTION, "context"]},
}
OWNER_KEYS = {"owners": ["owner", "type", "typeUrn", ATTRIBUTION]}
# Each of a job's arrays of edges, and the older list of URNs that DataHub's GraphQL reads in its place.
JOB_LISTS = {
    "inputDatasetEdges": "inputDatasets",
    "outputDatasetEdges": "outputDatasets",
    "inputDatajobEdges": "inputDatajobs",
}
JOB_KEYS = {edges: ["destinationUrn"] for edges in JOB_LISTS} | {urns: list[str]() for urns in JOB_LISTS.values()}
COLUMNS = "fineGrainedLineages"


class Operations:
    """The server makes the parents of all paths before it applies any operation, so one below a path that was removed
    or set would fail. Such an operation is folded into the earlier one.
    """

    def __init__(self) -> None:
        self.items: list[Json] = []
        self._latest: dict[tuple[str, ...], Json] = {}

    def add(self, *path: str, value: Any) -> None:
        if not (above := self._above(path)):
            return self._append(path, {"op": "add", "path": json_pointer(path), "value": value})
        earlier, (*parents, last) = above
        earlier["op"] = "add"
        node = earlier.setdefault("value", {})
        for name in parents:
            node = node.setdefault(name, {})
        node[last] = value
        return None

    def set_fields(self, *path: str, fields: Json) -> None:
        """Make an entry, or keep the other fields of one that exists. No path ends empty, which DataHub 1.3 refuses."""
        for name, value in fields.items():
            self.add(*path, name, value=value)

    def remove(self, *path: str) -> None:
        if above := self._above(path):
            node, (*parents, last) = above[0].get("value", {}), above[1]
            for name in parents:
                node = node.get(name, {})
            node.pop(last, None)
        elif self._latest.get(path, {}).get("op") != "remove":
            self._append(path, {"op": "remove", "path": json_pointer(path)})

    def generic(self, keys: dict[str, list[str]]) -> Json:
        """This form needs no template on the server. The server ignores its headers and its system metadata."""
        return {"arrayPrimaryKeys": keys, "patch": self.items}

    def _above(self, path: tuple[str, ...]) -> tuple[Json, tuple[str, ...]] | None:
        ends = (end for end in range(1, len(path)) if path[:end] in self._latest)
        return next(((self._latest[path[:end]], path[end:]) for end in ends), None)

    def _append(self, path: tuple[str, ...], operation: Json) -> None:
        self.items.append(operation)
        self._latest[path] = operation


def json_pointer(path: tuple[str, ...]) -> str:
    return "".join("/" + segment.replace("~", "~0").replace("/", "~1") for segment in path)


def pointer_path(pointer: str) -> list[str]:
    return [segment.replace("~1", "/").replace("~0", "~") for segment in pointer.split("/")[1:]]
