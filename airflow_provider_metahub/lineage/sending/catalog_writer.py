"""Brings reports into one catalog: read what it holds, then write the difference."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import MetahubError, RejectedError, UnavailableError
from airflow_provider_metahub.lineage.guards import begin
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, schemas_in
from airflow_provider_metahub.lineage.proposals.writes import VERSION_HEADER, Writes
from airflow_provider_metahub.lineage.sending.batch import Batch, Place, place_of, wanted_by
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.transport import Deadline, Emitter, Failure, MetahubClient, StoredAspect
from airflow_provider_metahub.transport.routes import MAX_BATCH_RECORDS

_MAX_PARALLEL_REQUESTS = 4
_MAX_ROUNDS = 4
# The graph index gives no more than this.
_MAX_CHILDREN, _CHILDREN_PER_PAGE = 10_000, 1_000
_CHILDREN = """
query jobs($urn: String!, $start: Int, $count: Int) {
  dataFlow(urn: $urn) {
    relationships(input: {types: ["IsPartOf"], direction: INCOMING, start: $start, count: $count}) {
      total
      relationships { entity { urn } }
    }
  }
}"""


class Outcome(NamedTuple):
    """Of one report, in proposals."""

    sent: int
    superseded: int
    rejected: list[MetahubError]


class CatalogWriter(Closing):
    """Each way to send is safe to repeat. It raises unless the catalog has taken or rejected every write.

    A call with no deadline is for someone who waits: each request has the connection's retries, and reads must succeed.
    """

    def __init__(self, emitter: Emitter, open_client: Callable[[], MetahubClient | None]) -> None:
        self._emitter = emitter
        self._open_client = open_client
        self._client: MetahubClient | None = None

    def close(self) -> None:
        self._emitter.close()
        if self._client:
            self._client.close()

    def send_at_once(self, plan: Plan, deadline: Deadline) -> Outcome:
        """For a task: one write at its start, and one read and one write at its end."""
        writes = plan.fill(Writes(plan.report, None if plan.report.is_task_start else self._read([plan], deadline)))
        proposals = [*writes.states, *writes.events]
        failures = self._write(proposals, deadline)
        tried: set[tuple[str, str, str]] = set()
        # Each round lets one of the racing writers through, and the deadline ends them.
        while not (guards := set(filter(None, map(_failed_guard, failures)))) <= tried:
            tried |= guards
            places = {guard[:2] for guard in guards}
            states = plan.fill(Writes(plan.report, self._read([plan], deadline))).states
            failures = [failure for failure in failures if not _failed_guard(failure)]
            failures += self._write([one for one in states if place_of(one) in places], deadline)
        return Outcome(len(proposals) - len(failures), writes.superseded, [failure.error for failure in failures])

    def send_guarded(self, plans: Sequence[Plan], deadline: Deadline | None, *, late: bool) -> list[Outcome]:
        """For reports that may race with newer ones: a write holds only if its aspect is still as it was read."""
        tried: set[tuple[str, str, str]] = set()
        for _ in range(_MAX_ROUNDS):
            batch = self.prepare(plans, deadline, late=late)
            failures = self._write(batch.removals, deadline)
            # A flow's list of tasks is the only record of those that still have to be removed.
            held = {(Urn.parse(failure.proposal.urn).parts[0], "dataFlowInfo"): failure.error for failure in failures}
            failures += self._write([one for one in batch.states if place_of(one) not in held], deadline)
            # A write that fails twice on the same version did not fail for its guard.
            guards = set(filter(None, map(_failed_guard, failures)))
            if guards <= tried:
                # An event cannot be taken back, so it waits until the run's state is known to be ours to write.
                failures += self._write(batch.events, deadline)
                errors = held | {place_of(failure.proposal): failure.error for failure in failures}
                return [_outcome(writes, errors) for writes in batch.writes]
            tried |= guards
        raise UnavailableError("others kept changing the same aspects")

    def prepare(self, plans: Sequence[Plan], deadline: Deadline | None, *, late: bool) -> Batch:
        """What there is to write, given what the catalog holds now."""
        stored = self._read(plans, deadline)
        flows = {flow for plan in plans if stored and (flow := plan.unlisted_flow(stored))}
        return Batch(plans, stored, {one: self._read_children(one, stored or {}, deadline) for one in flows}, late=late)

    def read_schemas(self, urns: Sequence[str], deadline: Deadline) -> Schemas:
        self._client = self._client or self._open_client()
        stored = self._client.get_versioned(dict.fromkeys(urns, ("schemaMetadata",)), deadline) if self._client else {}
        return schemas_in([urn for urn, _ in stored], lambda *place: stored[place].value)

    def _read(self, plans: Sequence[Plan], deadline: Deadline | None) -> dict[Place, StoredAspect] | None:
        """None over Kafka, for a token that may only write, and for a server too old for the route."""
        self._client = self._client or self._open_client()
        if self._client is None:
            return None
        client, once, first = self._client, _once(deadline), wanted_by(plans, {})

        def read() -> dict[Place, StoredAspect]:
            stored = client.get_versioned(first, once)
            more = {urn: names for urn, names in wanted_by(plans, stored).items() if urn not in first}
            return stored | client.get_versioned(more, once)

        if deadline is None:
            return read()
        with suppress(RejectedError):
            return read()
        # Writing unseen does less, so it is only for a catalog that takes a write and still refuses the read.
        for failure in self._write([plans[0].harmless_write()], deadline):
            raise failure.error
        with suppress(RejectedError):
            return read()
        return None

    def _read_children(self, flow: str, stored: dict[Place, StoredAspect], deadline: Deadline | None) -> list[str]:
        with suppress(RejectedError):
            return read_jobs(self._client, flow, stored, _once(deadline)) if self._client else []
        return []

    def send_as_is(self, proposals: Sequence[Proposal]) -> list[MetahubError]:
        """Gives the refusals."""
        return [failure.error for failure in self._write(proposals, None)]

    def _write(self, proposals: Sequence[Proposal], deadline: Deadline | None) -> list[Failure]:
        """More than one request takes are sent side by side, each entity's in order."""
        lanes: dict[int, list[Proposal]] = {}
        width = min(_MAX_PARALLEL_REQUESTS, 1 + len(proposals) // MAX_BATCH_RECORDS)
        for proposal in proposals:
            lanes.setdefault(zlib.crc32(proposal.urn.encode()) % width, []).append(proposal)
        calls = [partial(self._emitter.deliver, lane, deadline) for lane in lanes.values()]
        others = [begin(call) for call in calls[1:]]
        failures = [*(calls[0]() if calls else ()), *(failure for other in others for failure in other.result())]
        for failure in failures:
            if not isinstance(failure.error, RejectedError):
                raise failure.error
        return failures


def read_jobs(
    client: MetahubClient, flow: str, stored: dict[Place, StoredAspect], deadline: Deadline | None = None
) -> list[str]:
    """The jobs of a flow that does not name its tasks. Their definitions are added to `stored`."""
    jobs: list[str] = []
    for start in range(0, _MAX_CHILDREN, _CHILDREN_PER_PAGE):
        variables = {"urn": flow, "start": start, "count": _CHILDREN_PER_PAGE}
        page = client.graphql(_CHILDREN, variables, deadline)["dataFlow"]["relationships"]
        jobs += [one["entity"]["urn"] for one in page["relationships"] if one["entity"]]
        if start + _CHILDREN_PER_PAGE >= page["total"]:
            break
    stored |= client.get_versioned(
        {urn: ["dataJobInfo"] for urn in jobs if (urn, "dataJobInfo") not in stored}, deadline
    )
    return jobs


def _once(deadline: Deadline | None) -> Deadline | None:
    return deadline and Deadline(deadline.remaining, max_attempts=1)


def _outcome(writes: Writes, errors: dict[Place, MetahubError]) -> Outcome:
    proposals = [*writes.states, *writes.events]
    rejected = [errors[place] for place in map(place_of, proposals) if place in errors]
    return Outcome(len(proposals) - len(rejected), writes.superseded, rejected)


def _failed_guard(failure: Failure) -> tuple[str, str, str] | None:
    """The guard that this may be the failure of. Rest.li answers 422 both to that and to any invalid write."""
    proposal = failure.proposal
    version = (proposal.headers or {}).get(VERSION_HEADER)
    is_possible = version is not None and getattr(failure.error, "status", None) in (412, 422)
    return (proposal.urn, proposal.aspect_name, str(version)) if is_possible else None
