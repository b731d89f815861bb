"""Owners and tags. Ours are marked, so that we can take them back and leave those that people added."""

from collections.abc import Iterable

from airflow_provider_metahub.lineage.proposals.writes import Writes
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
    for tag in sorted({entry["tag"] for entry in stored if entry.get("context") == _TAG_CONTEXT} - wanted):
        patch.remove("tags", "", _TAG_CONTEXT, tag)
    for tag in added:
        patch.add("tags", "", _TAG_CONTEXT, tag, value={"tag": tag, "context": _TAG_CONTEXT})
    writes.patch(urn, "globalTags", patch, keys=_TAG_KEYS)
    if urn.startswith("urn:li:dataFlow:"):
        for tag in added:
            writes.mention(tag, "tagKey", {"name": Urn.parse(tag).parts[0]})


def write_owners(writes: Writes, urn: str, names: Iterable[str], *, as_group: bool) -> None:
    stored = [entry for entry in writes.value(urn, "ownership").get("owners", ()) if entry["type"] == _OWNER_TYPE]
    wanted, patch = {_owner_urn(name, as_group) for name in names}, Operations()
    for entry in stored:
        if entry.get("source", {}).get("type") == _OWNER_SOURCE and entry["owner"] not in wanted:
            patch.remove("owners", entry["owner"], _OWNER_TYPE)
    for owner in sorted(wanted - {entry["owner"] for entry in stored}):
        fields = {"owner": owner, "type": _OWNER_TYPE, "source": {"type": _OWNER_SOURCE}}
        patch.set_fields("owners", owner, _OWNER_TYPE, "", "", fields=fields)
    writes.patch(urn, "ownership", patch, keys=OWNER_KEYS)


def _owner_urn(name: str, as_group: bool) -> str:
    if name.startswith(("urn:li:corpuser:", "urn:li:corpGroup:")):
        return name
    return make_group_urn(name) if as_group else make_user_urn(name)
