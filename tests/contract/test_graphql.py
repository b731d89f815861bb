"""GraphQL's language, its errors, and the changes that people make on DataHub's pages."""

import pytest
from graphql import build_client_schema, find_breaking_changes, get_introspection_query

from airflow_provider_metahub.sandbox.graphql.schema import schema_of
from tests.support import pages
from tests.support.wire import ORDERS, column, described, operation, schema

SYSTEM_TYPE = "urn:li:ownershipType:__system__"


def ask(catalog, query, **more):
    answer = catalog.call("POST", "/api/graphql", {"query": query, **more})
    assert answer.status == 200
    return answer.json()


def mutate(catalog, name, /, **given):
    """The result, or the code of the error."""
    kind = "TagAssociation" if name in ("addTag", "removeTag") else name[0].upper() + name[1:]
    reply = ask(catalog, f"mutation ($input: {kind}Input!) {{ {name}(input: $input) }}", variables={"input": given})
    return reply["errors"][0]["extensions"]["code"] if "errors" in reply else reply["data"][name]


def test_the_server_has_all_that_the_sandbox_has(catalog):
    query = get_introspection_query(input_value_deprecation=True)
    ours, theirs = schema_of(catalog.release), build_client_schema(catalog.graphql(query))
    # The sandbox can show every value that the model can store, and a few of those are new to GraphQL.
    newer = ("QueryLanguage", "DatasetAssertionScope", "AssertionStdAggregation")
    missing = [change.description for change in find_breaking_changes(ours, theirs)]
    assert [text for text in missing if not any(name in text for name in newer) and "@" not in text] == []


def test_fragments_aliases_defaults_directives_and_a_chosen_operation(catalog):
    catalog.write(orders := catalog.dataset(), "schemaMetadata", schema(column("id")))
    query = """
    query other { me { corpUser { urn } } }
    query chosen($urn: String!, $brief: Boolean = true) {  # a comment
      found: entity(urn: $urn) { __typename type urn @skip(if: $brief) ... on Chart { urn } ...columns }
    }
    fragment columns on Dataset { schemaMetadata(version: 0) { name fields { fieldPath type nullable } } }"""
    columns = {"name": "table", "fields": [{"fieldPath": "id", "type": "STRING", "nullable": False}]}
    reply = ask(catalog, query, operationName="chosen", variables={"urn": orders})
    assert reply["data"] == {"found": {"__typename": "Dataset", "type": "DATASET", "schemaMetadata": columns}}


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("{ planet { urn } }", "planet"),
        ("{ me }", "me"),
        ("{ dataset { urn } }", "urn"),
        ("{ dataset(urn: $table) { urn } }", "table"),
        ("query ($table: String!) { dataset(urn: $table) { urn } }", "table"),
        ("query ($unused: Int) { me { corpUser { urn } } }", "unused"),
        (f'{{ dataset(urn: "{ORDERS}") {{ ... on Chart {{ urn }} }} }}', "Chart"),
        (f'{{ dataset(urn: "{ORDERS}") {{ operations(limit: "1") {{ actor }} }} }}', "1"),
        ('{ scrollAcrossEntities(input: {query: "*", types: [DATAHUB_INGESTION_SOURCE]}) { count } }', "INGESTION"),
    ],
    ids=lambda text: text[:30],
)
def test_an_invalid_query_gets_200_with_errors_and_no_data(catalog, query, word):
    reply = ask(catalog, query)
    assert (word in reply["errors"][0]["message"], reply.get("data")) == (True, None)


def test_bad_syntax_gets_400_on_the_older_release(catalog):
    answer = catalog.call("POST", "/api/graphql", {"query": "{ me { corpUser"})
    is_old = catalog.release < (1, 6)
    error = answer.json() if is_old else answer.json()["errors"][0]
    assert (answer.status, "EOF" in error["message"]) == (400 if is_old else 200, True)


def test_a_dataset_that_is_absent_or_soft_deleted_is_answered_too(catalog):
    catalog.write(removed := catalog.dataset("removed"), "status", {"removed": True})
    query = "query ($urn: String!) { dataset(urn: $urn) { exists status { removed } operations { actor } } }"
    assert [catalog.graphql(query, urn=urn)["dataset"] for urn in (catalog.dataset("absent"), removed)] == [
        {"exists": False, "status": None, "operations": []},
        {"exists": True, "status": {"removed": True}, "operations": []},
    ]


