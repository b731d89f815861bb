import pytest

from tests.support.wire import JOB, ORDERS, RAW, column_lineage, field, proposal, send, tags, upstreams, write

SOURCE = "attribution␟source"


def step(op, *path, value=None):
    return {
        "op": op,
        "path": "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path),
        "value": value,
    }


def patched(sandbox, urn, name, patch):
    write(sandbox, urn, name, patch, "PATCH")
    return sandbox.aspect(urn, name)


def test_add_overwrites_and_removing_what_is_absent_does_nothing(sandbox):
    write(sandbox, ORDERS, "globalTags", tags("a", "b"))
    again = {"tag": "urn:li:tag:b", "context": "again"}
    patch = [step("remove", "tags", f"urn:li:tag:{name}") for name in "az"]
    patch.append(step("add", "tags", "urn:li:tag:b", value=again))
    assert patched(sandbox, ORDERS, "globalTags", patch) == {"tags": [again]}


def test_a_patch_sees_earlier_items_of_its_batch(sandbox):
    patch = [step("add", "customProperties", "a/b~1", value="1")]
    upsert = proposal(ORDERS, "datasetProperties", {"name": "orders"})
    send(sandbox, upsert, proposal(ORDERS, "datasetProperties", patch, "PATCH"))
    assert sandbox.aspect(ORDERS, "datasetProperties") == {"name": "orders", "customProperties": {"a/b~1": "1"}}


def test_column_lineage_is_merged_by_downstream_field(sandbox):
    total, price, count = field(ORDERS, "total"), field(RAW, "price"), field(RAW, "count")
    write(sandbox, ORDERS, "upstreamLineage", upstreams(RAW, columns=[column_lineage(total, price)]))
    path = ("fineGrainedLineages", "NONE", total, "NONE")

    added = patched(sandbox, ORDERS, "upstreamLineage", [step("add", *path, count, value={"confidenceScore": 1.0})])
    assert [(entry["downstreams"], entry["upstreams"]) for entry in added["fineGrainedLineages"]] == [
        ([total], [price, count])
    ]
    removals = [step("remove", *path, price), step("remove", *path, count), step("remove", "upstreams", RAW)]
    assert patched(sandbox, ORDERS, "upstreamLineage", removals) == upstreams()


def test_a_patch_cannot_reach_the_older_lists_of_a_job(sandbox):
    write(sandbox, JOB, "dataJobInputOutput", {"inputDatasets": [RAW], "outputDatasets": []})
    patch = [step("remove", "inputDatasetEdges", RAW), step("add", "inputDatasetFields", field(RAW, "id"), value={})]
    value = patched(sandbox, JOB, "dataJobInputOutput", patch)
    assert (value["inputDatasets"], value["inputDatasetFields"]) == ([RAW], [field(RAW, "id")])


def test_any_plain_patch_fails_on_column_lineage_with_two_downstreams(sandbox):
    entry = column_lineage(field(ORDERS, "a"), field(RAW, "a")) | {"downstreams": [field(ORDERS, n) for n in "ab"]}
    write(sandbox, ORDERS, "upstreamLineage", upstreams(RAW, columns=[entry]))
    assert send(sandbox, proposal(ORDERS, "upstreamLineage", [step("remove", "upstreams", RAW)], "PATCH")).status == 422


def test_a_generic_patch_reaches_nested_keys_and_removes_all_below_a_short_path(sandbox):
    attributed = {"tag": "urn:li:tag:a", "attribution": {"time": 0, "actor": "urn:li:corpuser:x", "source": JOB}}
    write(sandbox, ORDERS, "globalTags", {"tags": [attributed, *tags("b")["tags"]]})

    def generic(keys, *steps):
        return patched(sandbox, ORDERS, "globalTags", {"arrayPrimaryKeys": {"tags": keys}, "patch": steps})

    added = generic([SOURCE, "tag"], step("add", "tags", "", "urn:li:tag:a", value={"tag": "urn:li:tag:a"}))
    assert added == {"tags": [attributed, *tags("b", "a")["tags"]]}
    assert generic(["tag", SOURCE], step("remove", "tags", "urn:li:tag:a")) == tags("b")


def test_the_tags_of_a_column_are_keyed_too(sandbox):
    column = ("editableSchemaFieldInfo", "id")
    patch = [step("add", *column, "fieldPath", value="id")]
    patched(sandbox, ORDERS, "editableSchemaMetadata", patch)
    for name in "ab":
        tag = f"urn:li:tag:{name}"
        patch = [step("add", *column, "globalTags", "tags", tag, value={"tag": tag})]
        value = patched(sandbox, ORDERS, "editableSchemaMetadata", patch)
    assert value["editableSchemaFieldInfo"] == [{"fieldPath": "id", "globalTags": tags("a", "b")}]


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("deprecation", [step("add", "deprecated", value=True)]),
        ("glossaryTerms", {"forceGenericPatch": True, "patch": [step("add", "terms", value=[])]}),
        ("globalTags", [step("add", "tags", "urn:li:tag:a", value={"tag": 1})]),
        ("ownership", [step("add", "owners", "urn:li:corpuser:a", value="too short")]),
        ("datasetProperties", [step("add", "name", value="x"), step("add", "name", "below", value="y")]),
        ("datasetProperties", [{"op": "add", "path": "", "value": {}}]),
    ],
)
def test_a_patch_that_cannot_be_applied_is_refused(sandbox, name, patch):
    assert send(sandbox, proposal(ORDERS, name, patch, "PATCH")).status == 422
    assert sandbox.urns() == []
