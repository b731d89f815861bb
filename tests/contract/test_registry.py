"""The schema registry that is built into the server."""

import json

import fastavro
import pytest

ROOT = "/schema-registry/api"
RECORDS = {
    "MetadataChangeProposal_v1": (16, "MetadataChangeProposal"),
    "FailedMetadataChangeProposal_v1": (17, "FailedMetadataChangeProposal"),
    "MetadataChangeLog_Versioned_v1": (19, "MetadataChangeLog"),
    "MetadataChangeLog_Timeseries_v1": (19, "MetadataChangeLog"),
    "PlatformEvent_v1": (4, "PlatformEvent"),
    "MetadataChangeEvent_v4": (20, "MetadataChangeEvent"),
}
PROPOSALS, OTHER = f"{ROOT}/subjects/MetadataChangeProposal_v1-value", {"schema": '"string"'}


@pytest.fixture
def registry(catalog):
    """It asks for no token."""
    without_token = catalog.with_token(None)
    if without_token.call("GET", f"{ROOT}/subjects").status == 404:
        pytest.skip("this server uses another schema registry")
    return without_token


def test_each_topic_has_a_subject_whose_latest_schema_is_also_found_by_its_id(registry):
    found = {}
    for topic in RECORDS:
        latest = registry.call("GET", f"{ROOT}/subjects/{topic}-value/versions/latest").json()
        assert registry.call("GET", f"{ROOT}/schemas/ids/{latest['id']}").json()["schema"] == latest["schema"]
        name = fastavro.parse_schema(json.loads(latest["schema"]))["name"]
        found[topic] = latest["id"], name.removeprefix("com.linkedin.pegasus2avro.mxe.")
    assert found == RECORDS


def test_the_list_of_subjects_lacks_the_timeseries_log(registry):
    subjects = registry.call("GET", f"{ROOT}/subjects").json()
    assert [topic for topic in RECORDS if f"{topic}-value" not in subjects] == ["MetadataChangeLog_Timeseries_v1"]


def test_a_posted_schema_is_ignored_and_gets_the_id_of_the_servers_own(registry):
    latest = registry.call("GET", f"{PROPOSALS}/versions/latest").json()
    assert registry.call("POST", f"{PROPOSALS}/versions", OTHER).json()["id"] == latest["id"]
    assert registry.call("GET", f"{PROPOSALS}/versions/latest").json() == latest


def test_what_is_unknown_is_a_404_and_a_look_up_by_schema_is_not_implemented(registry):
    assert registry.call("POST", f"{ROOT}/subjects/other-value/versions", OTHER).status == 404
    assert registry.call("GET", f"{ROOT}/subjects/other-value/versions/latest").status == 404
    assert registry.call("GET", f"{ROOT}/schemas/ids/99").status == 404
    assert registry.call("GET", f"{ROOT}/associations/resources/-/topic").status == 404
    assert registry.call("POST", PROPOSALS, OTHER).status == 501
