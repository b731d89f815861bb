"""The registry's options. What it shares with DataHub is in tests/contract/test_registry.py."""

import base64

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import call

ROOT = "/schema-registry/api"
PROPOSALS = f"{ROOT}/subjects/MetadataChangeProposal_v1-value"


def test_a_renamed_topic_has_a_subject_of_its_name():
    with Sandbox(topics={"mcp": "proposals"}) as sandbox:
        assert call(sandbox, "GET", f"{ROOT}/subjects").json()[0] == "proposals-value"
        assert call(sandbox, "GET", f"{ROOT}/subjects/proposals-value/versions/latest").json()["id"] == 16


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
