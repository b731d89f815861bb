"""Writes over Rest.li and OpenAPI: what is stored, what is refused, and with which status."""

import pytest

from tests.support.wire import column, described, entity_path, operation, proposal, schema, tags

SYNC = {"async": "false"}


def single(catalog, one):
    return catalog.call("POST", "/aspects", {"proposal": one, **SYNC}, action="ingestProposal")


def openapi(catalog, urn, name, value, **more):
    return catalog.call(
        "POST", f"/openapi/v3/entity/{urn.split(':')[2]}", [{"urn": urn, name: {"value": value, **more}}], **SYNC
    )


def description(catalog, urn):
    return (catalog.aspect(urn, "datasetProperties") or {}).get("description")


def test_each_route_has_stored_the_write_when_it_answers(catalog):
    orders = catalog.dataset("café 😀")
    for route, text in ((single, "alone é 😀"), (type(catalog).send, "in a batch é 😀")):
        assert route(catalog, described(text, orders)).json() == {"value": "success"}
        assert description(catalog, orders) == text
    answer = openapi(catalog, orders, "datasetProperties", {"description": "é 😀"})
    assert (answer.status, description(catalog, orders)) == (200, "é 😀")
    assert [entity["datasetProperties"]["value"]["description"] for entity in answer.json()] == ["é 😀"]


def test_a_write_that_asks_for_the_search_index_is_stored_too(catalog):
    headers = {"X-DataHub-Sync-Index-Update": "true"}
    assert openapi(catalog, catalog.dataset(), "datasetProperties", {"description": "a"}, headers=headers).status == 200
    assert description(catalog, catalog.dataset()) == "a"


def test_a_first_write_adds_the_key_the_platform_and_a_browse_path(catalog):
    catalog.write(orders := catalog.dataset(), "status", {"removed": False})
    key = {"platform": "urn:li:dataPlatform:postgres", "name": f"{catalog.prefix}.public.orders", "origin": "PROD"}
    assert catalog.aspect(orders, "datasetKey") == key
    assert catalog.aspect(orders, "dataPlatformInstance") == {"platform": key["platform"]}
    assert catalog.aspect(orders, "browsePathsV2") == {"path": [{"id": catalog.prefix}, {"id": "public"}]}


def test_writing_a_key_makes_an_entity_and_changes_nothing_in_one_that_exists(catalog):
    catalog.write(tag := catalog.urn("tag", "a"), "tagKey", key := {"name": catalog.name("a")})
    assert catalog.exists(tag)
    catalog.write(tag, "status", {"removed": True})
    catalog.write(tag, "tagKey", key, systemMetadata={"lastObserved": 1})
    assert catalog.system_metadata(tag, "tagKey")["lastObserved"] != 1
    assert catalog.aspect(tag, "status") == {"removed": True}


def test_a_batch_is_applied_in_order(catalog):
    orders = catalog.dataset()
    patch = proposal(orders, "datasetProperties", [{"op": "add", "path": "/name", "value": "c"}], "PATCH")
    catalog.send(described("a", orders), described("b", orders), patch)
    assert catalog.aspect(orders, "datasetProperties").items() >= {"description": "b", "name": "c"}.items()


def test_unknown_fields_are_dropped_and_equal_tags_kept(catalog):
    catalog.write(orders := catalog.dataset(), "globalTags", tags("a", "a") | {"colour": "red"})
    assert catalog.aspect(orders, "globalTags") == tags("a", "a")


BAD_URNS = {
    "too long": lambda catalog: catalog.urn("tag", "é" * 90),
    "raw brackets": lambda catalog: catalog.urn("glossaryTerm", "Rev (net)"),
    "raw comma": lambda catalog: catalog.urn("tag", "a,b"),
    "unknown environment": lambda catalog: catalog.dataset(env="MOON"),
}


@pytest.mark.parametrize("kind", BAD_URNS)
def test_restli_answers_200_to_a_bad_urn_and_stores_only_its_neighbours(catalog, kind):
    urn, good = BAD_URNS[kind](catalog), catalog.dataset("good")
    bad = proposal(urn, "status", {"removed": False})

    assert (catalog.send(bad, described("a", good)).status, single(catalog, bad).status) == (200, 200)
    assert (catalog.exists(urn), catalog.exists(good)) == (False, True)
    assert openapi(catalog, urn, "status", {"removed": False}).status == 400


