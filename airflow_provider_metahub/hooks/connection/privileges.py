"""Which of the privileges that we need a token lacks. It is found out by reading alone."""

from typing import NamedTuple

from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.events.http.poll import find_offset
from airflow_provider_metahub.transport import Deadline, MetahubClient
from airflow_provider_metahub.transport.search import graphql_type

# Everyone is this user where the server asks for no token, and no policy binds it.
_SYSTEM_USER = "urn:li:corpuser:__datahub_system"
_FLOW = "urn:li:dataFlow:(airflow,metahub_check,prod)"
# The server tells the privileges on one entity, which need not exist.
_EXAMPLES = {
    "dataFlow": _FLOW,
    "dataJob": f"urn:li:dataJob:({_FLOW},metahub_check)",
    "dataset": "urn:li:dataset:(urn:li:dataPlatform:airflow,metahub_check,PROD)",
}


class Need(NamedTuple):
    """The first of `any_of` is the one to ask for. With no `entity_types`, it is a privilege on the platform."""

    purpose: str
    any_of: tuple[str, ...]
    entity_types: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f" on {', '.join(self.entity_types)}" if self.entity_types else ""
        return f"To {self.purpose}, the token lacks {self.any_of[0]}{where}."


WRITE_LINEAGE = "write lineage"
_EDIT, _LINEAGE = ("EDIT_ENTITY",), ("dataFlow", "dataJob", "dataProcessInstance", "dataset", "tag")
READS = Need("remove stale lineage", ("GET_ENTITY_PRIVILEGE", "VIEW_ENTITY_PAGE", "DELETE_ENTITY", *_EDIT), _LINEAGE)
_OPERATIONS = Need("use circuit breakers", ("VIEW_DATASET_OPERATIONS",), ("dataset",))
_HISTORY = Need("record ingestion runs", ("MANAGE_INGESTION",))
_ENTITY_EVENTS = Need("read entity change events", ("GET_PLATFORM_EVENTS", "GET_TOPIC_EVENTS"))
EVENTS = (_ENTITY_EVENTS, Need("read change log events", ("GET_METADATA_CHANGE_LOG_EVENTS", "GET_TOPIC_EVENTS")))
_NEEDS = (
    Need(WRITE_LINEAGE, _EDIT, _LINEAGE),
    READS,
    Need("ingest", _EDIT, ("container", "dataJob", "dataset", "query")),
    _HISTORY,
    Need(_HISTORY.purpose, _EDIT, ("dataHubExecutionRequest",)),
    Need("delete for good", ("DELETE_ENTITY",), ("dataset",)),
    _OPERATIONS,
    *EVENTS,
)


def unmet_needs(client: MetahubClient, deadline: Deadline) -> list[Need]:
    """Each with only the types of entity on which it is not met. Raises if the server will not tell."""
    me = client.graphql("query me { me { corpUser { urn } } }", deadline=deadline).get("me")
    if not (user := me and me["corpUser"]["urn"]):
        raise RejectedError("the server does not say whose token it is")
    if user == _SYSTEM_USER:
        return []
    granted = _granted(client, user, deadline)
    unmet = []
    for need in _NEEDS:
        lacking = tuple(kind for kind in need.entity_types or ["platform"] if granted[kind].isdisjoint(need.any_of))
        if lacking:
            unmet.append(need._replace(entity_types=lacking) if need.entity_types else need)
    if _ENTITY_EVENTS in unmet and _may_poll(client):
        # So the server has authorization switched off for its REST routes, which leaves what it checks elsewhere.
        return [need for need in unmet if need in (_OPERATIONS, _HISTORY)]
    return unmet


def _granted(client: MetahubClient, user: str, deadline: Deadline) -> dict[str, set[str]]:
    inputs: dict[str, object] = {"platform": {"actorUrn": user}}
    for kind in sorted({kind for need in _NEEDS for kind in need.entity_types}):
        urn = _EXAMPLES.get(kind, f"urn:li:{kind}:metahub_check")
        inputs[kind] = {"actorUrn": user, "resourceSpec": {"resourceType": graphql_type(kind), "resourceUrn": urn}}
    declared = ", ".join(f"${kind}: GetGrantedPrivilegesInput!" for kind in inputs)
    fields = " ".join(f"{kind}: getGrantedPrivileges(input: ${kind}) {{ privileges }}" for kind in inputs)
    data = client.graphql(f"query privileges({declared}) {{ {fields} }}", inputs, deadline)
    return {kind: set((data.get(kind) or {}).get("privileges") or ()) for kind in inputs}


def _may_poll(client: MetahubClient) -> bool:
    try:
        find_offset(client.session, "pe", None)
    except RejectedError:
        return False
    return True
