"""DataHub's patches: listed arrays become maps by key, the operations apply, and the maps become arrays again."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import msgspec

from airflow_provider_metahub.model.operations import JOB_LISTS, pointer_path
from airflow_provider_metahub.model.releases import Release
from airflow_provider_metahub.sandbox.store import Json


class Operation(msgspec.Struct):
    op: Literal["add", "remove"]
    path: str
    value: Any = None


class Patch(msgspec.Struct, rename="camel"):
    patch: list[Operation]
    array_primary_keys: dict[str, list[str]] | None = None
    force_generic_patch: bool = False

    @property
    def is_generic(self) -> bool:
        return bool(self.array_primary_keys or self.force_generic_patch)


class PatchError(Exception):
    """A well-formed patch does not fit the stored aspect."""


class _Array(Protocol):
    def to_map(self, items: list[Any]) -> Json: ...
    def to_list(self, tree: Json) -> list[Any]: ...


@dataclass(frozen=True)
class _Keyed:
    """Records, with one level of the map per key. `inner` lists the arrays inside each record."""

    keys: tuple[str, ...]
    inner: dict[str, _Array] = field(default_factory=dict)

    def to_map(self, items: list[Any]) -> Json:
        tree: Json = {}
        for item in items:
            # Records with the same keys become one.
            _made(tree, [_key_of(item, key) for key in self.keys]).update(_convert(item, self.inner, list))
        return tree

    def to_list(self, tree: Json) -> list[Any]:
        return [_convert(item, self.inner, dict) for _, item in _leaves(tree, len(self.keys))]


class _Strings:
    def to_map(self, items: list[Any]) -> Json:
        return {item: item for item in items}

    def to_list(self, tree: Json) -> list[Any]:
        return list(tree.values())


class _FineGrained:
    """Column lineage, by operation, downstream field, query and upstream field."""

    def to_map(self, items: list[Any]) -> Json:
        tree: Json = {}
        for item in items:
            if len(item.get("downstreams", ())) != 1:
                raise PatchError("UnsupportedOperationException: a column entry has not exactly one downstream")
            path = [item.get("transformOperation", "NONE"), item["downstreams"][0], item.get("query", "NONE")]
            for upstream in item.get("upstreams", ()):
                _made(tree, path)[upstream] = {"confidenceScore": item.get("confidenceScore", 1.0)}
        return tree

    def to_list(self, tree: Json) -> list[Any]:
        return [self._entry(*path, upstreams) for path, upstreams in _leaves(tree, 3) if upstreams]

    @staticmethod
    def _entry(*parts: Any) -> Json:
        operation, downstream, query, upstreams = parts
        scores = [leaf.get("confidenceScore", 1.0) for _, leaf in _leaves(upstreams, 1) if isinstance(leaf, dict)]
        return {
            "upstreamType": "FIELD_SET",
            "upstreams": list(upstreams),
            "downstreamType": "FIELD",
            "downstreams": [downstream],
            "transformOperation": operation,
            "confidenceScore": min(scores, default=1.0),
            **({} if query == "NONE" else {"query": query}),
        }


_STAMP = {"time": 0, "actor": "urn:li:corpuser:__datahub_system"}
_EDGES, _TAGS, _TERMS, _STRINGS = _Keyed(("destinationUrn",)), _Keyed(("tag",)), _Keyed(("urn",)), _Strings()
_FIELDS = _Keyed(("fieldPath",), {"globalTags.tags": _TAGS, "glossaryTerms.terms": _TERMS})
_STAMPS = {"created": _STAMP, "lastModified": _STAMP}

# For the plain form: the value to start from, and the arrays.
_TEMPLATES: dict[str, tuple[Json, dict[str, _Array]]] = {
    "globalTags": ({"tags": []}, {"tags": _TAGS}),
    "glossaryTerms": ({"terms": [], "auditStamp": _STAMP}, {"terms": _TERMS}),
    "ownership": ({"owners": [], "lastModified": _STAMP}, {"owners": _Keyed(("owner", "type"))}),
    "structuredProperties": ({"properties": []}, {"properties": _Keyed(("propertyUrn",))}),
    "datasetProperties": ({"customProperties": {}, "tags": []}, {"tags": _STRINGS}),
    "editableSchemaMetadata": ({"editableSchemaFieldInfo": [], **_STAMPS}, {"editableSchemaFieldInfo": _FIELDS}),
    "dataFlowInfo": ({"customProperties": {}}, {}),
    "dataJobInfo": ({"customProperties": {}}, {}),
    "dataProductProperties": ({"assets": []}, {"assets": _EDGES}),
    "chartInfo": ({"title": "", "description": "", "lastModified": _STAMPS}, {"inputEdges": _EDGES}),
    "dashboardInfo": (
        {"title": "", "description": "", "lastModified": _STAMPS},
        {"chartEdges": _EDGES, "datasetEdges": _EDGES, "dashboards": _EDGES, "charts": _STRINGS, "datasets": _STRINGS},
    ),
    "upstreamLineage": ({"upstreams": []}, {"upstreams": _Keyed(("dataset",)), "fineGrainedLineages": _FineGrained()}),
    "dataJobInputOutput": (
        {name: [] for name in JOB_LISTS.values()},
        {
            **dict.fromkeys(JOB_LISTS, _EDGES),
            **dict.fromkeys(("inputDatasetFields", "outputDatasetFields"), _STRINGS),
            "fineGrainedLineages": _FineGrained(),
        },
    ),
}


def apply_patch(aspect_name: str, current: Json | None, patch: Patch, release: Release) -> Json:
    """The patched value, which has not been checked against the aspect's schema. `current` is left alone."""
    start, arrays = _template(aspect_name, patch, release)
    empty: Json = {name: [] for name in arrays if "." not in name}
    value = empty | copy.deepcopy(start if current is None else current)
    steps = [(operation, pointer_path(operation.path)) for operation in patch.patch]
    if not all(path for _, path in steps):
        raise PatchError("Error performing JSON PATCH: a path starts with a slash")
    _convert(value, arrays, list)
    # All parents are made first, so one that an operation removes is missing for those after it.
    for operation, path in steps:
        _made(value, _made_beforehand(operation, path, release))
    for operation, (*parents, last) in steps:
        parent = _find(value, parents)
        if not isinstance(parent, dict) or (last not in parent and (operation.op == "remove" or not last)):
            raise PatchError(f"Error performing JSON PATCH: the JSON object contains no mapping for {operation.path}")
        if operation.op == "add":
            parent[last] = copy.deepcopy(operation.value)
        else:
            del parent[last]
    patched: Json = _convert(value, arrays, dict)
    return patched


