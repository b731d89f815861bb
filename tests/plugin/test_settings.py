"""Options, the link and the outbox's command and operator, with Airflow imported but not running."""

import multiprocessing
import os
import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from airflow_provider_metahub.cli import main
from airflow_provider_metahub.errors import ConfigError, DeliveryError
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.provider_info.options import OPTIONS
from tests.lineage.world import LOAD, World, task_end
from tests.plugin.recorded import events
from tests.support.needs import ROOT


@pytest.fixture
def configure(monkeypatch):
    # The command marks its process as one of Airflow's servers.
    monkeypatch.setenv("_AIRFLOW_PROCESS_CONTEXT", "client")

    def set_options(section="metahub", **options):
        for name, value in options.items():
            monkeypatch.setenv(f"AIRFLOW__{section}__{name}".upper(), str(value))

    return set_options


def read_settings():
    from airflow_provider_metahub.plugin.runtime import read_settings

    return read_settings()


def test_every_option_is_declared_and_documented():
    assert set(OPTIONS) - {"callback_allowlist"} == set(Settings.model_fields) - {"inherited"}
    manual = (ROOT / "docs/lineage.md").read_text()
    assert [name for name in OPTIONS if f"`{name}`" not in manual] == []


def test_declared_defaults_are_the_real_ones():
    assert read_settings().model_dump() == Settings().model_dump()


@pytest.mark.parametrize("version", ["3.0.6", "3.1.0"])
def test_nothing_is_recorded_where_secrets_could_not_be_masked(monkeypatch, version):
    read_settings()
    monkeypatch.setattr("airflow.__version__", version)
    with pytest.raises(ConfigError, match=f"passwords inside SQL on Airflow {version}"):
        read_settings()


def test_the_official_plugins_options_apply_where_ours_are_silent(configure):
    configure(
        "datahub", cluster="dev", platform_instance="eu", capture_tags_info="False", enabled="true", log_level="x"
    )
    configure(platform_instance="us", cluster="")

    settings = read_settings()

    assert settings.flow_urn("d") == "urn:li:dataFlow:(airflow,us.d,dev)"
    assert (settings.enabled, settings.capture_tags_info, settings.dataset_env) == (False, False, "DEV")
    assert settings.inherited == ("cluster", "capture_tags_info")


def test_a_bad_inherited_option_says_where_it_is(configure):
    configure("datahub", emit_mode="soon")

    with pytest.raises(ConfigError, match=r"with emit_mode from \[datahub\]: 'emit_mode'"):
        read_settings()


