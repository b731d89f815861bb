"""How a server is recognised, and how it asks for a token."""

import pytest

from tests.support.wire import described


def test_config_needs_no_token_and_names_the_release(catalog):
    config = catalog.with_token(None).call("GET", "/config").json()
    assert config["noCode"] == "true"
    assert config["versions"]["acryldata/datahub"]["version"].startswith("v{}.{}.".format(*catalog.release))


@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_write_without_a_good_token_is_a_401(catalog, token):
    if not catalog.token:
        pytest.skip("DATAHUB_GMS_TOKEN is not set")
    orders = catalog.dataset()
    assert catalog.with_token(token).send(described("a", orders)).status == 401
    assert not catalog.exists(orders)
