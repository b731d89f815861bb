import json
from pathlib import Path

import pytest

from airflow_provider_metahub.delivery import MetahubRestSinkConfig
from airflow_provider_metahub.errors import ConfigError, DeliveryError, MetahubError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.sandbox import Sandbox
from tests.ingestion.recipes import catalog, file_source, plugin, rest_sink, run, succeed, tables
from tests.support.records import description, descriptions, table

MODES = ["SYNC", "ASYNC", "ASYNC_BATCH"]


@pytest.fixture
def source(tmp_path):
    return file_source(tmp_path / "records.json", tables("a", "b", "c"))


@pytest.mark.parametrize("mode", MODES)
def test_a_file_reaches_the_catalog(sandbox, source, mode, capsys):
    pipeline = Pipeline.create(
        {"source": source, "sink": {"type": "datahub-rest", "config": {"server": sandbox.url, "mode": mode}}}
    )
    pipeline.run()
    pipeline.raise_from_status()

    assert pipeline.pretty_print_summary() == 0
    assert "finished successfully: 3 records read, 3 written, 0 failures" in capsys.readouterr().out
    assert [description(sandbox, table(name)) for name in "abc"] == ["About a", "About b", "About c"]


@pytest.mark.parametrize("mode", MODES)
def test_a_rejected_record_fails_the_run_and_replays(sandbox, source, mode):
    with sandbox.faults.reject(table("b")):
        pipeline = run({"source": source, "sink": rest_sink(sandbox, mode=mode)})

    with pytest.raises(DeliveryError, match=r"2 written, 1 failures.*datasetProperties of .*public\.b.*by policy"):
        pipeline.raise_from_status()
    assert set(catalog(sandbox)) == {table("a"), table("c")}
    replay = succeed({"source": file_source(pipeline.sink.report.failed_records_file), "sink": rest_sink(sandbox)})
    assert (replay.counts()["records_written"], description(sandbox, table("b"))) == (1, "About b")


def test_an_outage_saves_everything_and_a_replay_keeps_the_order(sandbox, tmp_path):
    edits = [record | {"aspect": {"json": {"description": str(n)}}} for n in range(30) for record in tables("a", "b")]
    sink = rest_sink(sandbox, retry_deadline_sec=0.1, max_per_batch=4, failed_records_dir=str(tmp_path / "failed"))
    sandbox.stop()
    counts = run({"source": file_source(tmp_path / "edits.json", edits), "sink": sink}).counts()
    sandbox.start()

    succeed({"source": file_source(tmp_path / "failed"), "sink": rest_sink(sandbox, mode="ASYNC")})

    assert (counts["records_read"], counts["records_failed"]) == (60, 60)
    assert descriptions(sandbox, table("a")) == descriptions(sandbox, table("b")) == [str(n) for n in range(30)]


def test_malformed_records_are_named_and_saved_and_spare_the_others(sandbox):
    pipeline = run({"source": plugin("Scripted"), "transformers": [plugin("AddBadRecord")], "sink": rest_sink(sandbox)})

    assert list(catalog(sandbox)) == ["urn:li:tag:b"]
    assert pipeline.counts()["failures"] == 3
    assert "record 2 from the source: cannot emit a int" in pipeline.summary()
    assert "record 1 from AddBadRecord" in pipeline.summary()
    assert "perhaps" in Path(pipeline.sink.report.failed_records_file).read_text()


@pytest.mark.parametrize(
    ("then", "status", "events"),
    [
        ("end", "SUCCESS", "read commit close"),
        ("warn", "SUCCESS", "read commit close"),
        ("fail", "FAILURE", "read close"),
        ("raise", "FAILURE", "read close"),
        ("exit", "FAILURE", "read close"),
    ],
)
def test_what_was_read_is_delivered_and_only_a_whole_run_commits(sandbox, tmp_path, then, status, events):
    log = tmp_path / "log"
    pipeline = run({"source": plugin("Counting", count=5, then=then, log=str(log)), "sink": rest_sink(sandbox)})

    assert (pipeline.report()["status"], len(catalog(sandbox))) == (status, 5)
    assert log.read_text().split() == events.split()


def test_a_failed_delivery_commits_nothing(sandbox, tmp_path):
    with sandbox.faults.reject(table("t1")):
        run({"source": plugin("Counting", count=3, log=str(tmp_path / "log")), "sink": rest_sink(sandbox)})

    assert (tmp_path / "log").read_text().split() == ["read", "close"]


def test_warnings_fail_a_run_only_on_request(sandbox):
    pipeline = succeed({"source": plugin("Counting", count=1, then="warn"), "sink": rest_sink(sandbox)})

    with pytest.raises(DeliveryError, match="The first warning: schema sales: permission denied"):
        pipeline.raise_from_status(raise_warnings=True)


