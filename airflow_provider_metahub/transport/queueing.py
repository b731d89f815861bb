"""What may go into DataHub's queue.

The server applies up to 500 queued records together, of all its clients, and loses them all if it cannot apply one.
"""

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.proposal import Proposal

# Of the aspects that every supported server has, those that one judges by more than their value: by definitions,
# versions, privileges or its settings. So are all of DataHub's own, whose names start with `dataHub`.
_JUDGED = frozenset(
    {
        *("corpGroupEditableInfo", "corpUserEditableInfo", "dataProductProperties", "formInfo", "logicalParent"),
        *("propertyDefinition", "structuredProperties", "structuredPropertyKey", "structuredPropertySettings"),
        *("versionProperties", "versionSetProperties"),
    }
)


def risk_of(proposal: Proposal) -> str | None:
    """The kind of change that this is, if whether the server can apply it depends on the server."""
    if proposal.change_type in ("PATCH", "DELETE"):
        return f"a {proposal.change_type.lower()} of {proposal.aspect_name}"
    if proposal.is_conditional:
        return f"a conditional write of {proposal.aspect_name}"
    if not proposal.fully_checked:
        return f"a write of {proposal.aspect_name} with a URN, an aspect or a field that some servers refuse"
    name = proposal.aspect_name
    names_a_stage = name == "status" and b"lifecycleStage" in (proposal.value or b"")
    return f"a write of {name}" if name in _JUDGED or name.startswith("dataHub") or names_a_stage else None


def certain_refusal(proposal: Proposal) -> RejectedError | None:
    if proposal.value is None or proposal.change_type == "PATCH":
        return None
    from airflow_provider_metahub.model.refusals import refusal_of

    reason = refusal_of(proposal.aspect_name, proposal.value)
    return RejectedError(f"DataHub would refuse it, since {reason}") if reason else None


class Places(set[tuple[str, str | None]]):
    """The aspects, and the whole entities, that some changes concern. Changes to one place must stay in order."""

    def note(self, proposal: Proposal) -> None:
        self.add((proposal.urn, None if is_of_entity(proposal) else proposal.aspect_name))

    def holds(self, proposal: Proposal) -> bool:
        return (proposal.urn, proposal.aspect_name) in self or (proposal.urn, None) in self


def is_of_entity(proposal: Proposal) -> bool:
    is_key = proposal.aspect_name == KEY_ASPECTS.get(proposal.entity_type)
    return proposal.change_type == "CREATE_ENTITY" or (is_key and proposal.change_type == "DELETE")
