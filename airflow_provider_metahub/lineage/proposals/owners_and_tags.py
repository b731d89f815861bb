"""Owners and tags. Ours are marked, so that we can take them back and leave those that people added."""

from collections.abc import Iterable

from airflow_provider_metahub.lineage.proposals.writes import Json, Writes
from airflow_provider_metahub.model.operations import ATTRIBUTION, OWNER_KEYS, Operations
from airflow_provider_metahub.model.urns import Urn, make_group_urn, make_tag_urn, make_user_urn

_TAG_CONTEXT = '{"source":"airflow"}'
# The official plugin marks its owners in the same way, so those are taken over.
_OWNER_TYPE, _OWNER_SOURCE = "DEVELOPER", "SERVICE"
# In this order, the path of a tag that is attributed to nobody does not end empty.
_TAG_KEYS = {"tags": [ATTRIBUTION, "context", "tag"]}


def write_tags(writes: Writes, urn: str, names: Iterable[str]) -> None:
    stored, patch = writes.value(urn, "globalTags").get("tags", ()), Operations()
    wanted = {make_tag_urn(name.strip()) for name in names if name.strip()}
    added = sorted(wanted - {entry["tag"] for entry in stored})
    gone = [entry for entry in stored if entry.get("context") == _TAG_CONTEXT and entry["tag"] not in wanted]
    new = [{"tag": tag, "context": _TAG_CONTEXT} for tag in added]
    for entry in gone:
        patch.remove("tags", "", _TAG_CONTEXT, entry["tag"])
    for entry in new:
        patch.add("tags", "", _TAG_CONTEXT, entry["tag"], value=entry)
    result = {"tags": [*(entry for entry in stored if entry not in gone), *new]}
    writes.patch(urn, "globalTags", patch, keys=_TAG_KEYS, result=result)
    for tag in sorted(wanted) if writes.late else added:
        writes.mention(tag, "tagKey", {"name": Urn.parse(tag).parts[0]})


def write_owners(writes: Writes, urn: str, names: Iterable[str], *, as_group: bool) -> None:
    stored = [entry for entry in writes.value(urn, "ownership").get("owners", ()) if entry["type"] == _OWNER_TYPE]
    wanted, patch = {_owner_urn(name, as_group) for name in names}, Operations()
    gone = [one for one in stored if one.get("source", {}).get("type") == _OWNER_SOURCE and one["owner"] not in wanted]
    added = sorted(wanted - {entry["owner"] for entry in stored})
    new: list[Json] = [{"owner": owner, "type": _OWNER_TYPE, "source": {"type": _OWNER_SOURCE}} for owner in added]
    for entry in gone:
        patch.remove("owners", entry["owner"], _OWNER_TYPE)
    for entry in new:
        patch.set_fields("owners", entry["owner"], _OWNER_TYPE, "", "", fields=entry)
    result = {"owners": [*(entry for entry in stored if entry not in gone), *new]}
    writes.patch(urn, "ownership", patch, keys=OWNER_KEYS, result=result)


def _owner_urn(name: str, as_group: bool) -> str:
    if name.startswith(("urn:li:corpuser:", "urn:li:corpGroup:")):
        return name
    return make_group_urn(name) if as_group else make_user_urn(name)
