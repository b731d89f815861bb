from functools import partial

import pytest

from tests.lineage.own_world import OwnWorld
from tests.lineage.world import World


@pytest.fixture
def make_world(sandbox, tmp_path):
    yield partial(World, sandbox, tmp_path / "outbox")
    assert sandbox.dropped == []


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture
def own(catalog, tmp_path):
    return OwnWorld(catalog, tmp_path / "outbox")
