import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.ingestion.recipes import file_source, record, run, tables
from tests.support.records import table

RECORDS = tables("a", "größe")
URNS = [table("a"), table("größe")]


@pytest.fixture
def read(capsys):
    """The URNs that a source yields, and its failures."""

    def read(path, **options):
        pipeline = run({"source": file_source(path, **options), "sink": {"type": "console"}})
        urns = [json.loads(line)["entityUrn"] for line in capsys.readouterr().out.splitlines()]
        return urns, [f"{each['where']}: {each['message']}" for each in pipeline.source.report.failures.listed]

    return read


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
        "".join(json.dumps(each) + "\r\n\r\n" for each in RECORDS).encode(),
    ],
    ids=["bom-crlf", "utf-16", "lines"],
)
def test_files_as_people_save_them(read, tmp_path, content):
    path = tmp_path / "données 1.json"
    path.write_bytes(content)

    assert read(path) == read(path.as_uri()) == (URNS, [])


def test_a_folder_is_read_in_name_order_past_a_broken_file(read, tmp_path):
    (tmp_path / "3.JSON").write_text(json.dumps(RECORDS[1], indent=1))
    (tmp_path / "2.json").write_text('[{"entityUrn": ')
    (tmp_path / "1.jsonl").write_text(json.dumps(RECORDS[0]))
    (tmp_path / "._1.json").write_text("an editor's leftover")
    (tmp_path / "4.txt").write_text(json.dumps(tables("text")))

    urns, [failure] = read(tmp_path)

    assert urns == URNS
    assert failure.startswith(f"{tmp_path}/2.json: line 1")
    assert read(tmp_path, file_extension="txt") == ([table("text")], [])
    assert read(tmp_path, file_extension="*")[0] == [*URNS, table("text")]
    assert "holds no .xml file" in read(tmp_path, file_extension=".xml")[1][0]


@pytest.mark.parametrize("form", ["[SMALL,\nLARGE]", "SMALL\nLARGE", "\n{\nLINES}"])
def test_a_record_past_the_limit_is_refused(read, tmp_path, monkeypatch, form):
    monkeypatch.setattr("airflow_provider_metahub.model.files.MAX_RECORD_BYTES", 2**20)
    large = json.dumps(record(table("large"), "datasetProperties", {"description": "x" * 2**21}))
    text = (
        form.replace("SMALL", json.dumps(RECORDS[0])).replace("LARGE", large).replace("LINES", f"{' ' * 2**15}\n" * 64)
    )
    (tmp_path / "a.json").write_text(text)

    urns, [failure] = read(tmp_path)

    assert urns == URNS[: "SMALL" in form]
    assert "a record is larger than 1 MiB" in failure


def test_one_aspect_can_be_chosen(read, tmp_path):
    records = [*RECORDS, record(table("b"), "status", {"removed": False})]

    assert read(tmp_path / "a.json", records=records, aspect="status") == ([table("b")], [])


def test_a_retired_field_is_converted_and_an_unknown_one_is_kept(tmp_path, capsys):
    old = {"filter": {"or": [{"and": [{"field": "platform", "value": "hive", "newer": 1}]}]}}
    source = file_source(tmp_path / "old.json", [record("urn:li:form:f", "dynamicFormAssignment", old)])

    run({"source": source, "sink": {"type": "console"}})

    [criterion] = json.loads(capsys.readouterr().out)["aspect"]["json"]["filter"]["or"][0]["and"]
    assert (criterion["values"], criterion["newer"], "value" in criterion) == (["hive"], 1, False)


class Files(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/caf%C3%A9.jsonl")
            self.end_headers()
        elif self.path in ("/loop", "/ftp"):
            self.send_response(302)
            self.send_header("Location", "/loop" if self.path == "/loop" else "ftp://127.0.0.1:1/a.json?sig=abc123")
            self.end_headers()
        elif self.path == "/cut":
            self.send_response(200)
            self.send_header("Content-Length", "9999")
            self.end_headers()
            self.wfile.write(json.dumps(RECORDS[0]).encode() + b"\n")
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def web(tmp_path):
    (tmp_path / "café.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        server.logins, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_url_is_read_and_its_login_follows_no_redirect(read, web):
    assert read(f"http://{web.host}/café.jsonl") == read(f"http://ana:p%40ss@{web.host}/moved") == (URNS, [])
    assert web.logins == [None, "Basic YW5hOnBAc3M=", None]


def test_a_failed_download_fails_the_run_and_shows_no_secret(read, web):
    _, [missing] = read(f"http://ana:pw-4711@{web.host}/nope.json?sig=abc123")
    _, [cut] = read(f"http://{web.host}/cut")

    assert missing.endswith(f"cannot read http://{web.host}/nope.json: File not found")
    assert "cut short" in cut


@pytest.mark.parametrize(
    ("path", "cause"),
    [("loop", "it redirects too many times"), ("ftp", "it is, or redirects to, no valid http:// or https:// URL")],
)
def test_a_redirect_that_leads_nowhere_is_named(read, web, path, cause):
    _, [failure] = read(f"http://{web.host}/{path}")

    assert failure.endswith(f"cannot read http://{web.host}/{path}: {cause}")
