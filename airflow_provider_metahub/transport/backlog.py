"""What this process has put into DataHub's queue, so that a synchronous change can wait for what it would overtake.

The queue keeps the order of each entity, and the server stores each write's `lastObserved`. So a queued write is given
a time that no earlier one had, and has been applied once that time can be read.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.model.catalogue import ENTITY_ASPECTS, KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.model.patches import soft_delete
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.client import MetahubClient
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.queueing import is_of_entity

_MAX_REMEMBERED = 200_000
_REMEMBERED_MS = 3_600_000


class _Write(NamedTuple):
    """`aspect_name` is None for a key or a timeseries value, which make the entity exist but leave no time to read."""

    aspect_name: str | None
    observed_ms: int
    queued_ms: int


# The last write of each aspect, and of each entity, by a hash of the server and the place.
_writes: dict[int, _Write] = {}


def remember(server: str, proposal: Proposal) -> Proposal:
    """The proposal as it is to be queued."""
    now, name = time.time_ns() // 1_000_000, proposal.aspect_name
    if name in TIMESERIES_ASPECTS or name == KEY_ASPECTS.get(proposal.entity_type):
        _writes[hash((server, proposal.urn, None))] = _Write(None, now, now)
    else:
        metadata, key = proposal.system_metadata or {}, hash((server, proposal.urn, name))
        observed = metadata.get("lastObserved") or now
        if (last := _writes.get(key)) and observed <= last.observed_ms:
            observed = last.observed_ms + 1
        _writes[key] = _writes[hash((server, proposal.urn, None))] = _Write(name, observed, now)
        proposal = proposal.replace(system_metadata=metadata | {"lastObserved": observed})
    if len(_writes) > _MAX_REMEMBERED:
        # Another thread may be doing the same.
        with suppress(RuntimeError):
            for oldest in list(islice(_writes, _MAX_REMEMBERED // 10)):
                _writes.pop(oldest, None)
    return proposal


def await_turn(
    proposals: Iterable[Proposal], client: MetahubClient, enqueue: Callable[[list[Proposal]], None], deadline: Deadline
) -> None:
    """Return once the server has applied the queued writes that these changes would overtake."""
    server, awaited, markers = client.session.config.server, {}, []
    since_ms = time.time() * 1000 - _REMEMBERED_MS
    for proposal in proposals:
        key = hash((server, proposal.urn, None if is_of_entity(proposal) else proposal.aspect_name))
        if not (write := _writes.get(key)) or write.queued_ms < since_ms:
            continue
        if (
            not write.aspect_name
            and proposal.change_type == "DELETE"
            and "status" in ENTITY_ASPECTS[proposal.entity_type]
        ):
            # The entity is about to go, so a write that can be read back does it no harm.
            markers.append(remember(server, soft_delete(proposal.urn)))
        if (write := _writes.get(key)) and write.aspect_name:
            awaited[proposal.urn, write.aspect_name] = write
    enqueue(markers)
    try:
        _await(dict(awaited), client, deadline)
    finally:
        # A write that the queue has lost must not hold up later changes too.
        for urn, name in awaited:
            _forget(server, urn, name)


def forget(server: str, proposals: Iterable[Proposal]) -> None:
    """For those that did not reach the queue after all."""
    for proposal in proposals:
        _forget(server, proposal.urn, proposal.aspect_name)


def _forget(server: str, urn: str, aspect_name: str) -> None:
    write = _writes.pop(hash((server, urn, aspect_name)), None)
    if _writes.get(entity := hash((server, urn, None))) == write:
        _writes.pop(entity, None)


def _await(awaited: dict[tuple[str, str], _Write], client: MetahubClient, deadline: Deadline) -> None:
    pause_seconds = 0.05
    while awaited:
        wanted: dict[str, list[str]] = {}
        for urn, name in awaited:
            wanted.setdefault(urn, []).append(name)
        for place, stored in client.get_versioned(wanted, deadline).items():
            write, seen = awaited[place], stored.system_metadata.get("lastObserved") or 0
            if seen == write.observed_ms or seen > max(write.observed_ms, write.queued_ms):
                del awaited[place]
        deadline.sleep(pause_seconds if awaited else 0)
        pause_seconds = min(2 * pause_seconds, 1)
        if awaited and not deadline.remaining:
            urn, name = next(iter(awaited))
            raise UnavailableError(f"DataHub's queue is behind, or has lost the earlier write of {name} of {urn}")
