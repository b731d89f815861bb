import os
import tempfile
from collections import OrderedDict

import pytest

from tests.support.needs import ABSENT

# Importing Airflow writes to its home, and failed records are saved under it.
os.environ["AIRFLOW_HOME"] = tempfile.mkdtemp(prefix="metahub-tests-")
# Left to itself, a cloud client calls the real service, and asks the machine's metadata address for credentials.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    GCE_METADATA_HOST="127.0.0.1:9",
    GCE_METADATA_IP="127.0.0.1:9",
)

pytest_plugins = [
    "tests.support.airflow",
    "tests.support.browser",
    "tests.support.catalog",
    "tests.support.services",
    "tests.support.task_log",
]

SERVICE_FIXTURES = {"kafka", "kafka_catalog", "postgres", "mariadb", "airflow", "airflow2", "browser"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that need a service, and keep those that share an Airflow on one worker."""
    for item in items:
        used = SERVICE_FIXTURES.intersection(item.fixturenames)
        if used:
            item.add_marker(pytest.mark.service)
        for name in used & {"airflow", "airflow2"}:
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Some tests log lone surrogates on purpose, and xdist dies of a report that holds one."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    """A module that skips as a whole counts as one test in pytest's own last line, which hides how much did not run."""
    yield
    skipped = [report for report in terminalreporter.stats.get("skipped", ()) if ABSENT in str(report.longrepr)]
    tests = [report.fspath for report in skipped if report.when != "collect"]
    if skipped:
        counts = f"{len(skipped) - len(tests)} whole test modules, and {len(tests)} tests in {len(set(tests))} others"
        terminalreporter.write_line(f"Skipped for lack of ../shared: {counts}.", yellow=True)


@pytest.fixture
def sandbox():
    from airflow_provider_metahub.sandbox import Sandbox

    with Sandbox() as running:
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    """Shorten the waits between HTTP attempts a hundredfold."""
    from airflow_provider_metahub.transport import retries

    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", retries.FIRST_WAIT_SECONDS / 100)
    monkeypatch.setattr(retries, "LONGEST_WAIT_SECONDS", retries.LONGEST_WAIT_SECONDS / 100)


@pytest.fixture(autouse=True)
def no_earlier_secrets(monkeypatch):
    """A password such as `datahub` from another test would be masked in the messages that this test reads."""
    for name in ("_secrets", "_expiring"):
        monkeypatch.setattr(f"airflow_provider_metahub.config.secrets.{name}", OrderedDict())
