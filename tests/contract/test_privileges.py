"""What a token with few privileges is refused, and how it can find that out."""

import pytest

from tests.support import pages
from tests.support.tokens import EVERYONE, granted, limited
from tests.support.wire import described, entity_path, operation, proposal

PLATFORM_EVENTS, CHANGE_LOG = "PlatformEvent_v1", "MetadataChangeLog_Versioned_v1"


def reads(catalog, urn):
    series = {"urn": urn, "entity": "dataset", "aspect": "operation", "limit": 1}
    return [
        catalog.call("POST", "/entities", {"urn": urn}, action="exists").status,
        catalog.call("POST", "/openapi/v3/entity/dataset/batchGet", [{"urn": urn, "status": {}}]).status,
        catalog.call("GET", entity_path(urn)).status,
        catalog.call("POST", "/aspects", series, action="getTimeseriesAspectValues").status,
    ]


def poll(catalog, topic):
    def status():
        return catalog.call("GET", "/openapi/v1/events/poll", topic=topic, limit=0, pollTimeoutSeconds=2).status

    return catalog.wait_for(lambda: (found := status()) != 429 and found)


def me(catalog):
    return catalog.graphql("{ me { corpUser { urn } } }")["me"]["corpUser"]["urn"]


@pytest.mark.parametrize("role", [None, "Reader"])
def test_a_reader_and_a_user_with_no_role_may_only_read(catalog, role):
    catalog.send(described("kept", orders := catalog.dataset()))
    with limited(catalog, role=role) as user:
        assert reads(user, orders) == [200] * 4
        assert granted(user, me(user), "DATASET", orders) >= EVERYONE
        entity = {"urn": orders, "datasetProperties": {"value": {"description": "changed"}}}
        refused = [
            user.send(described("changed", orders)).status,
            user.call("POST", "/openapi/v3/entity/dataset", [entity]).status,
            user.call("POST", "/entities", {"urn": orders}, action="delete").status,
            user.call("DELETE", entity_path(orders)).status,
            poll(user, PLATFORM_EVENTS),
        ]
        assert refused == [403] * 5
        query = f'mutation {{ removeTag(input: {{tagUrn: "urn:li:tag:a", resourceUrn: "{orders}"}}) }}'
        assert user.call("POST", "/api/graphql", {"query": query}).json()["errors"][0]["extensions"]["code"] == 403
    assert catalog.aspect(orders, "datasetProperties") == {"description": "kept"}


def test_an_editor_may_write_some_types_and_one_of_another_fails_the_whole_batch(catalog):
    orders, query = catalog.dataset(), catalog.urn("query", "view")
    with limited(catalog, role="Editor") as user:
        assert user.send(described("a", orders), proposal(query, "status", {"removed": False})).status == 403
        assert not catalog.exists(orders)
        assert user.send(described("a", orders), proposal(orders, "status", {"removed": True})).status == 200
        assert user.call("POST", "/entities", {"urn": orders}, action="delete").status == 403
        on_each = granted(user, me(user), "DATASET", orders), granted(user, me(user), "QUERY", query)
        assert ["EDIT_ENTITY" in privileges for privileges in on_each] == [True, False]


def test_each_kind_of_event_and_deleting_have_a_privilege_of_their_own(catalog):
    catalog.send(described("a", orders := catalog.dataset()))
    with limited(catalog, "GET_PLATFORM_EVENTS", "DELETE_ENTITY") as user:
        assert (poll(user, PLATFORM_EVENTS), poll(user, CHANGE_LOG)) == (200, 403)
        assert "GET_PLATFORM_EVENTS" in granted(user, me(user))
        assert user.call("POST", "/entities", {"urn": orders}, action="delete").status == 200
    assert not catalog.exists(orders)


def test_a_run_in_the_ingestion_history_needs_two_privileges(catalog):
    source, run = catalog.urn("dataHubIngestionSource", "nightly"), catalog.urn("dataHubExecutionRequest", "run")
    info = {"name": catalog.name("nightly"), "type": "postgres", "config": {"recipe": "{}"}}
    asked = {"task": "CLI Ingestion", "args": {}, "executorId": "__datahub_cli_", "requestedAt": 1}
    asked["source"] = {"type": "CLI_INGESTION_SOURCE", "ingestionSource": source}
    records = proposal(source, "dataHubIngestionSourceInfo", info), proposal(run, "dataHubExecutionRequestInput", asked)
    with limited(catalog, "MANAGE_INGESTION") as user:
        assert [user.send(record).status for record in records] == [200, 403]
    with limited(catalog, "MANAGE_INGESTION", "EDIT_ENTITY:dataHubExecutionRequest") as user:
        assert user.send(*records).status == 200
    assert catalog.exists(run)


def test_graphql_says_whether_a_token_may_see_operations(catalog):
    with limited(catalog) as user:
        query = f'{{ dataset(urn: "{catalog.dataset()}") {{ privileges {{ canViewDatasetOperations }} }} }}'
        assert user.graphql(query)["dataset"]["privileges"] == {"canViewDatasetOperations": True}


def test_without_the_privileges_of_everyone_reads_are_refused_and_operations_are_hidden(catalog):
    catalog.write(orders := catalog.dataset(), "operation", operation(1))
    with limited(catalog, without=EVERYONE) as user:
        assert (reads(user, orders), pages.last_update(user, orders)) == ([403] * 4, None)
