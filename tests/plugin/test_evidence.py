"""What a real task's run shows, what it does not, and what it must keep to itself."""

import pytest

from tests.plugin.conftest import DAGS
from tests.plugin.recorded import Recorded, updates
from tests.support.planted import sent_to

SHOP = "sqlite:lineage_shop"
SOURCE = (DAGS / "lineage_evidence.py").read_text()


@pytest.fixture(scope="module")
def airflow_with_dags(shop_airflow):
    shop_airflow.add_dags(lineage_evidence=SOURCE)
    return shop_airflow


def test_an_edge_outlives_runs_that_do_not_show_it_until_the_code_changes(airflow_with_dags):
    def run(**conf):
        return Recorded(airflow_with_dags.trigger("lineage_evidence", conf).succeed())

    first = run()
    assert first.outputs("load") == {f"{SHOP}.orders_eu"}
    # One makes an empty table, and the other finds no row to delete.
    assert first.outputs("prune") == {f"{SHOP}.orders_us"}
    assert [
        one
        for table in ("prepared", "orders_us")
        for one in updates(first.sandbox, f"{SHOP}.{table}")
        if one["customProperties"]["dag_id"] == "lineage_evidence"
    ] == []

    assert run(rows=0).outputs("load") == {f"{SHOP}.orders_eu"}

    airflow_with_dags.add_dags(lineage_evidence=SOURCE.replace('TABLE = "orders_eu"', 'TABLE = "orders_us"'))
    assert run(reads=230).outputs("load") == {f"{SHOP}.orders_us"}


def test_no_value_of_a_task_reaches_the_outbox_or_the_catalog(airflow_with_dags):
    airflow, sandbox = airflow_with_dags, airflow_with_dags.sandbox
    airflow.evaluate("""
        from airflow.models import Variable
        result = Variable.set("lineage_secret", "planted09'planted10")
    """)
    with sandbox.faults.status(503, when=lambda request: b"lineage_private" in request.body):
        run = airflow.trigger("lineage_private")
        files = (airflow.home / "metahub/outbox").glob

        def kept():
            return [text for path in files("*.jsonl") if run.run_id in (text := path.read_text())]

        run.wait()
        airflow.wait_until(lambda: len(kept()) >= 6)
        in_outbox = "".join(kept())
    dag = Recorded(run)

    assert "planted" not in in_outbox
    assert "planted0" not in sent_to(sandbox) and "planted10" not in sent_to(sandbox)
    assert dag.properties("call")["error"] == "ValueError"
    assert (dag.inputs("insert"), dag.outputs("insert")) == ({"s3:private/k"}, {"s3:private/out", f"{SHOP}.audit"})
    assert dag.job("insert", "dataJobInfo")["description"] == "[Report](https://bi.example.com/r?id=7)"