def test_a_pipeline_runs_once_and_is_no_success_before(source):
    pipeline = Pipeline.create({"source": source}, dry_run=True)
    with pytest.raises(DeliveryError, match="has not finished"):
        pipeline.raise_from_status()
    pipeline.run()
    with pytest.raises(MetahubError, match="runs once"):
        pipeline.run()


def test_a_dry_run_writes_nothing(sandbox, source, tmp_path):
    for sink in (rest_sink(sandbox), {"type": "file", "config": {"filename": str(tmp_path / "out.json")}}):
        assert succeed({"source": source, "sink": sink}, dry_run=True).counts()["records_read"] == 3

    assert not sandbox.requests
    assert [path.name for path in tmp_path.iterdir()] == ["records.json"]


def test_a_preview_stops_early_and_commits_nothing(sandbox, tmp_path):
    source = plugin("Counting", log=str(tmp_path / "log"))
    succeed({"source": source, "sink": rest_sink(sandbox)}, preview_mode=True, preview_workunits=4)

    assert len(catalog(sandbox)) == 4
    assert (tmp_path / "log").read_text().split() == ["close"]


def test_records_carry_the_run(sandbox, tmp_path):
    old = tables("a")[0] | {"systemMetadata": {"lastObserved": 7, "runId": "older", "properties": {"k": "v"}}}
    source = file_source(tmp_path / "records.json", [old, *tables("b")])
    succeed({"source": source, "sink": rest_sink(sandbox), "run_id": "nightly-1", "pipeline_name": "shop"})

    a, b = (sandbox.system_metadata(table(name), "datasetProperties") for name in "ab")
    assert (a["runId"], a["pipelineName"], a["lastObserved"], a["properties"]["k"]) == ("nightly-1", "shop", 7, "v")
    assert (b["runId"], b["pipelineName"]) == ("nightly-1", "shop")


def test_the_default_sink_completes_only_a_recipe_that_names_no_server(sandbox, source):
    with Sandbox(token="default-token") as default:
        options = {"default_sink": lambda: MetahubRestSinkConfig(server=default.url, token="default-token")}
        succeed({"source": source, "sink": rest_sink(sandbox)}, **options)
        assert not default.requests
        assert not any("default-token" in str(request.headers) for request in sandbox.requests)

        partial = succeed({"source": source, "sink": {"type": "datahub-rest", "config": {"mode": "SYNC"}}}, **options)
        absent = succeed({"source": source}, sink_mode="async", **options)

        assert (partial.sink.config.mode, absent.sink.config.mode, len(catalog(default))) == ("SYNC", "ASYNC", 3)