UNDEFINED = {
    "properties": [{"propertyUrn": "urn:li:structuredProperty:metahub.undefined", "values": [{"string": "a"}]}]
}
REFUSED = {
    "a value of the wrong type": ("status", {"removed": "no"}),
    "a missing field": ("globalTags", {}),
    "an aspect of another entity": ("tagProperties", {"name": "a"}),
    "an aspect that is new in 1.7": ("usageFeatures", {}),
    "a field path twice": ("schemaMetadata", schema(column("id"), column("id"))),
    "a reference to the wrong type of entity": ("domains", {"domains": ["urn:li:tag:a"]}),
    "an undefined structured property": ("structuredProperties", UNDEFINED),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_any_other_bad_item_fails_its_whole_batch(catalog, kind):
    bad, good = catalog.dataset("bad"), catalog.dataset("good")
    assert catalog.send(described("a", good), proposal(bad, *REFUSED[kind])).status == 422
    assert openapi(catalog, bad, *REFUSED[kind]).status == 400
    assert (catalog.exists(bad), catalog.exists(good)) == (False, False)


def test_what_1_3_lacks_is_refused_there(catalog):
    is_new = catalog.release >= (1, 6)
    documented = proposal(catalog.dataset(), "documentation", {"documentations": []})
    for one in (documented, proposal(catalog.urn("document", "a"), "status", {"removed": False})):
        assert single(catalog, one).status == (200 if is_new else 422)


def test_some_bad_records_get_a_500_that_names_its_cause(catalog):
    orders = catalog.dataset()
    for one, cause in (
        (proposal(orders, "status", "{"), "ModelConversionException"),
        (proposal(orders, "status", {}, "DELETE"), "UnsupportedOperationException"),
        (proposal(orders, "operation", operation(1), "CREATE"), "UnsupportedOperationException"),
        (described("a", orders, headers={"If-Modified-Since": "yesterday"}), "DateTimeParseException"),
    ):
        answer = single(catalog, one)
        assert (answer.status, cause in answer.json()["message"]) == (500, True), answer.body


def test_later_writes_change_the_time_and_the_run_of_system_metadata_but_not_its_properties(catalog):
    orders = catalog.dataset()
    for time, (text, version) in enumerate((("a", "1"), ("b", "2"), ("b", "2")), 1):
        sent = {"lastObserved": time, "runId": f"run-{time}", "properties": {"note": str(time)}}
        catalog.send(described(text, orders, systemMetadata=sent))
        stored = catalog.system_metadata(orders, "datasetProperties")
        assert [stored[key] for key in ("version", "lastObserved", "runId")] == [version, time, f"run-{time}"]
        assert stored["properties"]["note"] == "1"


@pytest.mark.parametrize(
    ("change", "headers", "status", "kept"),
    [
        ("UPSERT", {"If-Version-Match": "1"}, 200, "new"),
        ("UPSERT", {"If-Version-Match": "-1"}, 422, "old"),
        ("UPSERT", {"If-Unmodified-Since": "2001-01-01T00:00:00Z"}, 422, "old"),
        ("UPSERT", {"If-Unmodified-Since": "2999-01-01T00:00:00Z"}, 200, "new"),
        ("UPSERT", {"If-Modified-Since": "2999-01-01T00:00:00Z"}, 422, "old"),
        ("CREATE", {}, 422, "old"),
        ("CREATE", {"If-None-Match": "*"}, 200, "old"),
        ("CREATE_ENTITY", {}, 422, "old"),
        ("CREATE_ENTITY", {"If-None-Match": "*"}, 200, "old"),
    ],
)
def test_conditions(catalog, change, headers, status, kept):
    orders = catalog.dataset()
    assert catalog.send(described("old", orders, headers={"If-Version-Match": "-1"})).status == 200
    assert catalog.send(described("new", orders, change, headers=headers)).status == status
    assert description(catalog, orders) == kept


def test_a_failed_condition_is_a_412_over_openapi(catalog):
    assert openapi(catalog, catalog.dataset(), "status", {}, headers={"If-Version-Match": "4"}).status == 412


def test_a_skipped_write_is_stored_by_a_patch_in_its_batch(catalog):
    catalog.send(described("old", orders := catalog.dataset()))
    patch = proposal(orders, "datasetProperties", [{"op": "add", "path": "/name", "value": "a"}], "PATCH")
    catalog.send(described("skipped", orders, "CREATE", headers={"If-None-Match": "*"}), patch)
    assert description(catalog, orders) == "skipped"


def test_a_failed_batch_keeps_its_timeseries_values_and_nothing_else(catalog):
    orders, other = catalog.dataset(), catalog.dataset("other")
    catalog.send(described("first", orders))
    batch = [described("a", other), described("again", orders, "CREATE"), proposal(orders, "operation", operation(1))]

    assert catalog.send(*batch).status == 422
    assert len(catalog.wait_for(lambda: catalog.timeseries(orders, "operation"))) == 1
    assert not catalog.exists(other)


def test_timeseries_values_of_one_time_collide_unless_their_message_ids_differ(catalog):
    orders = catalog.dataset()
    for rows, message in enumerate("aab"):
        catalog.write(orders, "operation", operation(5, numAffectedRows=rows, messageId=message))
    catalog.wait_for(lambda: {one["numAffectedRows"] for one in catalog.timeseries(orders, "operation")} == {1, 2})


def test_a_delete_takes_an_aspect_or_the_entity_and_may_be_repeated(catalog):
    first, second = catalog.dataset("first"), catalog.dataset("second")
    catalog.send(described("a", first), proposal(first, "status", {"removed": True}), described("a", second))

    for _ in range(2):
        assert catalog.call("DELETE", entity_path(first, "status")).status == 200
        assert (catalog.aspect(first, "status"), description(catalog, first)) == (None, "a")
    for _ in range(2):
        assert catalog.call("POST", "/entities", {"urn": first}, action="delete").json()["value"]["urn"] == first
        assert catalog.call("DELETE", entity_path(second)).status == 200
        assert (catalog.exists(first), catalog.exists(second)) == (False, False)


def test_lineage_between_a_dbt_node_and_its_table_makes_them_siblings(catalog):
    def upstream(urn):
        return {
            "upstreams": [{"dataset": urn, "type": "COPY", "auditStamp": {"time": 0, "actor": "urn:li:corpuser:a"}}]
        }

    (model, built), (source, read) = ([catalog.dataset(name, one) for one in ("dbt", "postgres")] for name in "ab")
    for urn in (model, read):
        catalog.write(urn, "status", {"removed": False})
    catalog.write(built, "upstreamLineage", upstream(model))
    catalog.write(source, "subTypes", {"typeNames": ["Source"]})
    catalog.write(source, "upstreamLineage", upstream(read))

    for node, table in ((model, built), (source, read)):
        assert catalog.wait_for(lambda node=node: catalog.aspect(node, "siblings")) == {
            "siblings": [table],
            "primary": True,
        }
        assert catalog.wait_for(lambda table=table: catalog.aspect(table, "siblings")) == {
            "siblings": [node],
            "primary": False,
        }
