import pytest

from tests.support.wire import ORDERS, proposal, send, tags, write


def step(op, *path, value=None):
    return {
        "op": op,
        "path": "".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path),
        "value": value,
    }


def patched(sandbox, urn, name, patch):
    write(sandbox, urn, name, patch, "PATCH")
    return sandbox.aspect(urn, name)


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
        ("globalTags", [step("add", "tags", "urn:li:tag:a", value={"tag": 1})]),
        ("ownership", [step("add", "owners", "urn:li:corpuser:a", value="too short")]),
        ("datasetProperties", [step("add", "name", value="x"), step("add", "name", "below", value="y")]),
        ("datasetProperties", [{"op": "add", "path": "", "value": {}}]),
    ],
)
def test_a_patch_that_cannot_be_applied_is_refused(sandbox, name, patch):
    assert send(sandbox, proposal(ORDERS, name, patch, "PATCH")).status == 500
    assert sandbox.urns() == []