def test_without_a_sink_the_official_settings_name_the_server(source, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DATAHUB_GMS_URL", raising=False)
    with pytest.raises(ConfigError, match="the recipe has no sink"):
        Pipeline.create({"source": source})
    with Sandbox(token="from-file") as first, Sandbox(token="from-variable") as second:
        (tmp_path / ".datahubenv").write_text(f"gms:\n  server: {first.url}\n  token: from-file\n  auth: null\n")
        succeed({"source": source})
        monkeypatch.setenv("DATAHUB_GMS_URL", second.url)
        monkeypatch.setenv("DATAHUB_GMS_TOKEN", "from-variable")
        succeed({"source": source})

        assert len(catalog(first)) == len(catalog(second)) == 3


def test_the_report_and_the_failure_log_are_written_where_the_recipe_says(sandbox, source, tmp_path):
    recipe = {
        "source": source,
        "sink": rest_sink(sandbox),
        "reporting": [{"type": "file", "config": {"filename": str(tmp_path / "new/report.json")}}],
        "failure_log": {"enabled": True, "log_config": {"filename": str(tmp_path / "failures.json")}},
    }
    with sandbox.faults.reject(table("c")):
        run(recipe)

    report = json.loads((tmp_path / "new/report.json").read_text())
    assert (report["version"], report["status"], report["counts"]["records_failed"]) == (1, "FAILURE", 1)
    assert [(each["urn"], each["aspect"]) for each in report["sink"]["report"]["failures"]] == [
        (table("c"), "datasetProperties")
    ]
    assert succeed({"source": file_source(tmp_path / "failures.json")}, dry_run=True).counts()["records_read"] == 1


def test_a_report_that_cannot_be_written_fails_the_run(source, tmp_path):
    pipeline = run({"source": source}, dry_run=True, report_to=str(tmp_path / "records.json/report.json"))

    with pytest.raises(DeliveryError, match="report: cannot write"):
        pipeline.raise_from_status()


def test_the_history_holds_the_run_and_no_secret(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("SHOP_TOKEN", "token-9f3k2")
    with Sandbox(token="token-9f3k2") as sandbox:
        source = plugin("Counting", count=2, then="raise", username="etl", password="hunter-77x")
        recipe = {"source": source, "sink": rest_sink(sandbox, token="${SHOP_TOKEN}"), "run_id": "r(1)"}
        pipeline = run(recipe, report_to=str(tmp_path / "report.json"))
        [request] = sandbox.urns("dataHubExecutionRequest")
        result = sandbox.aspect(request, "dataHubExecutionRequestResult")
        everything = json.dumps(sandbox.dump()) + (tmp_path / "report.json").read_text() + pipeline.summary()

    [failure] = json.loads(result["structuredReport"]["serializedValue"])["source"]["report"]["failures"]
    assert result["status"] == "FAILURE"
    assert "login refused for etl with ***" in failure["message"]
    assert not any(secret in everything + caplog.text for secret in ("hunter-77x", "token-9f3k2"))


def test_a_refused_history_fails_only_a_run_that_requires_it(sandbox, source, caplog):
    recipe = {"source": source, "sink": rest_sink(sandbox)}
    with sandbox.faults.forbid("dataHubExecutionRequest"):
        succeed(recipe)
        required = run(recipe | {"reporting": [{"type": "datahub", "required": True}]})

    assert "missing from the ingestion history" in caplog.text
    assert required.report()["status"] == "FAILURE"


def test_the_history_can_be_left_out(sandbox, source):
    succeed({"source": source, "sink": rest_sink(sandbox)}, history=False)

    assert sandbox.dump() == catalog(sandbox)


def test_progress_is_logged_while_a_run_lasts(sandbox, source, caplog, monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.ingestion.pipeline._PROGRESS_LOG_SECONDS", 0)
    caplog.set_level("INFO")
    with sandbox.faults.status(503, when=lambda _: "3 records read, 0 written" not in caplog.text):
        succeed({"source": source, "sink": rest_sink(sandbox, retry_deadline_sec=60)})

    assert "3 records read, 0 written, 0 failures" in caplog.messages


def test_a_connection_test_hides_the_password():
    Pipeline.test_source_connection({"source": plugin("Counting")})
    with pytest.raises(MetahubError, match=r"cannot be read: ConnectionError: login refused for etl with \*\*\*"):
        Pipeline.test_source_connection({"source": plugin("Counting", then="raise", username="etl", password=481516)})


@pytest.mark.service
def test_a_recipe_writes_to_kafka(kafka, source):
    topics = {"mcp": kafka.topic("mcp")}
    with Sandbox(kafka=kafka.bootstrap, topics=topics) as sandbox:
        connection = {"bootstrap": kafka.bootstrap, "schema_registry_url": sandbox.registry_url}
        config = {"connection": connection, "topic_routes": {"MetadataChangeProposal": topics["mcp"]}}
        succeed({"source": source, "sink": {"type": "datahub-kafka", "config": config}}, sink_mode="SYNC")

        sandbox.wait_for(lambda: len(catalog(sandbox)) == 3 and sandbox.urns("dataHubExecutionRequest"))


def test_a_folder_of_failed_records_is_replayed_oldest_first(sandbox, tmp_path):
    sink = rest_sink(sandbox, failed_records_dir=str(tmp_path / "failed"))
    with sandbox.faults.reject(table("t0")):
        for run_id in ("postgres", "mysql", "file"):
            run({"run_id": run_id, "source": plugin("Counting", count=1, username=run_id), "sink": sink})

    succeed({"source": file_source(tmp_path / "failed"), "sink": sink})

    assert sandbox.aspect(table("t0"), "datasetProperties")["description"] == "file"


def test_what_a_transformer_holds_when_the_source_raises_is_delivered(sandbox):
    tagging = {"type": "simple_add_dataset_tags", "config": {"tag_urns": ["urn:li:tag:a"], "semantics": "PATCH"}}
    source = plugin("Counting", count=3, then="raise")

    counts = run({"source": source, "transformers": [tagging], "sink": rest_sink(sandbox)}).counts()

    assert (counts["records_read"], counts["records_written"], counts["failures"]) == (3, 3, 1)


def test_a_tilde_that_names_no_user_is_part_of_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sink = {"type": "file", "config": {"filename": "~out.json", "failed_records_dir": "~failed"}}

    succeed({"source": file_source(Path("~in.json"), tables("a")), "sink": sink}, report_to="~report.json")

    assert {"~out.json", "~report.json"} <= {path.name for path in tmp_path.iterdir()}
