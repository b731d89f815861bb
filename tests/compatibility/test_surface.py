"""Today's code offers all that each release did."""

import os
import pkgutil
import subprocess
import sys

import pytest

from airflow_provider_metahub.provider_info import get_provider_info
from tests.compatibility.surface.comparison import breaks
from tests.compatibility.surface.description import describe, from_text
from tests.compatibility.surface.names import NEED_AIRFLOW_3_3, has_watchers

# A corrected wrong result is no break.
CORRECTED = {
    # It took aspects that DataHub's servers refuse. `version="v1.7.0"` still does.
    "options of Sandbox(): the default of version was 'v1.7.0' and is 'v1.6.0'",
}


@pytest.fixture(scope="module")
def today():
    return describe(inherited=True)


def test_nothing_that_a_release_offered_is_lost(release, today):
    recorded = from_text((release / "surface.yml").read_text())
    if not has_watchers():
        recorded = {key: value for key, value in recorded.items() if not key.startswith(NEED_AIRFLOW_3_3)}

    found = [one for one in breaks(recorded, today) if one not in CORRECTED]

    assert not found, "\n".join(found)


def test_each_connection_type_names_its_own_hook():
    for form in get_provider_info()["connection-types"]:
        assert pkgutil.resolve_name(form["hook-class-name"]).conn_type == form["connection-type"]


def test_the_pytest_plugin_offers_its_fixture(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["airflow_provider_metahub.testing"]')
    (tmp_path / "test_dag.py").write_text("def test_dag(metahub): assert metahub.sandbox.urns() == []")
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    command = [sys.executable, "-m", "pytest", "--basetemp", tmp_path / "temp"]

    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
