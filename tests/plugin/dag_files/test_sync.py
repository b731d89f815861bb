"""`metahub sync`: what it writes, what it leaves, and what it prunes."""

import pytest

from airflow_provider_metahub.model import JobLineagePatch
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.support import pages
from tests.support.tokens import limited

pytestmark = pytest.mark.newest_sandbox

LOAD = "sql('load', 'INSERT INTO audit (order_id, total) SELECT id, amount FROM raw')"
LOADED = {"raw>", ">audit", "raw.id>audit.order_id", "raw.amount>audit.total"}


def sync_dags(team, *dag_ids):
    for dag_id in dag_ids:
        team.write(dag_id, LOAD)
    team.sync()


def test_every_dag_and_task_is_recorded_and_a_second_sync_writes_nothing(team):
    catalog, tag = team.catalog, team.catalog.name("tag")
    arguments = f"is_paused_upon_creation=True, tags=[{tag!r}], default_args={{'owner': 'ana'}}"
    team.write("monthly", f"{LOAD} >> TriggerDagRunOperator(task_id='start', trigger_dag_id='after')", arguments)
    team.write("after", "sql('first', 'SELECT 1') >> sql('last', 'SELECT 2')")
    team.write("waiting", "ExternalTaskSensor(task_id='wait', external_dag_id='after')")

    assert "3 DAGs, 5 tasks" in team.sync()

    assert team.edges("monthly.load") == LOADED
    assert pages.owners(catalog, team.job("monthly.load")) == ["urn:li:corpuser:ana"]
    assert pages.tags(catalog, team.names.flow_urn("monthly")) == [catalog.urn("tag", "tag")]
    after = {team.job(name) for name in ("monthly.start", "after.first", "after.last", "waiting.wait")}
    assert pages.impact(catalog, team.job("monthly.load")).keys() == {*after, team.table("audit")}
    assert not pages.runs(catalog, team.job("monthly.load")) and not pages.last_update(catalog, team.table("audit"))

    before = len(catalog.sandbox.requests) if catalog.sandbox else 0
    with limited(catalog) as reader:
        team.use_token(reader.token)
        assert ": 0 changes written" in team.sync("--prune")
    assert not catalog.sandbox or not any("ingestProposal" in str(one) for one in catalog.sandbox.requests[before:])


def test_an_edited_file_changes_our_edges_and_leaves_those_of_people(team):
    team.write("d", f"{LOAD} >> sql('gone', 'SELECT 1')")
    team.sync()
    with MetahubRestEmitter(**team.catalog.rest) as emitter:
        emitter.emit(JobLineagePatch(team.job("d.load")).add_input(team.table("by_hand")))

    team.write("d", "sql('load', 'INSERT INTO audit (order_id) SELECT id FROM other')")
    team.sync()

    assert team.edges("d.load") == {"by_hand>", "other>", ">audit", "other.id>audit.order_id"}
    assert team.is_removed("d.gone")


@pytest.mark.sandbox_only
def test_a_sync_that_knows_less_removes_nothing(team, monkeypatch):
    monkeypatch.setenv("AIRFLOW_VAR_SOURCE", "raw")
    team.write("d", "sql('star', 'CREATE TABLE copy AS SELECT * FROM {{ var.value.source }}')")
    team.sync()
    assert len(edges := team.edges("d.star")) == 5

    for loss in (
        team.database.unlink,
        lambda: monkeypatch.delenv("AIRFLOW_VAR_SOURCE"),
        lambda: monkeypatch.delenv("AIRFLOW_CONN_SHOP"),
    ):
        loss()
        team.sync()
        assert team.edges("d.star") == edges


@pytest.mark.sandbox_only
def test_a_dry_run_prints_the_changes_and_writes_nothing(team):
    sync_dags(team, "kept", "gone")
    team.write("kept", "sql('load', 'INSERT INTO audit (order_id) SELECT id FROM raw'); sql('new', 'DELETE FROM raw')")
    team.remove("gone")
    before = team.catalog.sandbox.dump()

    *changes, total = team.short(team.run("sync", "--dry-run", "--prune").stdout).splitlines()

    assert changes == [
        "- DAG gone",
        "~ task kept.load",
        "  no longer: raw.amount -> audit.total",
        "+ task kept.new",
        "  now: writes raw",
        "- task gone.load",
    ]
    assert team.catalog.sandbox.dump() == before
    assert team.run("sync", "--prune").stdout.strip() == total.replace("would be ", "")


