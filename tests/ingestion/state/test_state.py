"""Stateful ingestion."""

import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.ingestion.state import checkpoint
from airflow_provider_metahub.ingestion.state.stores import FileStore
from tests.ingestion.official import ingest_officially
from tests.ingestion.recipes import file_source, plugin, record, removed, rest_sink, run, succeed, tables
from tests.support.records import table

JOB = "urn:li:dataJob:(urn:li:dataFlow:(datahub,shop,prod),default_stale_entity_removal)"


@pytest.fixture
def ingest(sandbox):
    def ingest(count, then="end", state=None, **options):
        source = plugin("Counting", count=count, then=then, stateful_ingestion={"enabled": True, **(state or {})})
        return run({"pipeline_name": "shop", "source": source, "sink": rest_sink(sandbox)}, **options)

    ingest(10).raise_from_status()
    return ingest


def numbered(*numbers):
    return {table(f"t{number}") for number in numbers}


def checkpoints(sandbox):
    return len(sandbox.timeseries(JOB, "datahubIngestionCheckpoint"))


def test_what_has_gone_is_removed_once_and_can_come_back(sandbox, ingest):
    assert [ingest(8).counts()["stale_entities"] for _ in range(2)] == [2, 0]
    assert removed(sandbox) == numbered(8, 9)
    ingest(9)
    assert removed(sandbox) == numbered(9)
    assert sandbox.aspect(JOB, "status")["removed"]


@pytest.mark.parametrize("then", ["raise", "fail"])
def test_a_partial_read_removes_nothing_and_forgets_nothing(sandbox, ingest, then):
    assert (ingest(4, then).report()["status"], removed(sandbox)) == ("FAILURE", set())
    ingest(8)
    assert removed(sandbox) == numbered(8, 9)


@pytest.mark.parametrize(("refused", "gone"), [("t0", []), ("t9", [8])])
def test_a_failed_delivery_commits_no_state(sandbox, ingest, refused, gone):
    with sandbox.faults.reject(table(refused)):
        ingest(8)
    assert (removed(sandbox), checkpoints(sandbox)) == (numbered(*gone), 1)
    ingest(8)
    assert removed(sandbox) == numbered(8, 9)


def test_the_fail_safe_holds_until_it_is_raised(sandbox, ingest):
    assert "8 of 10 entities are gone, more than the fail_safe_threshold of 75%" in ingest(2).summary()
    assert "yielded nothing at all" in ingest(0, state={"fail_safe_threshold": 100}).summary()
    assert not removed(sandbox)
    ingest(2, state={"fail_safe_threshold": "80"}).raise_from_status()
    assert len(removed(sandbox)) == 8


def test_a_dry_run_and_a_preview_leave_the_state_alone(sandbox, ingest):
    assert ingest(8, dry_run=True).counts()["stale_entities"] == 2
    ingest(10, preview_mode=True, preview_workunits=8)
    assert (removed(sandbox), checkpoints(sandbox)) == (set(), 1)


def test_old_and_new_state_can_be_ignored(sandbox, ingest):
    ingest(9, state={"ignore_new_state": True})
    assert (removed(sandbox), checkpoints(sandbox)) == (numbered(9), 1)
    ingest(5, state={"ignore_old_state": True})
    assert (removed(sandbox), checkpoints(sandbox)) == (numbered(9), 2)


def test_a_checkpoint_that_cannot_be_saved_fails_the_run(sandbox, ingest):
    with sandbox.faults.reject(JOB):
        assert ingest(10).report()["status"] == "FAILURE"


