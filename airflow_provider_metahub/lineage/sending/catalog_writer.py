"""Brings one report into one catalog: read what it holds, then write the difference."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import MetahubError, RejectedError, UnavailableError
from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.writes import VERSION_HEADER, Writes
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.transport import Deadline, Emitter, Failure, MetahubClient, StoredAspect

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
    """Counts of proposals. What the catalog rejected is lost, since it would be rejected again."""

    sent: int
    superseded: int
    rejected: list[MetahubError]


class CatalogWriter(Closing):
    """Each way to send raises where a later try may succeed, and is safe to repeat."""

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
        writes = plan.fill(Writes(plan.report, None if plan.report.is_task_start else self._read(plan, deadline)))
        proposals = [*writes.states, *writes.events]
        failures = self._write(proposals, deadline)
        tried: set[tuple[str, str, str]] = set()
        # Each round lets one of the racing writers through, and the deadline ends them.
        while not (guards := set(filter(None, map(_failed_guard, failures)))) <= tried:
            tried |= guards
            places = {guard[:2] for guard in guards}
            states = plan.fill(Writes(plan.report, self._read(plan, deadline))).states
            failures = [failure for failure in failures if not _failed_guard(failure)]
            failures += self._write([one for one in states if (one.urn, one.aspect_name) in places], deadline)
        return Outcome(len(proposals) - len(failures), writes.superseded, [failure.error for failure in failures])

    def send_guarded(self, plan: Plan, deadline: Deadline, *, late: bool) -> Outcome:
        """For a report that may race with newer ones: a write holds only if its aspect is still as it was read."""
        sent = 0
        tried: set[tuple[str, str, str]] = set()
        for _ in range(_MAX_ROUNDS):
            stored = self._read(plan, deadline)
            children = self._read_children(plan, stored, deadline) if stored else []
            writes = plan.fill(Writes(plan.report, stored, guarded=True, late=late), children)
            failures = self._write(writes.states, deadline)
            sent += len(writes.states) - len(failures)
            # A write that fails twice on the same version did not fail for its guard.
            guards = set(filter(None, map(_failed_guard, failures)))
            if guards <= tried:
                # An event cannot be taken back, so it waits until the run's state is known to be ours to write.
                lost = self._write(writes.events, deadline)
                rejected = [failure.error for failure in (*failures, *lost)]
                return Outcome(sent + len(writes.events) - len(lost), writes.superseded, rejected)
            tried |= guards
        raise UnavailableError("others kept changing the same aspects")

    def _read(self, plan: Plan, deadline: Deadline) -> dict[tuple[str, str], StoredAspect] | None:
        """None over Kafka, for a token that may only write, and for a server too old for the route."""
        self._client = self._client or self._open_client()
        if self._client is None:
            return None
        try:
            return self._client.get_versioned(plan.wanted(), Deadline(deadline.remaining, max_attempts=1))
        except RejectedError:
            return None

    def _read_children(self, plan: Plan, stored: dict[tuple[str, str], StoredAspect], deadline: Deadline) -> list[str]:
        """The jobs of a flow that does not name its tasks. Their definitions are added to `stored`."""
        children: list[str] = []
        if self._client is None or not (flow := plan.unlisted_flow(stored)):
            return children
        once = Deadline(deadline.remaining, max_attempts=1)
        with suppress(RejectedError):
            for start in range(0, _MAX_CHILDREN, _CHILDREN_PER_PAGE):
                variables = {"urn": flow, "start": start, "count": _CHILDREN_PER_PAGE}
                page = self._client.graphql(_CHILDREN, variables, once)["dataFlow"]["relationships"]
                children += [one["entity"]["urn"] for one in page["relationships"] if one["entity"]]
                if start + _CHILDREN_PER_PAGE >= page["total"]:
                    break
            unread = {urn: ["dataJobInfo"] for urn in children if (urn, "dataJobInfo") not in stored}
            stored |= self._client.get_versioned(unread, once)
        return children

    def _write(self, proposals: Sequence[Proposal], deadline: Deadline) -> list[Failure]:
        failures = self._emitter.deliver(proposals, deadline) if proposals else []
        for failure in failures:
            if not isinstance(failure.error, RejectedError):
                raise failure.error
        return failures


def _failed_guard(failure: Failure) -> tuple[str, str, str] | None:
    """The guard that this may be the failure of. Rest.li answers 422 both to that and to any invalid write."""
    proposal = failure.proposal
    version = (proposal.headers or {}).get(VERSION_HEADER)
    is_possible = version is not None and getattr(failure.error, "status", None) in (412, 422)
    return (proposal.urn, proposal.aspect_name, str(version)) if is_possible else None
