import json

import pytest

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.delivery.file_sink import ConsoleSink, FileSink
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.model import TagsPatch, hard_delete, to_proposals
from airflow_provider_metahub.model.files import read_records
from tests.delivery.sinks import write_all
from tests.support.records import ORDERS, described

RECORDS = [described("café"), TagsPatch(ORDERS).add("pii"), hard_delete(ORDERS)]
CONTEXT = PipelineContext(run_id="test")


@pytest.mark.parametrize("records", [RECORDS, []])
@pytest.mark.parametrize("legacy", [False, True])
def test_a_written_file_reads_back_the_same(tmp_path, records, legacy):
    path = tmp_path / "new" / "out.json"
    with FileSink.create({"filename": str(path), "legacy_nested_json_string": legacy}, CONTEXT) as sink:
        write_all(sink, records)
    with path.open("rb") as file:
        read = [one.to_obj() for proposals in read_records(file) for one in proposals]
    assert read == [one.to_obj() for record in records for one in to_proposals(record)]


def test_an_earlier_file_stays_whole_until_the_sink_closes(tmp_path):
    path = tmp_path / "out.json"
    path.write_text("earlier")
    with FileSink.create({"filename": str(path)}, CONTEXT) as sink:
        write_all(sink, RECORDS)
        sink.flush()
        assert path.read_text() == "earlier"
    assert (len(json.loads(path.read_text())), list(tmp_path.iterdir())) == (3, [path])


def test_a_folder_is_no_filename(tmp_path):
    with pytest.raises(ConfigError, match="it is a folder"):
        FileSink.create({"filename": str(tmp_path)}, CONTEXT)


def test_the_console_gets_one_line_a_record(capsys):
    with ConsoleSink.create(None, CONTEXT) as sink:
        write_all(sink, RECORDS)
    lines = capsys.readouterr().out.splitlines()
    assert [json.loads(line)["changeType"] for line in lines] == ["UPSERT", "PATCH", "DELETE"]
