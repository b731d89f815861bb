"""`IngestionOperator` on real schedulers. One DAG run holds most cases."""

import json
import os
import signal
from types import SimpleNamespace

import pytest

from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.sandbox import Sandbox
from tests.ingestion.official import awkward, glossary, is_running, runtime
from tests.ingestion.recipes import file_source, rest_sink, succeed, tables
from tests.support.manual import example
from tests.support.needs import ROOT
from tests.support.planted import Planter, sent_to
from tests.support.records import description, table

TOKEN = "token-in-recipe-5521"

DAG = """
from airflow.providers.common.compat.sdk import DAG, task
from airflow_provider_metahub.operators import IngestionOperator

with DAG({dag_id!r}, schedule=None, params={{"name": "templated"}}):
    for task_id, options in {tasks!r}.items():
        IngestionOperator(task_id=task_id, **{{"conn_id": "ingestion_catalog", **options}})

    if made := {made!r}:
        IngestionOperator(task_id="from_task", conn_id="ingestion_catalog", recipe=task(lambda: made, task_id="make")())
"""

ANY_OPTIONS = """
from pydantic import ConfigDict
from airflow_provider_metahub.ingestion import Source, SourceConfig

class Options(SourceConfig):
    model_config = ConfigDict(extra="allow")

class Quiet(Source):
    config_class = Options

    def records(self):
        yield from ()
"""

PLANTED_DAG = """
import json
from airflow.providers.common.compat.sdk import DAG, task
from airflow_provider_metahub.operators import IngestionOperator

class Reading(IngestionOperator):
    def execute(self, context):
        assert json.dumps(self.recipe["source"]["config"]) == '{{"label": "made"}}'
        return super().execute(context)

with DAG("ingestion_planted", schedule=None, default_args={{"conn_id": "ingestion_catalog"}}):
    IngestionOperator(task_id="dict", recipe={recipe!r})
    IngestionOperator(task_id="text", recipe=json.dumps({recipe!r}, indent=1))
    label = task(lambda: "made", task_id="make")()
    Reading(task_id="subclass", recipe={{"source": {{"type": "any_options:Quiet", "config": {{"label": label}}}}}})
"""


def start(airflow, dag_id, tasks, made=None):
    airflow.add_dags(**{dag_id: DAG.format(dag_id=dag_id, tasks=tasks, made=made)})
    return airflow.trigger(dag_id)


@pytest.fixture(scope="module")
def catalog(each_airflow):
    with Sandbox(token=TOKEN) as sandbox:
        each_airflow.add_connection("ingestion_catalog", "metahub_rest", host=sandbox.url, password=TOKEN)
        yield sandbox