def test_prune_takes_the_missing_dags_of_this_airflow_alone_and_one_may_come_back(team):
    sync_dags(team, "kept", "gone", "filtered")
    team.configure(platform_instance="other")
    team.sync()
    team.configure(platform_instance="", dag_filter_str={"deny": ["filtered"]})
    team.remove("gone", "filtered")

    team.sync()
    assert not team.is_removed("gone")
    assert "1 DAG pruned" in team.sync("--prune")

    assert team.is_removed("gone") and team.is_removed("gone.load")
    assert not any(map(team.is_removed, ("kept", "kept.load", "filtered", "filtered.load")))
    assert not team.catalog.aspect(team.names.flow_urn("other.gone"), "status")["removed"]
    assert ": 0 changes" in team.sync("--prune")
    sync_dags(team, "gone")
    assert not team.is_removed("gone") and not team.is_removed("gone.load")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ("import airflow.dag_of_nothing", "gone.py fails to import (ModuleNotFoundError, line 1)"),
        ("# airflow dag\nraise SystemExit('planted')", "gone.py fails to import (SystemExit, line 2)"),
        (
            "from airflow import DAG\nDAG('kept')\nwith DAG('kept'): pass",
            "kept.py fails to import (AirflowDagDuplicatedId",
        ),
    ],
)
def test_a_failed_import_prunes_nothing_and_the_rest_is_recorded(team, damage, reason):
    sync_dags(team, "kept", "gone", "also_gone")
    team.write_file("gone.py", damage)
    team.remove("also_gone")
    team.write("new", LOAD)

    errors = team.run("sync", "--prune", status=1).stderr

    assert f"Error: {reason}" in errors and "Error: nothing was pruned, since what could not be read" in errors
    assert not any(map(team.is_removed, ("gone", "also_gone", "also_gone.load", "new.load")))
    assert not any("planted" in line for line in errors.splitlines() if line.startswith("Error: "))


@pytest.mark.sandbox_only
@pytest.mark.parametrize("fault", ["no folder", "dead link", "failing bundle"])
def test_what_cannot_be_read_prunes_nothing(team, tmp_path, monkeypatch, fault):
    sync_dags(team, "a", "b", "gone")
    team.remove("gone")
    if fault == "dead link":
        (team.dags / "gone.py").symlink_to(tmp_path / "unmounted.py")
    else:
        team.bundles(dags=team.dags, more=tmp_path / "unmounted")
    if fault == "failing bundle":
        from airflow.dag_processing.bundles.local import LocalDagBundle

        monkeypatch.setattr(LocalDagBundle, "initialize", lambda bundle: 1 / (bundle.name == "dags"))

    errors = team.run("sync", "--prune", status=1).stderr

    reasons = {"no folder": "unmounted does not exist", "dead link": "gone.py cannot be read"}
    assert reasons.get(fault, "the bundle more cannot be read (ZeroDivisionError)") in errors
    assert not team.is_removed("gone")


@pytest.mark.sandbox_only
def test_a_large_share_is_pruned_only_when_asked_for(team):
    sync_dags(team, "a", "b", "c")
    team.remove("b", "c")

    assert "2 of the catalog's 3 DAGs would go, which is over 50%" in team.sync("--prune", status=1)
    assert not team.is_removed("b")
    team.sync("--prune", "--max-prune-percent", 70)
    assert team.is_removed("b")


@pytest.mark.sandbox_only
def test_two_bundles_have_modules_of_one_name_and_a_task_sees_all_generated_dags(team, tmp_path, monkeypatch):
    monkeypatch.setenv("_AIRFLOW_PARSING_CONTEXT_DAG_ID", "running")
    (other := tmp_path / "other").mkdir()
    team.bundles(dags=team.dags, other=other)
    for name, folder in {"one": team.dags, "two": other}.items():
        team.write_file("team_tables.py", f"TABLE = {name!r}", folder)
        body = (
            "import team_tables; from airflow.sdk import get_parsing_context; assert not get_parsing_context().dag_id"
        )
        team.write(name, f"{body}; sql('t', 'DELETE FROM ' + team_tables.TABLE)", folder=folder)
    team.sync()

    assert (team.edges("one.t"), team.edges("two.t")) == ({">one"}, {">two"})


def test_a_token_that_may_not_write_fails_the_sync_in_a_few_lines(team):
    team.write("d", "[sql(f't{n}', 'DELETE FROM raw') for n in range(8)]")
    with limited(team.catalog) as reader:
        team.use_token(reader.token)
        errors = team.run("sync", status=1).stderr
    assert "403" in errors and errors.count("Error: ") <= 21