def test_a_file_holds_the_state_of_several_pipelines_and_a_damaged_one_says_what_to_do(sandbox, tmp_path):
    path = tmp_path / "state/checkpoints.json"

    def ingest(name, count, **options):
        state = {"enabled": True, "state_provider": {"type": "file", "config": {"filename": str(path)}}, **options}
        source = plugin("Counting", count=count, prefix=name, stateful_ingestion=state)
        return run({"pipeline_name": name, "source": source, "sink": rest_sink(sandbox)})

    for name, count in [("a", 3), ("b", 3), ("a", 2)]:
        ingest(name, count).raise_from_status()
    assert removed(sandbox) == {table("a2")}

    records = json.loads(path.read_text())
    records[0]["aspect"]["json"]["state"]["payload"] = "damaged"
    path.write_text(json.dumps(records))
    assert "ignore_old_state" in ingest("a", 2).summary()
    ingest("a", 2, ignore_old_state=True).raise_from_status()


@pytest.mark.parametrize(("top", "message"), [({}, "needs a pipeline_name"), ({"pipeline_name": "p"}, "needs a REST")])
def test_state_needs_a_name_and_a_place(top, message):
    source = plugin("Counting", stateful_ingestion={"enabled": True})
    with pytest.raises(ConfigError, match=message):
        Pipeline.create({"source": source, "sink": {"type": "console"}, **top})


@pytest.mark.service
@pytest.mark.parametrize("provider", ["datahub", "file"])
def test_a_pipeline_can_move_between_the_tools_in_both_directions(sandbox, tmp_path, provider):
    def recipe(*names):
        place = {"type": provider, "config": {"filename": str(tmp_path / "state.json")} if provider == "file" else {}}
        records = [
            *tables(*names),
            *(record(f"urn:li:container:{n}", "containerProperties", {"name": n}) for n in names),
        ]
        source = file_source(
            tmp_path / "in.json", records, stateful_ingestion={"enabled": True, "state_provider": place}
        )
        return {"pipeline_name": "shop (EU), daily", "source": source, "sink": rest_sink(sandbox)}

    ingest_officially(recipe("a", "b", "größe"))
    succeed(recipe("a", "b", "ours"))
    assert removed(sandbox) == {table("größe"), "urn:li:container:größe"}

    ingest_officially(recipe("a", "b"))
    assert removed(sandbox) == {table("größe"), "urn:li:container:größe", table("ours"), "urn:li:container:ours"}
    assert len(sandbox.urns("dataHubIngestionSource")) == 1


@pytest.mark.service
def test_a_database_pipeline_can_move_too_and_loses_a_dropped_schema(sandbox, postgres):
    database = postgres.database()
    database.execute("".join(f"CREATE SCHEMA {name}; CREATE TABLE {name}.t (id int);" for name in "abcd"))
    login = {"host_port": database.host_port, "username": database.user, "password": database.password}
    config = login | {"database": database.name, "stateful_ingestion": {"enabled": True}}
    recipe = {"pipeline_name": "shop", "source": {"type": "postgres", "config": config}, "sink": rest_sink(sandbox)}

    def gone():
        aspects = (sandbox.aspect(urn, "containerProperties") for urn in removed(sandbox) if "container" in urn)
        datasets = (urn.split(",")[1].partition(".")[2] for urn in removed(sandbox) if "container" not in urn)
        return {*(each["name"] for each in aspects), *datasets}

    ingest_officially(recipe)
    database.execute("DROP SCHEMA a CASCADE; CREATE TABLE b.new (id int)")
    succeed(recipe)
    assert gone() == {"a", "a.t"}

    database.execute("DROP SCHEMA b CASCADE")
    ingest_officially(recipe)
    assert gone() == {"a", "a.t", "b", "b.t", "b.new"}


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_pipelines_that_save_to_one_file_at_once_all_keep_their_checkpoints(tmp_path, pool):
    path, jobs = tmp_path / "new" / "state.json", [JOB.replace("shop", f"shop{number}") for number in range(40)]
    saved = checkpoint.encode(numbered(*range(100)), "shop", "run", 2**20)

    with pool(8) as workers:
        for saving in [workers.submit(FileStore(path, job).save, saved) for job in jobs]:
            saving.result()

    assert [job for job in jobs if not FileStore(path, job).load()] == []
    assert list(path.parent.iterdir()) == [path]
