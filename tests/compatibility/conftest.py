import json
import shutil
from pathlib import Path

import pytest

from airflow_provider_metahub.sandbox import Sandbox

pytest.register_assert_rewrite("tests.compatibility.scenarios.shop")

RELEASES = sorted(folder for folder in Path(__file__).with_name("releases").iterdir() if folder.is_dir())


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of one release, named by its commit. Tests only read it."""
    return request.param


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """A copy of the release's folder that the test may change, which is also the working directory."""
    copy = shutil.copytree(release, tmp_path / "stored")
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture
def stored_sandbox(stored):
    """Today's sandbox on the release's database."""
    with Sandbox(database=stored / "sandbox.sqlite") as running:
        yield running


@pytest.fixture
def connect(monkeypatch):
    """Define the connection `catalog`, which the stored triggers name."""
    return lambda fields: monkeypatch.setenv("AIRFLOW_CONN_CATALOG", json.dumps(fields))
