"""What may go into DataHub's queue.

The server applies up to 500 queued records together, of all its clients, and loses them all if it cannot apply one.
"""

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.model.proposal import Proposal

# The aspects that a server judges by their value alone. For others it may look up definitions, versions or privileges.
_SELF_CONTAINED = """
    access browsePaths browsePathsV2 chartInfo chartQuery container containerProperties corpGroupInfo corpUserStatus
    dashboardInfo dataFlowInfo dataJobInfo dataJobInputOutput dataPlatformInfo dataPlatformInstance
    dataPlatformInstanceProperties dataProcessInstanceInput dataProcessInstanceOutput dataProcessInstanceProperties
    dataProcessInstanceRelationships dataTransformLogic datasetProperties deprecation domainProperties domains
    editableDatasetProperties editableSchemaMetadata embed globalTags glossaryNodeInfo glossaryRelatedTerms
    glossaryTermInfo glossaryTerms groupMembership inputFields institutionalMemory mlFeatureProperties
    mlFeatureTableProperties mlModelGroupProperties mlModelProperties mlPrimaryKeyProperties notebookContent
    notebookInfo ownership partitionsSummary queryProperties querySubjects schemaMetadata siblings status subTypes
    tagProperties upstreamLineage viewProperties assertionInfo corpUserInfo"""
_QUEUEABLE = frozenset({*_SELF_CONTAINED.split(), *KEY_ASPECTS.values(), *TIMESERIES_ASPECTS})


def risk_of(proposal: Proposal) -> str | None:
    """The kind of change that this is, if whether the server can apply it depends on the server."""
    if proposal.change_type in ("PATCH", "DELETE"):
        return f"a {proposal.change_type.lower()} of {proposal.aspect_name}"
    if proposal.is_conditional:
        return f"a conditional write of {proposal.aspect_name}"
    if not proposal.fully_checked:
        return f"a write of {proposal.aspect_name} with a URN, an aspect or a field that some servers refuse"
    return None if proposal.aspect_name in _QUEUEABLE else f"a write of {proposal.aspect_name}"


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
