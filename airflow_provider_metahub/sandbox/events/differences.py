"""What became of an entity's labels, owners, properties and description between two values of an aspect."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from airflow_provider_metahub.sandbox.store import Json


class Difference(NamedTuple):
    urn: str
    category: str
    operation: str
    modifier: str | None = None
    parameters: Json | None = None


Differences = Iterator[Difference]
Comparison = Callable[[str, Json, Json], Differences]


def _members(urn: str, category: str, old: dict[str, Json], new: dict[str, Json]) -> Differences:
    """Compare two sets of members, each given as its event parameters by modifier."""
    yield from (Difference(urn, category, "REMOVE", key, old[key]) for key in old if key not in new)
    for key, parameters in new.items():
        if parameters != old.get(key):
            yield Difference(urn, category, "MODIFY" if key in old else "ADD", key, parameters)


def _labels(category: str, field: str, key: str, parameter: str, *details: str) -> Comparison:
    """A label that stays gives no event, whatever became of its details."""

    def members(value: Json) -> dict[str, Json]:
        return {one[key]: {parameter: one[key]} | _details(one, details) for one in value.get(field) or ()}

    return lambda urn, old, new: (
        change for change in _members(urn, category, members(old), members(new)) if change.operation != "MODIFY"
    )


def _details(label: Json, names: tuple[str, ...]) -> Json:
    source = json.dumps((label.get("attribution") or {}).get("sourceDetail", {}), separators=(",", ":"))
    return {name: source if name == "sourceDetails" else label.get(name, "{}") for name in names}


tag_changes = partial(_labels, "TAG", "tags", "tag", "tagUrn")
term_changes = partial(_labels, "GLOSSARY_TERM", "terms", "urn", "termUrn")


def domain_changes(*details: str) -> Comparison:
    def first(value: Json) -> Json:
        return {"domains": [{"urn": urn} for urn in value.get("domains", ())[:1]]}

    compare = _labels("DOMAIN", "domains", "urn", "domainUrn", *details)
    return lambda urn, old, new: compare(urn, first(old), first(new))


def _owner(owner: Json) -> Json:
    names = {"owner": "ownerUrn", "type": "ownerType", "typeUrn": "ownerTypeUrn"}
    return {name: owner[key] for key, name in names.items() if key in owner}


def owner_changes(urn: str, old: Json, new: Json) -> Differences:
    """An owner of another type is another owner."""
    before, after = ({tuple(_owner(one).values()): one for one in each.get("owners") or ()} for each in (old, new))
    for operation, these, those in (("ADD", after, before), ("REMOVE", before, after)):
        for one in (these[key] for key in these if key not in those):
            yield Difference(urn, "OWNERSHIP", operation, one["owner"], _owner(one) | _details(one, ("sourceDetails",)))


def old_owner_changes(urn: str, old: Json, new: Json) -> Differences:
    before, after = ({one["owner"]: _owner(one) for one in each.get("owners") or ()} for each in (old, new))
    for change in _members(urn, "OWNER", before, after):
        if change.operation != "MODIFY":
            yield change
        elif (kind := after[str(change.modifier)]["ownerType"]) != before[str(change.modifier)]["ownerType"]:
            yield change._replace(modifier=kind)


def property_changes(urn: str, old: Json, new: Json) -> Differences:
    def members(value: Json) -> dict[str, Json]:
        assigned = {one["propertyUrn"]: one["values"] for one in value.get("properties") or ()}
        return {
            key: {"propertyUrn": key, "propertyValues": json.dumps([bare for one in values for bare in one.values()])}
            for key, values in assigned.items()
        }

    return _members(urn, "STRUCTURED_PROPERTY", members(old), members(new))


def description_changes(urn: str, old: Json, new: Json) -> Differences:
    before, after = old.get("description"), new.get("description")
    if before != after:
        operation = "ADD" if before is None else "REMOVE" if after is None else "MODIFY"
        yield Difference(urn, "DOCUMENTATION", operation, None, {"description": before if after is None else after})
