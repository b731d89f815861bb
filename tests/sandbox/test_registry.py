import base64
import json

import fastavro

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import call

ROOT = "/schema-registry/api"
PROPOSALS = f"{ROOT}/subjects/MetadataChangeProposal_v1-value"


def test_the_posted_schema_is_ignored(sandbox):
    assert call(sandbox, "POST", f"{PROPOSALS}/versions", {"schema": '"string"'}).json() == {"id": 16}
    assert json.loads(call(sandbox, "GET", f"{ROOT}/schemas/ids/16").json()["schema"])["name"].endswith("Proposal")
    assert call(sandbox, "POST", f"{ROOT}/subjects/other-value/versions", {"schema": '"string"'}).status == 404
    assert call(sandbox, "GET", f"{ROOT}/schemas/ids/99").status == 404
    assert call(sandbox, "GET", f"{ROOT}/associations/resources/-/topic").status == 404
    assert call(sandbox, "POST", PROPOSALS, {"schema": '"string"'}).status == 501


def test_every_subject_has_a_valid_schema_under_its_topics_name():
    with Sandbox(token="not-for-the-registry", topics={"mcp": "proposals"}) as sandbox:
        subjects = call(sandbox, "GET", f"{ROOT}/subjects").json()
        latest = [call(sandbox, "GET", f"{ROOT}/subjects/{subject}/versions/latest").json() for subject in subjects]
    assert (subjects[0], [one["id"] for one in latest]) == ("proposals-value", [16, 17, 20, 18, 19, 4])
    assert all(fastavro.parse_schema(json.loads(one["schema"]))["type"] == "record" for one in latest)


def test_an_older_registry_counts_from_zero_and_lists_no_versions():
    with Sandbox(older=True) as sandbox:
        assert call(sandbox, "POST", f"{PROPOSALS}/versions", {}).json() == {"id": 0}
        assert call(sandbox, "GET", f"{PROPOSALS}/versions/latest").status == 501


def test_read_only_and_basic_authentication():
    login = {"Authorization": "Basic " + base64.b64encode(b"reader:registry-test").decode()}
    with Sandbox(registry_read_only=True, registry_auth="reader:registry-test") as sandbox:
        assert call(sandbox, "GET", f"{PROPOSALS}/versions/latest").status == 401
        assert call(sandbox, "GET", f"{PROPOSALS}/versions/latest", headers=login).status == 200
        assert call(sandbox, "POST", f"{PROPOSALS}/versions", {}, login).json()["error_code"] == 42205
