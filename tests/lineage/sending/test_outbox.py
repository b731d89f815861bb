import uuid

import fsspec
import pytest

from airflow_provider_metahub.errors import DeliveryError
from airflow_provider_metahub.lineage.sending.outbox import Outbox
from airflow_provider_metahub.lineage.sending.outbox_stores import Bucket, Folder


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return Folder(tmp_path / "not" / "yet")
    return Bucket(fsspec.filesystem("memory"), f"/{uuid.uuid4().hex}/outbox/")


def outbox(store, max_entries=10, max_bytes=10_000):
    return Outbox(store, "here", max_entries=max_entries, max_bytes=max_bytes)


def test_entries_come_back_oldest_first_with_their_connection(store):
    assert outbox(store).entries() == []
    outbox(store).put("b/../é-1", 20, "x", b'{"n":2}')
    outbox(store).put("a", 3, "y", b'{"n":1}')

    entries = outbox(store).entries()

    assert [(entry.time_ms, entry.conn_id) for entry in entries] == [(3, "a"), (20, "b/../é-1")]
    assert store.read(entries[0].name) == b'{"format":"metahub-outbox","version":1}\n{"n":1}\n'


def test_two_processes_may_deliver_the_same_entry(store):
    outbox(store).put("a", 1, "x", b"{}")
    [entry] = outbox(store).entries()
    outbox(store).remove(entry)

    assert outbox(store).read(entry) is None
    outbox(store).remove(entry)


@pytest.mark.parametrize("limit", [{"max_entries": 1}, {"max_bytes": 60}])
def test_a_full_outbox_drops_until_there_is_room(store, limit):
    box = outbox(store, **limit)
    box.put("a", 1, "x", b"{}")

    with pytest.raises(DeliveryError, match="is full, with 1 entries of 43 bytes, and has dropped 1 so far"):
        box.put("a", 2, "x", b"{}")

    box.remove(box.entries()[0])
    box.put("a", 3, "x", b"{}")
    assert ([entry.time_ms for entry in box.entries()], outbox(store).dropped()) == ([3], 1)


def test_unusable_storage_is_named(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(DeliveryError, match=r"cannot list the outbox at here: .*Not a directory"):
        outbox(Folder(tmp_path / "file")).put("a", 1, "x", b"{}")
