"""Finds the proposals that would leave the catalog as it is, by comparing them with what it stores."""

import time
from collections.abc import Sequence
from typing import Any

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.model.urns import is_doubtful
from airflow_provider_metahub.transport.client import MetahubClient, StoredAspect
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.queueing import Places


def unchanged_among(
    proposals: Sequence[Proposal], client: MetahubClient, refresh_seconds: float, deadline: Deadline
) -> set[int]:
    """Their indexes. An entity that has not been ingested for `refresh_seconds` keeps its smallest one out of them."""
    wanted: dict[str, set[str]] = {}
    for one in filter(_is_comparable, proposals):
        wanted.setdefault(one.urn, set()).add(one.aspect_name)
    stored = client.get_versioned(wanted, deadline)
    equal: dict[str, list[int]] = {}
    # What an earlier proposal changes is no longer as it was read.
    changed = Places()
    for index, one in enumerate(proposals):
        place = one.urn, one.aspect_name
        if not changed.holds(one) and _is_comparable(one) and place in stored and _is_equal(one, stored[place]):
            equal.setdefault(one.urn, []).append(index)
        else:
            changed.note(one)
    for urn, indexes in equal.items():
        ingested_ms = max(_ingested_ms(stored[urn, proposals[index].aspect_name]) for index in indexes)
        smallest = min(indexes, key=lambda index: _refreshing_cost(proposals[index]))
        metadata = proposals[smallest].system_metadata or {}
        if (metadata.get("lastObserved") or time.time() * 1000) - ingested_ms > refresh_seconds * 1000:
            indexes.remove(smallest)
    return {index for indexes in equal.values() for index in indexes}


def _is_comparable(proposal: Proposal) -> bool:
    is_plain = proposal.change_type == "UPSERT" and not proposal.headers
    return is_plain and proposal.aspect_name not in TIMESERIES_ASPECTS and not is_doubtful(proposal.urn)


def _is_equal(proposal: Proposal, stored: StoredAspect) -> bool:
    """The server makes up a key, with no metadata, for an entity that does not exist."""
    own, theirs = (_without_derived(proposal.aspect_name, one) for one in (proposal.json(), stored.value))
    return bool(stored.system_metadata) and own == theirs


def _without_derived(aspect_name: str, value: dict[str, Any]) -> dict[str, Any]:
    """The server fills in an index of the owners by their type."""
    return value | {"ownerTypes": None} if aspect_name == "ownership" else value


def _ingested_ms(stored: StoredAspect) -> int:
    return int(stored.system_metadata.get("lastObserved") or 0)


def _refreshing_cost(proposal: Proposal) -> tuple[bool, int]:
    """The server ignores a key that it has."""
    return proposal.aspect_name == KEY_ASPECTS.get(proposal.entity_type), len(proposal.value or b"")
