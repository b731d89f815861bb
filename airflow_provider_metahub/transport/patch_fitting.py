"""Rewrites the patches that a server would misapply to what it has stored.

Whatever a plain patch of a lineage aspect changes, the server rebuilds the aspect's column entries. It fails on one
that has no downstream or several, and drops one that has no upstream. Where such an entry is stored, the patch is sent
in the generic form, which leaves the entries alone, and any change to them is made here.

Adding a tag or a term that is stored with a note would put a second one beside it, so that operation is left out.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.operations import COLUMNS, JOB_KEYS, LABEL_KEYS, Json, json_pointer, pointer_path
from airflow_provider_metahub.model.proposal import Proposal, to_json
from airflow_provider_metahub.transport.client import MetahubClient
from airflow_provider_metahub.transport.deadline import Deadline

_KEYS: dict[str, dict[str, list[str]]] = {
    "upstreamLineage": {"upstreams": ["dataset"]},
    "dataJobInputOutput": JOB_KEYS | {"inputDatasetFields": [], "outputDatasetFields": []},
}


def fit_to_stored(proposals: Sequence[Proposal], client: MetahubClient, deadline: Deadline) -> Sequence[Proposal]:
    """The same changes, one for one. It reads the catalog only if such a patch is among them."""
    wanted: dict[str, list[str]] = {}
    for proposal in proposals:
        if _is_plain_patch(proposal) or _is_label_patch(proposal):
            wanted.setdefault(proposal.urn, []).append(proposal.aspect_name)
    if not wanted:
        return proposals
    try:
        stored = {place: aspect.value for place, aspect in client.get_versioned(wanted, deadline).items()}
    except RejectedError:
        return proposals
    changes, fitted = Counter((one.urn, one.aspect_name) for one in proposals), []
    for proposal in proposals:
        place = (proposal.urn, proposal.aspect_name)
        if _is_plain_patch(proposal):
            proposal, entries = _fit(proposal, stored.get(place, {}).get(COLUMNS, []))
            stored[place] = {COLUMNS: entries}
        elif _is_label_patch(proposal) and changes[place] == 1:
            proposal = _without_noted(proposal, stored.get(place, {}))
        elif proposal.aspect_name in _KEYS and proposal.urn in wanted and proposal.change_type in ("UPSERT", "DELETE"):
            stored[place] = proposal.json() or {}
        fitted.append(proposal)
    return fitted


def _is_label_patch(proposal: Proposal) -> bool:
    keys = LABEL_KEYS.get(proposal.aspect_name)
    return bool(keys and proposal.change_type == "PATCH" and to_json(keys) in (proposal.value or b""))


def _without_noted(proposal: Proposal, stored: Json) -> Proposal:
    [(field, (key, *_))], patch = LABEL_KEYS[proposal.aspect_name].items(), proposal.json()
    noted = (one[key] for one in stored.get(field, ()) if one.get("context") and "attribution" not in one)
    needless = {json_pointer((field, urn, "", "", key)) for urn in noted}
    operations = [one for one in patch["patch"] if one["path"] not in needless]
    return proposal.replace(value=to_json(patch | {"patch": operations}))


def _is_plain_patch(proposal: Proposal) -> bool:
    is_lineage = proposal.change_type == "PATCH" and proposal.aspect_name in _KEYS
    is_plain = is_lineage and (proposal.value or b"").startswith(b"[")
    return is_plain and proposal.fully_checked and not (proposal.always_applies or proposal.is_conditional)


def _fit(proposal: Proposal, entries: list[Json]) -> tuple[Proposal, list[Json]]:
    if all(entry.get("upstreams") and len(entry.get("downstreams", ())) == 1 for entry in entries):
        return proposal, entries
    operations, changed = [], entries
    for operation in proposal.json():
        match [operation["op"], *pointer_path(operation["path"])]:
            case [kind, "fineGrainedLineages", transform, downstream, query, upstream]:
                changed = [part for one in changed for part in _without(one, transform, downstream, query, upstream)]
                if kind == "add":
                    changed.append(_entry(transform, downstream, query, upstream, operation.get("value") or {}))
            case [_, "fineGrainedLineages", *_]:
                return proposal, entries
            case _:
                operations.append(operation)
    if changed != entries:
        operations.append({"op": "add", "path": f"/{COLUMNS}", "value": changed})
    patch = {"arrayPrimaryKeys": _KEYS[proposal.aspect_name], "patch": operations}
    return proposal.replace(value=to_json(patch)), changed


def _without(entry: Json, transform: str, downstream: str, query: str, upstream: str) -> Iterator[Json]:
    """What is left of an entry when one edge is taken out of it."""
    upstreams, downstreams = entry.get("upstreams", []), entry.get("downstreams", [])
    is_same_step = (entry.get("transformOperation", "NONE"), entry.get("query", "NONE")) == (transform, query)
    if not (is_same_step and upstream in upstreams and downstream in downstreams):
        yield entry
        return
    if others := [one for one in downstreams if one != downstream]:
        yield entry | {"downstreams": others}
    if others := [one for one in upstreams if one != upstream]:
        yield entry | {"upstreams": others, "downstreams": [downstream]}


def _entry(transform: str, downstream: str, query: str, upstream: str, value: Json) -> Json:
    named = {name: text for name, text in (("transformOperation", transform), ("query", query)) if text != "NONE"}
    kinds = {"upstreamType": "FIELD_SET", "downstreamType": "FIELD"}
    return {**kinds, "upstreams": [upstream], "downstreams": [downstream], **named, **value}
