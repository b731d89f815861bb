"""Owners and tags. Ours are marked, so that we can take them back and leave those that people added."""

from collections.abc import Iterable

from airflow_provider_metahub.lineage.proposals.writes import Writes, add, remove
from airflow_provider_metahub.model.urns import Urn, make_group_urn, make_tag_urn, make_user_urn

_TAG_CONTEXT = '{"source":"airflow"}'
# The official plugin marks its owners in the same way, so those are taken over.
_OWNER_TYPE, _OWNER_SOURCE = "DEVELOPER", "SERVICE"
_OWNER_KEYS = {"owners": ["owner", "type", "typeUrn", "attribution␟source"]}


def write_tags(writes: Writes, urn: str, names: Iterable[str]) -> None:
    stored = {entry["tag"]: entry.get("context") for entry in writes.value(urn, "globalTags").get("tags", ())}
    wanted = {make_tag_urn(name.strip()) for name in names if name.strip()}
    added = sorted(wanted - stored.keys())
    dropped = sorted(tag for tag, context in stored.items() if context == _TAG_CONTEXT and tag not in wanted)
    operations = [remove("tags", tag) for tag in dropped]
    operations += [add("tags", tag, value={"tag": tag, "context": _TAG_CONTEXT}) for tag in added]
    writes.patch(urn, "globalTags", operations)
    if urn.startswith("urn:li:dataFlow:"):
        for tag in added:
            writes.mention(tag, "tagKey", {"name": Urn.parse(tag).parts[0]})


def write_owners(writes: Writes, urn: str, names: Iterable[str], *, as_group: bool) -> None:
    stored = [entry for entry in writes.value(urn, "ownership").get("owners", ()) if entry["type"] == _OWNER_TYPE]
    wanted = {_owner_urn(name, as_group) for name in names}
    operations = [
        remove("owners", entry["owner"], _OWNER_TYPE)
        for entry in stored
        if entry.get("source", {}).get("type") == _OWNER_SOURCE and entry["owner"] not in wanted
    ]
    for owner in sorted(wanted - {entry["owner"] for entry in stored}):
        value = {"owner": owner, "type": _OWNER_TYPE, "source": {"type": _OWNER_SOURCE}}
        operations.append(add("owners", owner, _OWNER_TYPE, "", "", value=value))
    if operations:
        writes.patch(urn, "ownership", {"arrayPrimaryKeys": _OWNER_KEYS, "patch": operations})


def _owner_urn(name: str, as_group: bool) -> str:
    if name.startswith(("urn:li:corpuser:", "urn:li:corpGroup:")):
        return name
    return make_group_urn(name) if as_group else make_user_urn(name)
