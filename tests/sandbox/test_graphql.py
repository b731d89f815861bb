"""The sandbox's own limits. What it shares with DataHub is in tests/contract."""

import subprocess
import sys

import pytest

from tests.support.wire import call


@pytest.mark.parametrize(
    ("query", "reason"),
    [("{ a " * 5000, "nested too deeply"), ("{ a }" * 50_000, "up to 100000 characters")],
    ids=["deep", "long"],
)
def test_a_huge_query_is_refused(sandbox, query, reason):
    assert reason in call(sandbox, "POST", "/api/graphql", {"query": query}).json()["errors"][0]["message"]


def test_the_graphql_package_is_not_loaded_before_a_query():
    script = (
        "import sys; from airflow_provider_metahub.sandbox import Sandbox; Sandbox(); exit('graphql' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
