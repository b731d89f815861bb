import os
from pathlib import Path

import pytest

from airflow_provider_metahub._files import default_folder, replacing


def test_a_file_is_on_the_disk_before_it_takes_its_name(tmp_path, monkeypatch):
    path, synced, fsync = tmp_path / "new" / "state.json", [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())) or fsync(file))

    with replacing(path) as file:
        file.write(b"whole")

    (content, was_named), (folder, _) = synced
    assert (content.st_ino, content.st_size, was_named) == (path.stat().st_ino, 5, False)
    assert folder.st_ino == path.parent.stat().st_ino


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "state.json").write_text("old")

    with pytest.raises(OSError, match="disk is full"), replacing(tmp_path / "state.json") as file:
        file.write(b"ne")
        raise OSError("the disk is full")

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"state.json": "old"}


@pytest.mark.parametrize(("home", "folder"), [("/opt/airflow", "/opt/airflow"), ("", "~/airflow")])
def test_an_empty_airflow_home_counts_as_unset(monkeypatch, home, folder):
    monkeypatch.setenv("AIRFLOW_HOME", home)

    assert default_folder("failed") == Path(folder, "metahub", "failed")
