"""`metahub check`, as a command, on both Airflow lines."""

import json
import logging
import re
import subprocess

import pytest
from click.testing import CliRunner

from airflow_provider_metahub.cli import main
from airflow_provider_metahub.hooks import MetahubHook
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.sandbox.access import Access
from scripts.servers.processes import free_ports
from tests.hooks.conftest import SECONDS
from tests.support.tokens import EVERYONE, limited
from tests.transport.kafka.target import Target


def verdicts(output):
    return [" ".join(found) for found in re.findall(r"^(ok|warn|FAIL) +(\w+) ", output, re.MULTILINE)]


@pytest.fixture
def check(monkeypatch, tmp_path):
    monkeypatch.setattr(SECONDS, 120)

    def check(*arguments, **variables):
        fixed = {"_AIRFLOW_PROCESS_CONTEXT": "client", "AIRFLOW__METAHUB__OUTBOX_URL": tmp_path}
        for name, value in (fixed | variables).items():
            monkeypatch.setenv(name, str(value))
        result = CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False)
        return result.exit_code, verdicts(result.output), " ".join(result.output.split())

    return check


def test_a_command_leaves_the_log_level_of_its_caller(caplog):
    caplog.set_level(logging.ERROR, "airflow_provider_metahub")
    assert CliRunner().invoke(main, ["--debug", "check", "--help"]).exit_code == 0
    assert logging.getLogger("airflow_provider_metahub").level == logging.ERROR


def test_a_working_installation_passes(each_airflow, tmp_path):
    env = each_airflow.env | {"AIRFLOW__METAHUB__OUTBOX_URL": str(tmp_path)}
    done = subprocess.run([each_airflow.python.with_name("metahub"), "check"], env=env, capture_output=True, text=True)
    subjects = ["settings", "listener", "connection", "server", "token", "privileges", "outbox", "durability"]
    assert (done.returncode, verdicts(done.stdout)) == (0, [f"ok {subject}" for subject in subjects]), done
    assert list(tmp_path.iterdir()) == []


def test_each_fault_is_named_with_its_remedy(check, tmp_path):
    (tmp_path / "1700000000000-a-first.jsonl").write_text("{}")
    with Sandbox(token="right-token") as sandbox:
        code, found, text = check(
            AIRFLOW__DATAHUB__CONN_ID="first,second,third",
            AIRFLOW__METAHUB__DAG_FILTER_STR='{"deny": [".*"]}',
            AIRFLOW__CORE__EXECUTOR="KubernetesExecutor",
            AIRFLOW_CONN_FIRST=f"metahub-rest://:wrong-token@127.0.0.1:{sandbox.port}",
            AIRFLOW_CONN_SECOND=f"metahub-rest://127.0.0.1:{free_ports(1)[0]}",
            AIRFLOW_CONN_THIRD="postgres://database",
        )
    assert code == 1
    assert found == [
        *("ok settings", "warn filters", "FAIL listener"),
        *("ok connection", "ok server", "FAIL token"),
        *("ok connection", "FAIL server"),
        *("FAIL connection", "warn outbox", "warn durability"),
    ]
    remedies = [
        "[metahub] enabled = True",
        'in "Access token"',
        '"Server" and "Port"',
        "'third' is of type",
        "metahub outbox drain",
    ]
    assert [words for words in [*remedies, "From [datahub]: conn_id", "lost with its pod"] if words not in text] == []
    assert "wrong-token" not in text


def test_the_test_button_says_the_same(check):
    _, _, text = check("--conn-id", "hub", AIRFLOW_CONN_HUB=f"metahub-rest://127.0.0.1:{free_ports(1)[0]}")
    assert text.partition("FAIL server ")[2].replace("-> ", "") == MetahubHook("hub").test_connection()[1]


def test_a_bad_option_and_an_unusable_outbox_fail(check, sandbox, tmp_path):
    (tmp_path / "file").touch()
    _, found, _ = check(AIRFLOW__METAHUB__OUTBOX_URL=tmp_path / "file/below", AIRFLOW_CONN_METAHUB_DEFAULT=sandbox.url)
    assert found[-1] == "FAIL outbox"
    code, found, text = check(AIRFLOW__METAHUB__TIMEOUT_SECONDS="soon")
    assert (code, found) == (1, ["FAIL settings"])
    assert "'timeout_seconds'" in text


@pytest.fixture
def check_catalog(check):
    """The exit code, the verdicts from the server's on, and what the token is said to lack."""

    def check_catalog(url, token=None):
        connection = json.dumps({"conn_type": "metahub_rest", "host": url, "password": token})
        code, found, text = check("--conn-id", "hub", AIRFLOW_CONN_HUB=connection)
        assert not token or token not in text
        return code, found[1:], re.findall(r"To (.*?), the token lacks (.*?)\.", text)

    return check_catalog