@pytest.fixture(scope="module")
def ran(each_airflow, catalog, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")

    def source(name):
        return file_source(folder / f"{name}.json", tables(name))

    def text(name):
        source(f"{name}_templated")
        return (
            f"source:\n  type: file\n  config:\n    path: {folder}/{name}_{{{{ params.name }}}}.json\n"
            f"sink:\n  type: datahub-rest\n  config:\n    server: {catalog.url}/\n    token: {TOKEN}\n"
        )

    (each_airflow.dags_folder / "récipe.dhub.yaml").write_bytes(text("file").replace("\n", "\r\n").encode("utf-8-sig"))
    tasks = {
        "dict": {"recipe": {"source": source("dict"), "sink": rest_sink(catalog, mode="SYNC", token=TOKEN)}},
        "text": {"recipe": text("text")},
        "file": {"recipe": "récipe.dhub.yaml"},
        "connection": {
            "recipe": {"source": source("connection")},
            "sink_mode": "async",
            "report_to": f"{folder}/{{{{ params.name }}}}",
        },
        "unchanged": {"recipe": {"source": source("unchanged")}, "skip_unchanged": True},
        "dry": {"recipe": {"source": source("dry")}, "dry_run": True},
        "rejected": {"recipe": {"source": source("rejected")}},
        "no_connection": {"recipe": {"source": source("unsent")}, "conn_id": "ingestion_nope"},
        "misspelt": {"recipe": "source:\n  type: {{ parms.name }}\n"},
        "no_source": {"recipe": {"source": file_source(folder / "nope.json")}, "test_source_connection": True},
    }
    catalog.faults.reject(table("rejected"))
    Pipeline.create({"source": source("unchanged"), "sink": rest_sink(catalog, token=TOKEN)}).run()
    run = start(each_airflow, "ingestion_cases", tasks, made={"source": source("made {{ as it is }}")})
    run.wait()
    return SimpleNamespace(run=run, folder=folder)


@pytest.mark.parametrize(
    ("task_id", "name"),
    [
        ("dict", "dict"),
        ("text", "text_templated"),
        ("file", "file_templated"),
        ("connection", "connection"),
        ("from_task", "made {{ as it is }}"),
    ],
)
def test_every_form_of_recipe_runs_and_returns_its_counts(ran, catalog, task_id, name):
    assert ran.run.states()[task_id] == "success", ran.run.log(task_id)
    assert description(catalog, table(name)) == f"About {name}"
    counts = {"records_read": 1, "records_written": 1, "records_failed": 0, "stale_entities": 0}
    assert ran.run.xcom(task_id) == counts | {"failures": 0, "warnings": 0}


def test_what_the_catalog_has_is_counted_and_not_sent(ran):
    counts = ran.run.xcom("unchanged")
    assert (counts["records_read"], counts["records_written"], counts["records_unchanged"]) == (1, 0, 1)


def test_the_mode_the_report_and_a_dry_run(ran, catalog):
    assert json.loads((ran.folder / "templated").read_text())["sink"]["report"]["async_batches_prepared"] == 0
    assert (ran.run.xcom("dry")["records_read"], description(catalog, table("dry"))) == (1, None)


@pytest.mark.parametrize(
    ("task_id", "message"),
    [
        ("rejected", "refused by policy"),
        ("no_connection", "the connection 'ingestion_nope' is not defined"),
        ("misspelt", "recipe, line 2: Jinja cannot render this: 'parms' is undefined"),
        ("no_source", "nope.json: No such file or directory"),
    ],
)
def test_a_failure_fails_the_task_and_says_why(ran, task_id, message):
    assert ran.run.states()[task_id] == "failed"
    assert message in ran.run.log(task_id)


def test_a_secret_is_in_nothing_that_airflow_makes_or_the_catalog_holds(ran, catalog, each_airflow):
    tables_of_airflow = ("serialized_dag", "rendered_task_instance_fields", "xcom")
    rows = [each_airflow.query(f"select * from {name} where dag_id = 'ingestion_cases'") for name in tables_of_airflow]
    logs = [ran.run.log(task_id) for task_id in ran.run.states()]

    assert all(rows)
    assert TOKEN not in str([rows, logs, catalog.dump()])
    assert "text_templated.json" in str(ran.run.rendered("text"))


def test_no_planted_option_is_stored_logged_or_sent_and_a_subclass_reads_plain_values(each_airflow, catalog):
    planter = Planter(0)
    options = {key: value for _ in range(10) for key, value in planter.recipe_options().items()}
    recipe = {"source": {"type": "any_options:Quiet", "config": options}}
    (each_airflow.dags_folder / "any_options.py").write_text(ANY_OPTIONS)
    each_airflow.add_dags(ingestion_planted=PLANTED_DAG.format(recipe=recipe))

    run = each_airflow.trigger("ingestion_planted").succeed()

    names = ("serialized_dag", "rendered_task_instance_fields", "xcom", "log")
    rows = [each_airflow.query(f"select * from {name} where dag_id = 'ingestion_planted'") for name in names]
    logs = [run.log(task_id) for task_id in run.states()]
    assert planter.found_in(rows, logs, sent_to(catalog), sent_to(each_airflow.sandbox)) == []
    assert all(
        "any_options:Quiet" in str(each) for each in (run.rendered("dict"), run.rendered("text"), catalog.dump())
    )


@pytest.fixture
def warehouse(each_airflow, postgres):
    """Two databases behind the connection `warehouse`."""
    databases = [postgres.database(), postgres.database()]
    for each in databases:
        each.execute("CREATE TABLE orders (id int)")
    login = {"host": each.host, "port": each.port, "login": each.user, "password": each.password}
    each_airflow.add_connection("warehouse", "postgres", schema=databases[0].name, **login)
    return [each.name for each in databases]


def orders_of(database):
    return f"urn:li:dataset:(urn:li:dataPlatform:postgres,{database}.public.orders,PROD)"


def test_the_example_ingests_each_database_in_a_task(each_airflow, warehouse):
    each_airflow.add_dags(ROOT / "dags_examples/ingest_databases.py")

    run = each_airflow.trigger("metahub_ingest_databases", {"databases": warehouse}).succeed()

    assert set(run.states()) == {"recipes", "ingest[0]", "ingest[1]"}
    assert all(each_airflow.sandbox.aspect(orders_of(name), "schemaMetadata") for name in warehouse)


def test_the_dag_of_the_manual_runs(each_airflow, warehouse):
    each_airflow.add_dags(ingest_warehouse=example("ingestion.md", "In a DAG", "python"))

    each_airflow.trigger("ingest_warehouse").succeed()

    assert each_airflow.sandbox.aspect(orders_of(warehouse[0]), "schemaMetadata")


def test_official_connectors_run_and_a_killed_task_leaves_no_process(each_airflow, catalog, warehouse, tmp_path):
    failed = {"type": "datahub-rest", "config": {"failed_records_dir": str(tmp_path / "failed")}}
    tasks = {
        "postgres": {
            "recipe": {
                "source": {"type": "postgres", "config": {"conn_id": "warehouse"}, "official": runtime(tmp_path)}
            }
        },
        "glossary": {"recipe": {"source": glossary(tmp_path, "Revenue")}},
        "killed": {"recipe": {"source": awkward(tmp_path, "hang", table("killed")), "sink": failed}},
    }
    with catalog.faults.hang(when=lambda request: (table("killed"), "datasetProperties") in request.writes) as hang:
        run = start(each_airflow, "ingestion_official", tasks)
        each_airflow.wait_until(lambda: hang.hits and (tmp_path / "facts.json").exists(), run.report)
        facts = json.loads((tmp_path / "facts.json").read_text())
        os.kill(facts["task_pid"], signal.SIGTERM)
        run.wait()

    assert run.states() == {"postgres": "success", "glossary": "success", "killed": "failed"}, run.report()
    assert catalog.aspect(orders_of(warehouse[0]), "schemaMetadata")
    assert catalog.urns("glossaryTerm") == ["urn:li:glossaryTerm:Revenue"]
    assert not (tmp_path / "refused-hosts").exists()
    assert not [name for name in facts["variables"] if "AIRFLOW" in name]
    each_airflow.wait_until(lambda: not any(map(is_running, facts["pids"])), timeout=60)
    assert "was stopped before the end: 1 records read, 0 written, 1 failures" in run.log("killed")
    succeed({"source": file_source(tmp_path / "failed"), "sink": rest_sink(catalog, token=TOKEN)})
    assert description(catalog, table("killed"))
