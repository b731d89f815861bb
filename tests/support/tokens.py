"""A user with few privileges, on the sandbox or on a real DataHub."""

from collections import defaultdict
from contextlib import contextmanager
from uuid import uuid4

import pytest

# What DataHub's default policies give to every user, and to its roles, of the privileges that the sandbox has.
EVERYONE = {
    "VIEW_ENTITY_PAGE",
    "GET_ENTITY_PRIVILEGE",
    "SEARCH_PRIVILEGE",
    "GET_TIMESERIES_ASPECT_PRIVILEGE",
    "VIEW_DATASET_OPERATIONS",
}
_EDITED = ("container", "dataFlow", "dataJob", "dataProcessInstance", "dataset", "tag")
_ROLES = {"Reader": (), "Editor": ("MANAGE_TAGS", "EDIT_ENTITY_TAGS", *(f"EDIT_ENTITY:{kind}" for kind in _EDITED))}
_PLATFORM = {"CREATE_TAGS", "MANAGE_INGESTION", "GET_PLATFORM_EVENTS", "GET_METADATA_CHANGE_LOG_EVENTS"}


@contextmanager
def limited(catalog, *privileges, role=None, without=()):
    """The catalog as a new user sees it. `EDIT_ENTITY:dataJob` is a privilege on one type of entity."""
    if catalog.sandbox:
        held = (*EVERYONE.difference(without), *privileges, *_ROLES.get(role, ()))
        yield catalog.with_token(catalog.sandbox.add_token(*held))
        return
    if without:
        pytest.skip("only a change to the server's default policies could take this privilege away")
    if not catalog.token:
        pytest.skip("DATAHUB_GMS_TOKEN is not set")
    user = catalog.urn("corpuser", uuid4().hex[:6])
    catalog.write(user, "corpUserInfo", {"active": True})
    if role:
        catalog.write(user, "roleMembership", {"roles": [f"urn:li:dataHubRole:{role}"]})
    _grant(catalog, user, privileges)
    query = """mutation ($input: CreateAccessTokenInput!) {
      createAccessToken(input: $input) { accessToken metadata { id } }
    }"""
    given = {"type": "PERSONAL", "actorUrn": user, "duration": "ONE_HOUR", "name": catalog.name("token")}
    made = catalog.graphql(query, input=given)["createAccessToken"]
    try:
        yield catalog.with_token(made["accessToken"])
    finally:
        catalog.graphql("mutation ($id: String!) { revokeAccessToken(tokenId: $id) }", id=made["metadata"]["id"])


def granted(catalog, user, kind=None, urn=None):
    """`kind` is such as DATA_JOB."""
    query = "query ($input: GetGrantedPrivilegesInput!) { getGrantedPrivileges(input: $input) { privileges } }"
    given = {"actorUrn": user, "resourceSpec": kind and {"resourceType": kind, "resourceUrn": urn}}
    return set(catalog.graphql(query, input=given)["getGrantedPrivileges"]["privileges"])


def _grant(catalog, user, privileges):
    """One policy for each scope, and last of all one whose privilege shows that the server has loaded them."""
    scopes = defaultdict(list)
    for name, _, entity_type in (each.partition(":") for each in privileges):
        scopes["PLATFORM" if name in _PLATFORM else "METADATA", entity_type].append(name)
    if not scopes:
        return
    policies = [_policy(catalog, user, *scope, names) for scope, names in scopes.items()]
    policies.append(_policy(catalog, user, "PLATFORM", "", ["VIEW_TESTS"]))
    query = "mutation ($urn: String!, $input: PolicyUpdateInput!) { updatePolicy(urn: $urn, input: $input) }"
    for policy in policies:
        catalog.graphql(query, **policy)
    # The server loads its policies from the search index, which lags, and does so whenever one is saved.
    catalog.wait_for(lambda: _is_indexed(catalog, {policy["urn"] for policy in policies}))
    catalog.wait_for(lambda: catalog.graphql(query, **policies[-1]) and "VIEW_TESTS" in granted(catalog, user))


def _policy(catalog, user, kind, entity_type, privileges):
    actors = {"users": [user], "resourceOwners": False, "allUsers": False, "allGroups": False}
    policy = {"type": kind, "name": catalog.prefix, "state": "ACTIVE", "privileges": privileges, "actors": actors}
    policy["description"] = "Made by a test"
    if entity_type:
        policy["resources"] = {
            "filter": {"criteria": [{"field": "TYPE", "values": [entity_type], "condition": "EQUALS"}]}
        }
    return {"urn": catalog.urn("dataHubPolicy", uuid4().hex[:6]), "input": policy}


def _is_indexed(catalog, policies):
    found = catalog.graphql("{ listPolicies(input: {count: 1000}) { policies { urn } } }")["listPolicies"]["policies"]
    return policies <= {policy["urn"] for policy in found}