LINEAGE = "dataFlow, dataJob, dataProcessInstance, dataset, tag"
HISTORY = [
    ("record ingestion runs", "MANAGE_INGESTION"),
    ("record ingestion runs", "EDIT_ENTITY on dataHubExecutionRequest"),
]
DELETES = [("delete for good", "DELETE_ENTITY on dataset")]
EVENTS = [
    ("read entity change events", "GET_PLATFORM_EVENTS"),
    ("read change log events", "GET_METADATA_CHANGE_LOG_EVENTS"),
]


def test_an_administrator_and_a_user_with_the_privileges_of_the_manual_lack_nothing(check_catalog, catalog):
    needed = ["EDIT_ENTITY", "DELETE_ENTITY", "MANAGE_INGESTION", *(name for _, name in EVENTS)]
    assert check_catalog(catalog.url, catalog.token) == (0, ["ok server", "ok token", "ok privileges"], [])
    with limited(catalog, *needed) as user:
        assert check_catalog(user.url, user.token) == (0, ["ok server", "ok token", "ok privileges"], [])


@pytest.mark.parametrize("role", [None, "Reader"])
def test_a_token_that_cannot_write_lineage_fails(check_catalog, catalog, role):
    with limited(catalog, role=role) as user:
        code, found, lacks = check_catalog(user.url, user.token)
    writes = [
        ("write lineage", f"EDIT_ENTITY on {LINEAGE}"),
        ("ingest", "EDIT_ENTITY on container, dataJob, dataset, query"),
    ]
    assert (code, found[2:], lacks) == (
        1,
        ["FAIL privileges"] + ["warn privileges"] * 6,
        writes + HISTORY + DELETES + EVENTS,
    )
    assert not catalog.sandbox or catalog.sandbox.urns() == []


def test_an_editor_passes_with_warnings(check_catalog, catalog):
    with limited(catalog, role="Editor") as user:
        code, _, lacks = check_catalog(user.url, user.token)
    assert (code, lacks) == (0, [("ingest", "EDIT_ENTITY on query"), *HISTORY, *DELETES, *EVENTS])


def test_the_types_and_the_reads_that_are_lacking_are_named(check_catalog, sandbox):
    code, _, lacks = check_catalog(sandbox.url, sandbox.add_token("EDIT_ENTITY:dataJob", "EDIT_ENTITY:dataFlow"))
    others = "on dataProcessInstance, dataset, tag"
    assert (code, lacks[:2]) == (
        1,
        [("write lineage", f"EDIT_ENTITY {others}"), ("remove stale lineage", f"GET_ENTITY_PRIVILEGE {others}")],
    )
    assert ("use circuit breakers", "VIEW_DATASET_OPERATIONS on dataset") in lacks


def test_privileges_that_cannot_be_read_fail(check_catalog, sandbox):
    with sandbox.faults.status(404, when=lambda request: request.path == "/api/graphql"):
        assert check_catalog(sandbox.url)[:2] == (1, ["ok server", "ok token", "FAIL privileges"])


def test_policies_that_the_server_does_not_enforce_are_not_held_against_a_token(check_catalog, sandbox, monkeypatch):
    monkeypatch.setattr(Access, "check", lambda *_: None)
    code, _, lacks = check_catalog(sandbox.url, sandbox.add_token(*EVERYONE))
    assert (code, lacks) == (0, HISTORY[:1])


@pytest.mark.parametrize(
    ("version", "verdict"),
    [
        ("v0.15.0.1", "FAIL"),
        ("v1.0.0", "warn"),
        ("v1.2.0rc1", "warn"),
        ("null", "warn"),
        ("v1.3.0", "ok"),
        ("v1.10.0", "ok"),
    ],
)
def test_an_older_server_is_named(check_catalog, version, verdict):
    with Sandbox(version=version) as sandbox:
        code, found, _ = check_catalog(sandbox.url)
    assert (code, found[0]) == (verdict == "FAIL", f"{verdict} server")


def test_one_connection_is_checked_alone(check, kafka):
    with Target(kafka) as target:
        query = f"schema_registry_url={target.sandbox.registry_url}&proposal_topic={target.topic}"
        uri = f"metahub-kafka://{kafka.bootstrap}?{query.replace('://', '%3A%2F%2F')}"
        code, found, _ = check("--conn-id", "events", AIRFLOW_CONN_EVENTS=uri)
    assert (code, found) == (0, ["ok connection", "ok broker", "ok registry"])
