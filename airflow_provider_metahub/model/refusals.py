"""What every server refuses in an aspect that fits its schema.

A synchronous write leaves these checks to the server. They are for a queue, where the refusal would go unseen.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model.generated.index import KEY_FIELDS
from airflow_provider_metahub.model.generated.references import REFERENCES
from airflow_provider_metahub.model.urns import Urn, check_parts
from airflow_provider_metahub.model.validation import parse_json

_COLUMNS = {"schemaMetadata": "fields", "editableSchemaMetadata": "editableSchemaFieldInfo"}


def refusal_of(aspect_name: str, text: bytes) -> str | None:
    """Why no server stores this value, if that is so."""
    # Most of the paths are absent from most values, and searching the text is far cheaper than walking them.
    rules = [(path, types) for marks, path, types in _rules(aspect_name) if all(mark in text for mark in marks)]
    if not rules and aspect_name not in _COLUMNS:
        return None
    value = parse_json(text)
    for path, types in rules:
        for urn in _at(value, path):
            if problem := _reference_problem(urn, types):
                return f"in {'/'.join(path)}, {problem}"
    paths = Counter(column["fieldPath"] for column in value.get(_COLUMNS.get(aspect_name), ()))
    if twice := [path for path, count in paths.items() if count > 1]:
        return f"it has duplicated field paths, such as {twice[0]!r:.200}"
    return "it has an empty field path" if "" in paths else None


@cache
def _rules(aspect_name: str) -> list[tuple[list[bytes], list[str], tuple[str, ...]]]:
    paths = ((path.split("/")[1:], types) for path, types in REFERENCES.get(aspect_name, {}).items())
    return [([f'"{name}"'.encode() for name in path if name != "*"], path, tuple(types)) for path, types in paths]


def _at(node: Any, path: list[str]) -> Iterator[str]:
    if not path:
        yield from [node] if isinstance(node, str) else ()
    elif path[0] == "*":
        for item in node if isinstance(node, list) else ():
            yield from _at(item, path[1:])
    elif isinstance(node, dict) and path[0] in node:
        yield from _at(node[path[0]], path[1:])


@lru_cache(maxsize=1024)
def _reference_problem(text: str, types: tuple[str, ...]) -> str | None:
    try:
        urn = Urn.parse(text)
        if urn.entity_type not in types:
            return f"{text!r:.600} is not the URN of a {' or '.join(types)}"
        if fields := KEY_FIELDS.get(urn.entity_type):
            check_parts(text, urn, fields)
    except InvalidRecordError as error:
        return str(error)
    return None