def test_operations_are_windowed_by_the_report_and_ordered_by_the_change(catalog):
    orders = catalog.dataset()
    for reported, changed, kind in ((1, 9, "INSERT"), (2, 5, "INSERT"), (3, 6, "DELETE"), (4, 4, "INSERT")):
        catalog.write(orders, "operation", operation(reported, lastUpdatedTimestamp=changed, operationType=kind))
    catalog.wait_for(lambda: len(catalog.timeseries(orders, "operation")) == 4)

    def changes(arguments):
        query = f'{{ dataset(urn: "{orders}") {{ operations({arguments}) {{ lastUpdatedTimestamp }} }} }}'
        return [one["lastUpdatedTimestamp"] for one in catalog.graphql(query)["dataset"]["operations"]]

    def where(field, value, condition="EQUAL"):
        return f'filter: {{and: [{{field: "{field}", values: ["{value}"], condition: {condition}}}]}}'

    assert changes("startTimeMillis: 2, endTimeMillis: 4") == [6, 5, 4]
    assert changes("limit: 1") == [9]
    assert changes(where("operationType", "INSERT")) == [9, 5, 4]
    assert changes(where("lastUpdatedTimestamp", 5, "LESS_THAN_OR_EQUAL_TO")) == [5, 4]


def test_a_reported_operation_is_dated_as_given(catalog):
    kinds = {"operationType": "INSERT", "sourceType": "DATA_PROCESS"}
    more = {"partition": "day=1", "customProperties": [{"key": "a", "value": "b"}]}
    orders = catalog.dataset()
    assert mutate(catalog, "reportOperation", urn=orders, timestampMillis=5000, **kinds, **more) == "true"
    fields = "timestampMillis lastUpdatedTimestamp operationType sourceType partition customProperties { key value }"
    expected = {"operations": [{"timestampMillis": 5000, "lastUpdatedTimestamp": 5000, **kinds, **more}]}
    query = f'{{ dataset(urn: "{orders}") {{ operations {{ {fields} }} }} }}'
    pages.shows(catalog, lambda: catalog.graphql(query)["dataset"], expected)


def test_a_tag_is_created_once_and_owned_by_its_maker(catalog):
    tag, me = catalog.urn("tag", "pii"), catalog.graphql("{ me { corpUser { urn } } }")["me"]["corpUser"]["urn"]
    assert [mutate(catalog, "createTag", id=catalog.name("pii"), name="PII") for _ in range(2)] == [tag, 400]
    assert (catalog.aspect(tag, "tagProperties"), pages.owners(catalog, tag)) == ({"name": "PII"}, [me])


def test_a_tag_is_added_once_and_removed_beside_others(catalog):
    orders, old, new = (
        catalog.dataset(),
        {"tag": catalog.urn("tag", "old"), "context": "kept"},
        catalog.urn("tag", "new"),
    )
    catalog.write(orders, "globalTags", {"tags": [old]})
    catalog.write(new, "tagProperties", {"name": "new"})
    for name, expected in [("addTag", [old, {"tag": new}])] * 2 + [("removeTag", [old])] * 2:
        assert mutate(catalog, name, tagUrn=new, resourceUrn=orders) is True
        assert catalog.aspect(orders, "globalTags") == {"tags": expected}


def test_tagging_needs_both_the_tag_and_the_entity(catalog):
    catalog.send(described("a", orders := catalog.dataset()))
    catalog.write(tag := catalog.urn("tag", "pii"), "tagProperties", {"name": "pii"})
    assert mutate(catalog, "addTag", tagUrn=catalog.urn("tag", "absent"), resourceUrn=orders) == 400
    assert mutate(catalog, "addTag", tagUrn=tag, resourceUrn=catalog.dataset("absent")) == 400


def test_an_owner_must_exist_and_has_each_type_once(catalog):
    orders, ana = catalog.dataset(), catalog.urn("corpuser", "ana")
    given = {"resourceUrn": orders, "ownerUrn": ana, "ownerEntityType": "CORP_USER"}
    assert mutate(catalog, "addOwner", **given, type="BUSINESS_OWNER") == 400
    catalog.write(ana, "corpUserInfo", {"active": True})
    assert mutate(catalog, "addOwner", **given) == 400
    business = {"type": "BUSINESS_OWNER"}
    if catalog.release < (1, 6):
        assert mutate(catalog, "addOwner", **given, **business) == 500
        business["ownershipTypeUrn"] = SYSTEM_TYPE + "business_owner"
    for kind in [business] * 2 + [{"ownershipTypeUrn": SYSTEM_TYPE + "data_steward"}]:
        assert mutate(catalog, "addOwner", **given, **kind) is True
    assert catalog.aspect(orders, "ownership")["owners"] == [
        {"owner": ana, "type": kind, "typeUrn": SYSTEM_TYPE + name, "source": {"type": "MANUAL"}}
        for kind, name in (("BUSINESS_OWNER", "business_owner"), ("NONE", "data_steward"))
    ]
