"""Watchers in a real triggerer."""

import pytest

from airflow_provider_metahub.model import aspects
from tests.sensors.catalog import TRANSPORTS, Catalog
from tests.support.manual import example
from tests.support.needs import ROOT
from tests.support.records import table

WATCHERS = """
    import os, time
    from airflow.sdk import DAG, Asset, AssetWatcher, task
    from airflow_provider_metahub.triggers import MetahubEventTrigger, triggering_events

    def watching(name, transport, tag, **options):
        event = {"operation": "ADD", "modifier": f"urn:li:tag:{tag}"}
        trigger = MetahubEventTrigger(conn_id=f"watchers_{transport}", event=event, min_interval=0)
        asset = Asset(name, watchers=[AssetWatcher(name=name, trigger=trigger)])
        with DAG(name, schedule=[asset], **options):
            @task
            def handle(**context):
                while os.path.exists(os.path.expandvars(f"$AIRFLOW_HOME/hold_{name}")):
                    time.sleep(0.2)
                return [[found["id"], found["event"]["entityUrn"]] for found in triggering_events(context)]
            handle()

    watching("watch_kafka", "kafka", "burst")
    watching("watch_http", "http", "burst")
    watching("watch_twin", "kafka", "burst")
    watching("watch_slowly", "kafka", "slow", max_active_runs=1)
"""
DAG_IDS = ("watch_kafka", "watch_http", "watch_twin", "watch_slowly", "metahub_on_schema_change", "mask_pii")
MANUAL = example("events.md", "Start a DAG on events", "python")
EXAMPLE = ROOT / "dags_examples/on_schema_change.py"


@pytest.fixture(scope="module")
def catalog(airflow, kafka):
    if airflow.version < (3, 3):
        pytest.skip("watchers need Airflow 3.3")
    with Catalog.on_kafka(kafka) as catalog:
        for transport in TRANSPORTS:
            airflow.add_connection(f"watchers_{transport}", **catalog.connection(transport))
        airflow.add_dags(EXAMPLE, watchers=WATCHERS, watchers_manual=MANUAL)
        airflow.start("triggerer")
        airflow.wait_until(
            lambda: assets_with_a_cursor(airflow) >= {*DAG_IDS[:4], "removed_columns", "tagged_pii"},
            "the first cursors",
        )
        yield catalog
        airflow.kill("triggerer", "triggerer#2")
    for dag_id in DAG_IDS:
        airflow.pause(dag_id)
    airflow.add_dags(EXAMPLE, watchers=WATCHERS, watchers_manual=MANUAL)


def assets_with_a_cursor(airflow):
    return {
        row["name"] for row in airflow.query("select name from asset_state_store join asset on asset.id = asset_id")
    }


def updates(airflow, name):
    return airflow.query("select 1 from asset_event join asset on asset.id = asset_id where name = ?", name)


def trigger_of(airflow, name):
    [row] = airflow.query("select trigger_id from asset_watcher join asset on id = asset_id where asset.name = ?", name)
    return row["trigger_id"]


def wait_for_all(airflow, dag_id, urns):
    """Wait until runs of the DAG have handled these datasets, and check that repeats can be told by their id."""

    def handled():
        pairs = {tuple(pair) for run in airflow.runs(dag_id) for pair in run.xcom("handle") or ()}
        return pairs if {urn for _, urn in pairs} >= set(urns) else None

    pairs = airflow.wait_until(handled, lambda: "\n".join(run.report() for run in airflow.runs(dag_id)))
    assert len(pairs) == len(dict(pairs)) == len({urn for _, urn in pairs})
    return {urn for _, urn in pairs}


def test_a_burst_reaches_dag_runs_although_the_triggerer_is_killed_in_the_middle(airflow, catalog):
    urns = [table(f"burst_{number}") for number in range(20)]
    catalog.tag("burst", *urns[:5])
    airflow.wait_until(lambda: updates(airflow, "watch_kafka"), "the first update")
    catalog.tag("burst", *urns[5:12])
    catalog.tag("other", table("not_watched"))

    airflow.kill("triggerer")
    catalog.tag("burst", *urns[12:])
    airflow.start("triggerer")

    for dag_id in ("watch_kafka", "watch_http", "watch_twin"):
        assert wait_for_all(airflow, dag_id, urns) == set(urns)


def test_two_triggerers_and_a_slow_dag_lose_nothing(airflow, catalog):
    airflow.start("triggerer#2")
    newest = "(select max(id) from job where job_type = 'TriggererJob')"
    airflow.query(f"update trigger set triggerer_id = {newest} where id = ?", trigger_of(airflow, "watch_slowly"))
    slow, quick = [table(f"slow_{number}") for number in range(3)], table("quick")
    hold = airflow.home / "hold_watch_slowly"
    hold.touch()

    # The first starts a run, the second queues the next, and Airflow attaches the third to no run.
    for urn in slow:
        sql = "select 1 from asset_event where extra like ?"
        catalog.tag("slow", urn)
        airflow.wait_until(lambda urn=urn, sql=sql: airflow.query(sql, f"%{urn}%") and airflow.runs("watch_slowly"))
    catalog.tag("burst", quick)
    wait_for_all(airflow, "watch_kafka", [quick])
    hold.unlink()

    assert wait_for_all(airflow, "watch_slowly", slow) == set(slow)
    attached = "select 1 from dagrun_asset_event join asset_event on id = event_id where extra like ?"
    assert not airflow.query(attached, f"%{slow[2]}%")
    airflow.kill("triggerer#2")


def test_parsing_again_keeps_the_trigger(airflow, catalog):
    before = [trigger_of(airflow, name) for name in ("watch_kafka", "watch_twin", "removed_columns")]

    airflow.add_dags(EXAMPLE, watchers=WATCHERS, watchers_manual=MANUAL)

    assert [trigger_of(airflow, name) for name in ("watch_kafka", "watch_twin", "removed_columns")] == before
    assert before[0] == before[1]


def test_the_example_runs_when_a_column_is_removed(airflow, catalog):
    def schema(*columns):
        text = aspects.SchemaFieldDataType(type=aspects.StringType())
        return aspects.SchemaMetadata(
            schemaName="orders",
            platform="urn:li:dataPlatform:postgres",
            version=0,
            hash="",
            platformSchema=aspects.OtherSchema(rawSchema=""),
            fields=[aspects.SchemaField(fieldPath=name, type=text, nativeDataType="text") for name in columns],
        )

    for columns in (["id", "fax_of_the_example"], ["id"]):
        Catalog(airflow.sandbox).write((table("example_of_a_watcher"), schema(*columns)))

    def listed():
        return [name for run in airflow.runs("metahub_on_schema_change") for name in run.xcom("list_columns") or ()]

    assert airflow.wait_until(listed)[0] == "fax_of_the_example"


def test_the_example_of_the_manual_runs_when_a_tag_is_added(airflow, catalog):
    urn = table("manual_of_a_watcher")

    Catalog(airflow.sandbox).tag("pii", urn)

    airflow.wait_until(lambda: [run for run in airflow.runs("mask_pii") if urn in (run.xcom("mask") or ())])


def test_older_airflows_are_told_what_to_use_instead(each_airflow):
    source = "from airflow_provider_metahub.triggers import MetahubEventTrigger  # for an airflow DAG"

    errors = "".join(each_airflow.import_errors(watchers_import=source).values())

    assert ("MetahubEventTrigger needs Airflow 3.3 or later" in errors) == (each_airflow.version < (3, 3)), errors
    assert ("MetahubEventSensor instead" in errors) == bool(errors)
