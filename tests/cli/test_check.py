"""`metahub check`, as a command, on both Airflow lines."""

import re
import subprocess

import pytest
from click.testing import CliRunner

from airflow_provider_metahub.cli import main
from airflow_provider_metahub.sandbox import Sandbox
from scripts.servers.processes import free_ports
from tests.transport.kafka.target import Target


def verdicts(output):
    return [" ".join(found) for found in re.findall(r"^(ok|warn|FAIL) +(\w+) ", output, re.MULTILINE)]


@pytest.fixture
def check(monkeypatch, tmp_path):
    def check(*arguments, **variables):
        fixed = {"_AIRFLOW_PROCESS_CONTEXT": "client", "AIRFLOW__METAHUB__OUTBOX_URL": tmp_path}
        for name, value in (fixed | variables).items():
            monkeypatch.setenv(name, str(value))
        result = CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False)
        return result.exit_code, verdicts(result.output), " ".join(result.output.split())

    return check


def test_a_working_installation_passes(each_airflow, tmp_path):
    env = each_airflow.env | {"AIRFLOW__METAHUB__OUTBOX_URL": str(tmp_path)}
    done = subprocess.run([each_airflow.python.with_name("metahub"), "check"], env=env, capture_output=True, text=True)
    subjects = ["settings", "listener", "connection", "server", "token", "outbox", "durability"]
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
    remedies = ["[metahub] enabled = True", "password of 'first'", "address in 'second'", "metahub outbox drain"]
    assert [words for words in [*remedies, "From [datahub]: conn_id", "lost with its pod"] if words not in text] == []
    assert "wrong-token" not in text


def test_a_bad_option_and_an_unusable_outbox_fail(check, sandbox, tmp_path):
    (tmp_path / "file").touch()
    _, found, _ = check(AIRFLOW__METAHUB__OUTBOX_URL=tmp_path / "file/below", AIRFLOW_CONN_METAHUB_DEFAULT=sandbox.url)
    assert found[-1] == "FAIL outbox"
    code, found, text = check(AIRFLOW__METAHUB__TIMEOUT_SECONDS="soon")
    assert (code, found) == (1, ["FAIL settings"])
    assert "'timeout_seconds'" in text


def test_one_connection_is_checked_alone(check, kafka):
    with Target(kafka) as target:
        query = f"schema_registry_url={target.sandbox.registry_url}&proposal_topic={target.topic}"
        uri = f"metahub-kafka://{kafka.bootstrap}?{query.replace('://', '%3A%2F%2F')}"
        code, found, _ = check("--conn-id", "events", AIRFLOW_CONN_EVENTS=uri)
    assert (code, found) == (0, ["ok connection", "ok broker", "ok registry"])
