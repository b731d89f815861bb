import json
from io import BytesIO
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_provider_metahub.errors import InvalidRecordError, ObsoleteRecordError
from airflow_provider_metahub.model import files, to_proposals
from airflow_provider_metahub.model.files import RECORDS_HEADER, encode_line, read_records
from tests.support.needs import shared
from tests.support.records import ORDERS, described

TEXTS = ["café 😀", ', {"entityUrn": "x"}, {"aspect": []}]', "two\nlines"]
RECORDS = [described(text).to_obj() for text in TEXTS]


def texts_in(content):
    return [one.json()["description"] for proposals in read_records(BytesIO(content)) for one in proposals]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, ensure_ascii=False),
        "\n" + json.dumps(RECORDS, indent=4).replace("\n", "\r\n"),
        "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS),
    ],
    ids=["list", "indented", "lines"],
)
def test_a_file_reads_the_same_however_it_was_saved(text, encoding):
    assert texts_in(text.encode(encoding)) == TEXTS


def test_one_object_and_an_empty_list_are_files_too():
    assert texts_in(json.dumps(RECORDS[0], indent=2).encode()) == TEXTS[:1]
    assert texts_in(b"[ ]") == []


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(TEXTS), max_size=40), st.integers(8, 3000), st.sampled_from([None, 2]))
def test_where_a_chunk_ends_makes_no_difference(texts, chunk_bytes, indent):
    content = json.dumps([described(text).to_obj() for text in texts], indent=indent, ensure_ascii=False).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK_BYTES", chunk_bytes)
        assert texts_in(content) == texts


@pytest.mark.parametrize("size", [100, 30_000, 400_000])
def test_a_large_list_is_read_a_little_at_a_time(size):
    stream = BytesIO(json.dumps([described("x" * size).to_obj()] * (12_000_000 // (size + 300))).encode())
    positions = [0] + [stream.tell() for _ in read_records(stream)]
    assert max(after - before for before, after in pairwise(positions)) < 3_000_000


@pytest.mark.parametrize("as_lines", [False, True])
def test_a_bad_record_spoils_no_other(as_lines):
    records = [RECORDS[0], {"x": 1}, 5, RECORDS[1]]
    content = "\n".join(map(json.dumps, records)) if as_lines else json.dumps(records)
    outcomes = read_records(BytesIO(content.encode()))
    assert [isinstance(outcome, InvalidRecordError) for outcome in outcomes] == [False, True, True, False]


@pytest.mark.parametrize("first", [b'{"entityUrn": oops}', '{"entityUrn": "café"}'.encode("latin-1")])
def test_a_malformed_first_line_spoils_no_other(first):
    bad, good = read_records(BytesIO(first + b"\n" + json.dumps(RECORDS[0]).encode()))
    assert (type(bad), good) == (InvalidRecordError, to_proposals(RECORDS[0]))


def kinds_around(bad, as_lines):
    good = json.dumps(RECORDS[0])
    content = f"{bad}\n{good}\n{bad}\n{good}" if as_lines else f"[{bad},{good},{bad},{good}]"
    return [
        str(outcome) if isinstance(outcome, Exception) else "" for outcome in read_records(BytesIO(content.encode()))
    ]


CROWD = "[" + "0," * 2_000_000 + "0]"
START = f'{{"entityUrn": "{ORDERS}", "aspectName": "status", '
SNAPSHOT = {"s": {"urn": ORDERS, "aspects": [{"com.linkedin.common.Status": {}}] * 200}}
PAST_A_LIMIT = {
    "a field": (START + f'"headers": {CROWD}}}', "more than 2,000,000 values"),
    "nested text": (START + f'"aspect": {{"value": "{CROWD}"}}}}', "more than 2,000,000 values"),
    "a patch": (START + f'"changeType": "PATCH", "aspect": {{"value": "{CROWD}"}}}}', "more than 2,000,000 values"),
    "a number": (START + '"headers": 1e999}', "out of range"),
    "copies": (
        json.dumps({"proposedSnapshot": SNAPSHOT, "systemMetadata": {"runId": "x" * 100_000}}),
        "over 16,000,000 bytes",
    ),
}


@pytest.mark.parametrize("as_lines", [False, True])
@pytest.mark.parametrize(("bad", "cause"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_record_past_a_limit_spoils_no_other(bad, cause, as_lines):
    assert [cause in text if text else None for text in kinds_around(bad, as_lines)] == [True, None, True, None]


def test_signs_inside_text_are_no_values():
    text = '\\",[{' * 800_000
    assert texts_in(json.dumps([described(text).to_obj()]).encode()) == [text]


def test_a_list_of_millions_of_stray_values_is_refused_whole():
    with pytest.raises(InvalidRecordError, match="more than 2,000,000 entries"):
        next(read_records(BytesIO(CROWD.encode())))


def test_one_object_may_be_broken_after_a_brace():
    text = json.dumps({"systemMetadata": {}, **RECORDS[0]}).replace("{},", "{}\n,", 1)
    assert texts_in(text.encode()) == TEXTS[:1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (b'[\n{"entityUrn": "a"},\n{"entityUrn": oops}]', "line 3"),
        (b'[\n{"entityUrn": "a"},\n', "truncated"),
        ('[{"entityUrn": "café"}]'.encode("latin-1"), "save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"format": "metahub-records", "version": 2}\n', "version 2; upgrade"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_names_the_cause(content, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        list(read_records(BytesIO(content)))


def test_version_1_of_the_records_file():
    (proposal,) = to_proposals(described("a", headers={"If-Version-Match": "3"}, systemMetadata={"runId": "r"}))
    stored = (
        '{"format":"metahub-records","version":1}\n'
        f'{{"entityType":"dataset","entityUrn":"{ORDERS}","changeType":"UPSERT","aspectName":"datasetProperties",'
        '"aspect":{"json":{"customProperties":{},"description":"a","tags":[]}},'
        '"systemMetadata":{"lastObserved":0,"runId":"r","lastRunId":"no-run-id-provided"},'
        '"headers":{"If-Version-Match":"3"},"error":"refused"}\n'
    ).encode()
    assert list(read_records(BytesIO(stored))) == [[proposal]]
    assert RECORDS_HEADER + encode_line(proposal, error="refused") == stored


def test_every_public_file_is_read():
    paths = sorted(shared("data/public/metadata").glob("*.json"))
    outcomes = [outcome for path in paths for outcome in read_records(BytesIO(path.read_bytes()))]
    assert {type(outcome) for outcome in outcomes} == {list, ObsoleteRecordError}
