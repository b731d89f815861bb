"""Tokens with fewer privileges. What each privilege allows is in tests/contract."""

import pytest

from airflow_provider_metahub.errors import ConfigError
from tests.support.wire import described, send


def test_a_limited_token_is_limited_where_no_token_is_needed(sandbox):
    reader = {"Authorization": f"Bearer {sandbox.add_token('VIEW_ENTITY_PAGE')}"}
    assert [send(sandbox, described("a"), headers=headers).status for headers in (reader, {})] == [403, 200]


def test_an_unknown_privilege_is_refused_with_the_known_ones(sandbox):
    with pytest.raises(ConfigError, match=r"no privilege EDIT_ALL; it has .*EDIT_ENTITY"):
        sandbox.add_token("EDIT_ALL:dataset")
