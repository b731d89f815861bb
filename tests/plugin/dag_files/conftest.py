import pytest

from tests.plugin.dag_files.team import Team


@pytest.fixture
def team(catalog, tmp_path, monkeypatch):
    return Team(catalog, tmp_path, monkeypatch)