def _made_beforehand(operation: Operation, path: list[str], release: Release) -> list[str]:
    # Before 1.6, empty segments at the end of a path are overlooked here.
    while release < (1, 6) and path[1:] and not path[-1]:
        path = path[:-1]
    return path if operation.op == "remove" or not path[-1] else path[:-1]


def _template(aspect_name: str, patch: Patch, release: Release) -> tuple[Json, dict[str, _Array]]:
    if patch.is_generic:
        keys = patch.array_primary_keys or {}
        start = _TEMPLATES[aspect_name][0] if release >= (1, 6) and aspect_name in _TEMPLATES else {}
        return start, {name: _Keyed(tuple(names)) if names else _STRINGS for name, names in keys.items()}
    if aspect_name not in _TEMPLATES:
        raise PatchError(f"UnsupportedOperationException: the aspect {aspect_name} has no template for patches")
    return _TEMPLATES[aspect_name]


def _convert(record: Any, arrays: dict[str, _Array], source: type) -> Any:
    """Turn the record's arrays into maps (from `list`) or back (from `dict`), in place."""
    for name, array in arrays.items():
        *parents, last = name.split(".")
        holder = _find(record, parents)
        if isinstance(holder, dict) and isinstance(holder.get(last), source):
            holder[last] = array.to_map(holder[last]) if source is list else array.to_list(holder[last])
    return record


def _key_of(item: Any, key: str) -> str:
    found = _find(item, key.split("\u241f"))
    return "" if found is None else str(found)


def _find(node: Any, path: list[str]) -> Any:
    for segment in path:
        node = node.get(segment) if isinstance(node, dict) else None
    return node


def _made(node: Any, path: list[str]) -> Any:
    """What is at a path, with an empty map put wherever nothing is."""
    for segment in path:
        if not isinstance(node, dict):
            raise PatchError(f"Error performing JSON PATCH: {segment!r} is below what is no record or keyed array")
        node = node.setdefault(segment, {})
    return node


def _leaves(tree: Any, depth: int, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if depth == 0:
        yield path, tree
    elif not isinstance(tree, dict):
        raise PatchError(f"ClassCastException: the path /{'/'.join(path)} has too few segments for its array's keys")
    else:
        for key, child in tree.items():
            yield from _leaves(child, depth - 1, (*path, key))