def test_both_plugins_at_once_give_a_warning(configure, monkeypatch, tmp_path, caplog):
    from airflow_provider_metahub.plugin.recording.dispatch import Dispatcher

    (tmp_path / "datahub_airflow_plugin.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    Dispatcher()
    configure("datahub", enabled="False")
    Dispatcher()

    assert caplog.text.count("Both Metahub and the official DataHub plugin record lineage") == 1


@pytest.mark.parametrize(
    ("server", "options", "site"),
    [
        ("http://gms:8080", {}, "http://gms:9002"),
        ("https://hub.example.com/api/gms", {}, "https://hub.example.com"),
        ("https://hub.example.com/gms", {}, "https://hub.example.com"),
        ("http://gms:8080", {"catalog_url": "https://hub.example.com/"}, "https://hub.example.com"),
        ("http://gms:8080", {"dag_filter_str": '{"deny": ["d"]}'}, None),
        ("http://gms:8080", {"conn_id": "missing"}, None),
    ],
)
def test_the_link_leads_to_the_task(configure, monkeypatch, server, options, site):
    from airflow_provider_metahub.plugin.link import CatalogLink

    monkeypatch.setenv("AIRFLOW_CONN_DATAHUB_REST_DEFAULT", server)
    configure(**options)

    link = CatalogLink().get_link(None, ti_key=SimpleNamespace(dag_id="d", task_id="t"))

    page = "tasks/urn%3Ali%3AdataJob%3A%28urn%3Ali%3AdataFlow%3A%28airflow%2Cd%2Cprod%29%2Ct%29"
    assert link == (f"{site}/{page}" if site else "")


@pytest.fixture
def backlog(configure, monkeypatch, sandbox, tmp_path):
    """One report in the outbox, and a catalog that is still down."""
    world = World(sandbox, tmp_path / "outbox")
    sandbox.stop()
    world.send(task_end(LOAD, writes=["s3://lake/out"]))
    configure(outbox_url=world.folder)
    monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", sandbox.url)
    return world


def test_the_command_lists_and_drains(backlog):
    listed, refused = (CliRunner().invoke(main, ["outbox", command]) for command in ("list", "drain"))
    backlog.sandbox.start()
    drained = CliRunner().invoke(main, ["outbox", "drain"])

    assert "2023-11-14 23:13:25Z  metahub_default  The end of task daily.load in run run1\n1 entries" in listed.output
    assert (refused.exit_code, drained.exit_code) == (1, 0)
    assert "1 still waiting" in refused.output
    assert "Connection refused" in refused.output
    assert backlog.dag.outputs("load") == {"s3:lake/out"}


def outbox_command(*arguments):
    done = CliRunner().invoke(main, ["outbox", *arguments])
    return done.exit_code, done.output


def test_what_is_set_aside_is_listed_with_its_reason_and_can_be_replayed(backlog):
    backlog.sandbox.start()
    with backlog.sandbox.faults.forbid("dataProcessInstance"):
        first, second, too_soon = (outbox_command(name) for name in ("drain", "drain", "replay"))
    [name] = backlog.aside()
    listing = outbox_command("list")[1]

    assert (first[0], second[0], too_soon[0]) == (1, 0, 1)
    assert "1 entries are set aside" in second[1]
    assert f"The end of task daily.load in run run1\n  set aside as {name}: it rejected" in listing
    assert "0 entries of 0 bytes wait" in listing and listing.endswith("1 are set aside\n")

    assert outbox_command("replay", name)[0] == 0
    assert (events(backlog.sandbox, "daily", "run1", "load"), list(backlog.folder.iterdir())) == (
        ["1 STARTED", "1 SUCCESS"],
        [],
    )


def test_only_what_was_set_aside_can_be_discarded(backlog):
    [waiting] = backlog.open_outbox().entries()
    (backlog.folder / "0000000000001-a-metahub_default.jsonl").write_text('{"format":"metahub-outbox","version":1}\n')
    assert outbox_command("drain")[0] == 1

    assert [outbox_command("discard", *names)[0] for names in ([], [waiting.name], ["../file"])] == [2, 2, 2]
    assert outbox_command("discard", "--all") == (0, "1 entries discarded\n")
    assert [entry.name for entry in backlog.open_outbox().all_entries()] == [waiting.name]


def test_the_operator_fails_until_the_outbox_is_empty(backlog, task_log):
    from airflow_provider_metahub.operators import DrainOutboxOperator

    operator = DrainOutboxOperator(task_id="drain")
    with pytest.raises(DeliveryError, match="1 still waiting"):
        operator.execute({})
    backlog.sandbox.start()

    assert operator.execute({}) == {"delivered": 1, "superseded": 0}
    assert "1 entries delivered" in task_log.text and f"Open the catalog: {backlog.sandbox.url}" in task_log.text


def test_a_fork_sends_with_a_thread_of_its_own(configure, monkeypatch, sandbox):
    pytest.importorskip("airflow.sdk", reason="the run has Airflow 3's fields")
    from airflow_provider_metahub.plugin.listener import Listener

    def start(run_id):
        now = datetime.now(UTC)
        fields = {"dag": None, "clear_number": 0, "run_type": "manual", "run_after": now, "start_date": now}
        listener.on_dag_run_running(SimpleNamespace(dag_id="forked", run_id=run_id, **fields), "")

    monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", sandbox.url)
    configure(timeout_seconds=60)
    listener = Listener()
    listener.on_dag_run_running(object(), "a failure stays inside the hook")
    start("parent")
    sandbox.wait_for(lambda: events(sandbox, "forked", "parent"))

    child = multiprocessing.get_context("fork").Process(target=lambda: (start("child"), listener.before_stopping(None)))
    child.start()
    child.join()
    listener.before_stopping(None)

    assert (child.exitcode, events(sandbox, "forked", "child")) == (0, ["1 STARTED"])


@pytest.mark.parametrize(
    "url", ["nosuch://bucket/outbox", "memory://undefined@bucket/outbox", "s3://user:hunter22@bucket/outbox"]
)
def test_a_bad_outbox_is_one_line(configure, url):
    configure(outbox_url=url)

    result = CliRunner().invoke(main, ["outbox", "list"])

    assert (result.exit_code, "[metahub] outbox_url" in result.output, "hunter22" in result.output) == (2, True, False)


@pytest.mark.service
@pytest.mark.parametrize("enabled", [False, True])
def test_loading_the_plugin_loads_little_and_registers_only_when_enabled(enabled):
    code = (
        "import sys; from airflow_provider_metahub.plugin import MetahubPlugin as P;"
        "heavy = [name for name in sys.modules if name.startswith(('sqlglot', 'confluent_kafka', 'fastavro'))"
        " or name.startswith('airflow_provider_metahub.') and name.split('.')[1] in ('model', 'transport', 'config')];"
        "print(len(P.listeners), len(P.hook_lineage_readers), len(P.global_operator_extra_links), heavy)"
    )
    env = os.environ | {"AIRFLOW__METAHUB__ENABLED": str(enabled)}

    output = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stdout

    assert output.splitlines()[-1] == "{0} {0} {0} []".format(int(enabled))


@pytest.mark.service
def test_a_task_imports_nothing_of_the_scheduler_or_of_sql():
    code = "import sys, airflow_provider_metahub.plugin.recording.dispatch; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    own = {name.partition(".")[2] for name in loaded if name.startswith("airflow_provider_metahub.")}
    others = {"sql", "lineage.dbt", "lineage.sync", "transport.kafka", "lineage.sending.background"}
    assert "lineage.sending.sender" in own and own.isdisjoint({*others, "lineage.sending.drain"})
