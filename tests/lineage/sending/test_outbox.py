import errno
import os
import stat
import subprocess
import tempfile
import uuid
from pathlib import Path

import fsspec
import pytest
from msgspec.structs import replace

from airflow_provider_metahub.errors import DeliveryError
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.outbox_stores import Bucket, Folder
from tests.lineage.world import LOAD, task_start


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return Folder(tmp_path / "not" / "yet")
    return Bucket(fsspec.filesystem("memory"), f"/{uuid.uuid4().hex}/outbox/")


def outbox(store, max_entries=10, max_bytes=10_000):
    return Outbox(store, "here", max_entries=max_entries, max_bytes=max_bytes)


def report(time_ms=1):
    return replace(task_start(LOAD), time_ms=time_ms)


def test_entries_come_back_oldest_first_with_their_connection(store):
    assert outbox(store).entries() == []
    outbox(store).put("b/../é-1", report(20))
    outbox(store).put("a", first := report(3))

    entries = outbox(store).entries()

    assert [(entry.time_ms, entry.conn_id) for entry in entries] == [(3, "a"), (20, "b/../é-1")]
    assert store.read(entries[0].name).startswith(b'{"format":"metahub-outbox","version":2}\n{')
    assert outbox(store).read(entries[0]) == first


def test_two_processes_may_deliver_the_same_entry(store):
    entry = outbox(store).put("a", report())
    outbox(store).remove(entry)

    assert outbox(store).read(entry) is None
    outbox(store).remove(entry)


def test_a_mark_on_an_entry_that_another_process_delivered_goes(store):
    box = outbox(store)
    box.remove(entry := box.put("a", report()))
    box.mark(entry, "failed", "Too late")

    box.all_entries()
    box.remove_stray_marks()

    assert store.sizes() == {}


@pytest.mark.parametrize("limit", [{"max_entries": 1}, {"max_bytes": 500}])
def test_what_waits_and_what_is_set_aside_each_have_the_limit(store, limit):
    box = outbox(store, **limit)
    first = box.put("a", report(1))
    with pytest.raises(DeliveryError, match="is full, with 1 entries of"):
        box.put("a", report(2))

    box.mark(first, "aside", "Refused")
    third = box.put("a", report(3))
    with pytest.raises(DeliveryError, match="no more can be set aside"):
        box.mark(third, "aside", "Refused")

    assert [(entry.time_ms, entry.state) for entry in outbox(store).all_entries()] == [(1, "aside"), (3, None)]


def test_drops_are_counted_on_a_full_disk_too(tmp_path):
    class FullDisk(Folder):
        def write(self, name, content):
            if content:
                raise OSError(errno.ENOSPC, "No space left on device")
            super().write(name, content)

    counts = [outbox(kind(tmp_path)).count_drop() for kind in (Folder, FullDisk, FullDisk)]
    assert (counts, outbox(Folder(tmp_path)).dropped()) == ([1, 2, 3], 3)

    assert (outbox(Folder(tmp_path)).count_drop(), os.listdir(tmp_path)) == (4, ["dropped.json"])


@pytest.mark.parametrize(("parent", "folder", "file"), [(0o755, 0o700, 0o600), (0o2775, 0o2770, 0o640)])
def test_others_cannot_read_it_but_the_group_of_a_shared_volume_can(tmp_path, parent, folder, file):
    tmp_path.chmod(parent)
    box = outbox(Folder(tmp_path / "outbox"))

    box.mark(box.put("a", report()), "aside", "Refused")

    assert stat.S_IMODE((tmp_path / "outbox").stat().st_mode) == folder
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "outbox").iterdir()] == [file, file]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
@pytest.mark.parametrize(("groups", "may_read"), [([2000], True), ([], False)])
def test_one_user_of_a_shared_volume_reads_what_another_kept(groups, may_read):
    with tempfile.TemporaryDirectory() as volume:
        os.chown(volume, 0, 2000)
        os.chmod(volume, 0o775)
        entry = outbox(Folder(Path(volume))).put("a", report())

        read = subprocess.run(
            ["cat", f"{volume}/{entry.name}"], user=1001, group=1001, extra_groups=groups, capture_output=True
        )

    assert (b"metahub-outbox" in read.stdout) is may_read


def test_unusable_storage_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(DeliveryError, match=r"cannot list the outbox at here: .*Not a directory"):
        outbox(Folder(tmp_path / "file")).put("a", report())
