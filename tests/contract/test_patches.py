"""How the server applies the plain and the generic form of a patch, to each aspect that we patch."""

import pytest

from tests.support.wire import JOB, ORDERS, RAW, STAMP, column_lineage, field, proposal, tags, upstreams

SOURCE = "attribution␟source"
TAG, ANA = "urn:li:tag:a", "urn:li:corpuser:ana"
OWNER_KEYS = {"owners": ["owner", "type", "typeUrn", SOURCE]}


def step(op, *path, **value):
    return {"op": op, "path": "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path), **value}


def generic(keys, *steps):
    return {"arrayPrimaryKeys": keys, "patch": steps}


def patched(catalog, urn, name, patch):
    catalog.write(urn, name, patch, "PATCH")
    return catalog.aspect(urn, name)


def test_add_overwrites_and_removing_what_is_absent_does_nothing(catalog):
    catalog.write(orders := catalog.dataset(), "datasetProperties", {"customProperties": {"a/b~1": "1", "gone": "1"}})
    patch = [step("remove", "customProperties", key) for key in ("gone", "absent")]
    patch.append(step("add", "customProperties", "a/b~1", value="2"))
    assert patched(catalog, orders, "datasetProperties", patch)["customProperties"] == {"a/b~1": "2"}


def test_an_add_below_what_the_same_patch_removed_fails(catalog):
    patch = [step("remove", "owners", ANA), step("add", "owners", ANA, "NONE", value={"owner": ANA, "type": "NONE"})]
    assert catalog.send(proposal(catalog.dataset(), "ownership", patch, "PATCH")).status == 500


def test_a_field_of_a_job_must_be_added_as_its_urn(catalog):
    column = field(RAW, "id")
    for value, status in (({}, 500), (column, 200)):
        patch = [step("add", "inputDatasetFields", column, value=value)]
        assert catalog.send(proposal(catalog.job(), "dataJobInputOutput", patch, "PATCH")).status == status


def test_an_absent_job_or_flow_cannot_be_patched(catalog):
    for urn, name in ((catalog.job(), "dataJobInfo"), (catalog.flow(), "dataFlowInfo")):
        assert catalog.send(proposal(urn, name, [step("add", "description", value="a")], "PATCH")).status == 422


def test_an_aspect_with_no_template_takes_no_plain_patch(catalog):
    answer = catalog.send(proposal(catalog.dataset(), "deprecation", [step("add", "note", value="a")], "PATCH"))
    assert (answer.status, "UnsupportedOperationException" in answer.json()["message"]) == (500, True)


def test_a_plain_patch_merges_entries_of_one_tag_and_a_generic_one_keeps_what_its_keys_tell_apart(catalog):
    entries = [{"tag": TAG, "context": "A note"}, {"tag": TAG, "attribution": {**STAMP, "source": JOB}}]
    catalog.write(orders := catalog.dataset(), "globalTags", {"tags": entries})
    keys = {"tags": ["tag", SOURCE, "context"]}

    again = step("add", "tags", TAG, "", "A note", "tag", value=TAG)
    assert patched(catalog, orders, "globalTags", generic(keys, again)) == {"tags": entries}
    assert len(patched(catalog, orders, "globalTags", [step("remove", "tags", "urn:li:tag:b")])["tags"]) == 1
    assert patched(catalog, orders, "globalTags", generic(keys, step("remove", "tags", TAG))) == tags()


def test_a_generic_patch_of_terms_must_bring_their_stamp_before_1_6(catalog):
    orders, term = catalog.dataset(), "urn:li:glossaryTerm:a"
    keys, add = {"terms": ["urn", SOURCE]}, step("add", "terms", term, "", "urn", value=term)
    status = catalog.send(proposal(orders, "glossaryTerms", generic(keys, add), "PATCH")).status
    assert status == (200 if catalog.release >= (1, 6) else 500)
    stamped = generic(keys, add, step("add", "auditStamp", value=STAMP))
    assert patched(catalog, orders, "glossaryTerms", stamped)["terms"] == [{"urn": term}]


def test_a_path_may_end_empty_only_from_1_6_on_but_may_always_go_through_empty_keys(catalog):
    owner, path = {"owner": ANA, "type": "NONE"}, ("owners", ANA, "NONE", "", "")
    whole = proposal(
        catalog.dataset("whole"), "ownership", generic(OWNER_KEYS, step("add", *path, value=owner)), "PATCH"
    )
    assert catalog.send(whole).status == (200 if catalog.release >= (1, 6) else 500)

    by_field = generic(OWNER_KEYS, *(step("add", *path, name, value=value) for name, value in owner.items()))
    assert patched(catalog, catalog.dataset(), "ownership", by_field)["owners"] == [owner]


def test_only_a_plain_patch_has_its_condition_and_its_system_metadata(catalog):
    add, orders = step("add", "tags", TAG, value={"tag": TAG}), catalog.dataset()
    more = {"headers": {"If-Version-Match": "4"}, "systemMetadata": {"runId": "mine"}}

    assert catalog.send(proposal(orders, "globalTags", [add], "PATCH", **more)).status == 422
    assert catalog.send(proposal(orders, "globalTags", generic({"tags": ["tag"]}, add), "PATCH", **more)).status == 200
    assert catalog.system_metadata(orders, "globalTags").get("runId") != "mine"


def test_openapi_takes_both_forms(catalog):
    orders = catalog.dataset()
    for name, keys in (("a", {}), ("b", {"arrayPrimaryKeys": {"tags": ["tag"]}})):
        patch = {"patch": [step("add", "tags", f"urn:li:tag:{name}", value={"tag": f"urn:li:tag:{name}"})], **keys}
        body = [{"urn": orders, "globalTags": {"value": patch}}]
        assert catalog.call("PATCH", "/openapi/v3/entity/dataset", body, **{"async": "false"}).status == 200
    assert catalog.aspect(orders, "globalTags") == tags("a", "b")


def test_column_edges_are_merged_by_operation_and_downstream_and_an_empty_operation_stays_empty(catalog):
    job, total, price, count = catalog.job(), field(ORDERS, "total"), field(RAW, "price"), field(RAW, "count")
    path, score = ("fineGrainedLineages", "", total, "NONE"), {"confidenceScore": 1.0}

    for upstream in (price, count):
        value = patched(catalog, job, "dataJobInputOutput", [step("add", *path, upstream, value=score)])
    [entry] = value["fineGrainedLineages"]
    assert (entry["transformOperation"], entry["downstreams"], set(entry["upstreams"])) == ("", [total], {price, count})
    removals = [step("remove", *path, upstream) for upstream in (price, count)]
    assert patched(catalog, job, "dataJobInputOutput", removals)["fineGrainedLineages"] == []


def test_a_jobs_lists_are_replaced_by_a_plain_patch_and_keyed_by_a_generic_one(catalog):
    job, keys = catalog.job(), {"inputDatasets": [], "outputDatasets": []}
    value = patched(catalog, job, "dataJobInputOutput", generic(keys, step("add", "inputDatasets", RAW, value=RAW)))
    assert (value["inputDatasets"], value["outputDatasets"]) == ([RAW], [])

    value = patched(catalog, job, "dataJobInputOutput", [step("remove", "inputDatasetEdges", RAW)])
    assert value["inputDatasets"] == [RAW]
    value = patched(catalog, job, "dataJobInputOutput", [step("add", "inputDatasets", value=[ORDERS])])
    assert value["inputDatasets"] == [ORDERS]


@pytest.mark.parametrize("downstreams", ["", "ab"])
def test_only_a_generic_patch_passes_a_column_entry_with_no_downstream_or_two(catalog, downstreams):
    orders, removal = catalog.dataset(), step("remove", "upstreams", RAW)
    entry = column_lineage("", field(RAW, "a")) | {"downstreams": [field(orders, name) for name in downstreams]}
    catalog.write(orders, "upstreamLineage", upstreams(RAW, columns=[entry]))

    answer = catalog.send(proposal(orders, "upstreamLineage", [removal], "PATCH"))
    assert (answer.status, "UnsupportedOperationException" in answer.json()["message"]) == (500, True)
    value = patched(catalog, orders, "upstreamLineage", generic({"upstreams": ["dataset"]}, removal))
    assert value == upstreams(columns=[entry])


def test_a_plain_patch_drops_a_column_entry_with_no_upstream(catalog):
    catalog.write(
        orders := catalog.dataset(), "upstreamLineage", upstreams(columns=[column_lineage(field(orders, "a"))])
    )
    assert patched(catalog, orders, "upstreamLineage", [step("remove", "upstreams", RAW)]) == upstreams()
