"""`record` and its kin, and extractors."""

import sys
from importlib import metadata
from pathlib import Path

import pytest

from airflow_provider_metahub.lineage import Dataset, extractor, record, record_check, record_dbt, record_sql, recording
from airflow_provider_metahub.lineage.capture import journal
from tests.plugin.extraction.running import Ran
from tests.plugin.extraction.test_python_tasks import COPIED
from tests.support.manual import example
from tests.support.planted import sent_to

ORDERS, AUDIT = (Dataset("mysql", f"shop.{name}") for name in ("orders", "audit"))


@pytest.fixture(autouse=True)
def no_extractors():
    yield
    recording.EXTRACTORS.clear()


def test_datasets_columns_and_rows(world):
    from airflow.providers.common.compat.sdk import Asset

    def work():
        record(inputs=ORDERS, outputs=AUDIT, columns={"order_id": "id"}, rows=2)
        record(outputs=[AUDIT], columns={"total": [(ORDERS, "amount")]}, rows=3)
        record(inputs=[Asset("s3://lake/a.csv"), "https://ana:planted@example.com/b?token=planted", Path("/in/c.csv")])

    ran = Ran(world, work)

    assert ran.flow == "/in/c.csv example.com/b orders lake/a.csv > audit"
    assert (ran.columns, ran.changes) == (COPIED, {"audit": ("UPDATE", 5)})
    assert "planted" not in sent_to(world.sandbox) + ran.line


def test_sql_on_a_connection_and_on_a_platform(make_world, lite):
    def work():
        record_sql("INSERT INTO audit SELECT * FROM orders WHERE id <> 'planted'", "lite", rows=4)
        record_sql(["DELETE FROM t WHERE id = 1"], platform="snowflake", database="DB", schema="S")

    world = make_world(enable_extractors=False)
    ran = Ran(world, work)

    assert (ran.columns, ran.changes) == (COPIED, {"audit": ("INSERT", 4), "s.t": ("DELETE", None)})
    assert "planted" not in sent_to(world.sandbox)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: record(inputs="orders"), "a bare name tells no platform"),
        (lambda: record(inputs=[ORDERS, AUDIT], outputs=AUDIT, columns={"a": "b"}), "a column needs its dataset"),
        (lambda: record(outputs=AUDIT, columns=7), "AttributeError"),
        (lambda: record_sql("SELECT 1"), "needs a conn_id or a platform"),
        (lambda: record_check(7, "x", True), "a dataset must be"),
        (lambda: record_dbt("/absent"), "run_results.json cannot be read"),
    ],
)
def test_a_mistake_is_named_fails_no_task_and_removes_no_edge(world, call, cause):
    Ran(world, lambda: record(inputs=ORDERS))

    assert cause in Ran(world, call, run=2).line
    assert world.dag.inputs("load") == {"mysql:shop.orders"}


def test_with_lineage_off_nothing_is_kept_or_read(monkeypatch):
    monkeypatch.setattr(journal, "current", None)

    assert [record(inputs=7), record_sql(None), record_check(None, None, None), record_dbt("/absent")] == [None] * 4
    assert journal.current is None


def test_the_manuals_extractor(world, monkeypatch, tmp_path):
    (tmp_path / "acme.py").write_text(
        "from airflow.providers.common.compat.sdk import BaseOperator\n"
        "class SyncOperator(BaseOperator):\n"
        "    bucket, key, table, fields, copied = 'crm', 'leads.csv', 'sales.public.leads', {'Email': 'email'}, 12\n"
        "    def execute(self, context): ...\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "acme", raising=False)
    source = example("lineage-sources.md", "An extractor for an operator", "python")
    exec(source, {})

    ran = Ran(world, type("Subclass", (__import__("acme").SyncOperator,), {}))

    assert len(source.splitlines()) < 20
    assert (ran.flow, ran.changes) == ("crm/leads.csv > public.leads", {"public.leads": ("UPDATE", 12)})
    assert len(ran.columns) == 1


def test_an_extractor_that_fails_costs_no_other_lineage(world):
    @extractor("PythonOperator")
    def broken(operator):
        raise KeyError(operator.task_id)

    ran = Ran(world, lambda: record(inputs=ORDERS))

    assert (ran.flow, "the operator's extractor failed" in ran.line) == ("orders >", True)


def test_an_installed_package_brings_its_extractor(world, monkeypatch, tmp_path):
    from airflow_provider_metahub.plugin.extraction import custom

    (info := tmp_path / "acme_lineage-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-lineage\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[metahub.extractors]\nPythonOperator = acme_lineage:read\nbad = absent\n")
    (tmp_path / "acme_lineage.py").write_text(
        "from airflow_provider_metahub.lineage import record\ndef read(_): record(inputs='s3://lake/a')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    # Airflow has listed the installed packages before this one came.
    monkeypatch.setattr(custom, "entry_points", lambda group: metadata.entry_points(group=group))
    custom.load_installed.cache_clear()

    assert Ran(world, lambda: None).flow == "lake/a >"
