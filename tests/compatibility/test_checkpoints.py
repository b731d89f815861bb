import pytest

from tests.compatibility.scenarios.records import STATE_PROVIDERS, TABLES, ingest_with_state


@pytest.mark.parametrize("provider", STATE_PROVIDERS)
def test_what_the_release_ingested_is_removed_once_it_is_gone(stored_sandbox, provider):
    counts = ingest_with_state(stored_sandbox, TABLES[:1], provider)

    assert counts["stale_entities"] == 2
    assert [urn for urn in TABLES if (stored_sandbox.aspect(urn, "status") or {}).get("removed")] == TABLES[1:]
