"""The writes of several reports as one, so that they share their requests."""

from collections.abc import Iterable, Mapping, Sequence

from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.proposals.writes import Stored, Writes
from airflow_provider_metahub.model import Proposal

Place = tuple[str, str]


def place_of(proposal: Proposal) -> Place:
    return proposal.urn, proposal.aspect_name


def wanted_by(plans: Iterable[Plan], stored: Stored) -> dict[str, set[str]]:
    wanted: dict[str, set[str]] = {}
    for plan in plans:
        for urn, aspects in plan.wanted(stored).items():
            wanted.setdefault(urn, set()).update(aspects)
    return wanted


class Batch:
    """Each report is weighed against what those before it will have written. `children` are jobs, by their flow."""

    def __init__(
        self, plans: Sequence[Plan], stored: Stored | None, children: Mapping[str, Sequence[str]], *, late: bool
    ) -> None:
        self.stored = stored or {}
        view = None if stored is None else dict(stored)
        self.writes: list[Writes] = []
        for plan in plans:
            writes = Writes(plan.report, view, guarded=True, late=late)
            self.writes.append(plan.fill(writes, children.get((view and plan.unlisted_flow(view)) or "", ())))
            if view is not None:
                view |= writes.results
        states = _without_overwritten([one for writes in self.writes for one in writes.states])
        removals = {id(one) for writes in self.writes for one in writes.removals}
        self.removals = [one for one in states if id(one) in removals]
        self.states = [one for one in states if id(one) not in removals]
        self.events = [one for writes in self.writes for one in writes.events]


def _without_overwritten(proposals: list[Proposal]) -> list[Proposal]:
    """Of the whole values for one aspect the last counts, and of those for an absent aspect the first."""
    kept: dict[object, Proposal] = {}
    for proposal in proposals:
        key = id(proposal) if proposal.change_type == "PATCH" else (*place_of(proposal), proposal.change_type)
        if proposal.change_type == "UPSERT":
            kept.pop(key, None)
        kept.setdefault(key, proposal)
    return list(kept.values())
