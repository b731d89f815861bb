import pytest

from airflow_provider_metahub.model import make_dataset_urn
from tests.sensors.catalog import Catalog
from tests.support.needs import ROOT
from tests.support.records import table

BREAKERS = """
    from airflow.providers.common.compat.sdk import DAG
    from airflow_provider_metahub.operators import AssertionCheckOperator, OperationCheckOperator
    from airflow_provider_metahub.sensors import OperationSensor

    with DAG("sensors_breakers", schedule=None, default_args={"urn": "{{ dag_run.conf.urn }}"}):
        AssertionCheckOperator(task_id="assertion", datahub_rest_conn_id="sensors_official")
        OperationCheckOperator(task_id="operation", partition="{{ dag_run.conf.day }}")
        OperationSensor(task_id="sensor", operation_type="DELETE", mode="reschedule", timeout=0, soft_fail=True)
"""


@pytest.fixture(scope="module")
def catalog(each_airflow):
    each_airflow.add_connection("sensors_official", "datahub-rest", host=each_airflow.sandbox.url)
    each_airflow.add_dags(ROOT / "dags_examples/circuit_breakers.py", sensors_breakers=BREAKERS)
    yield Catalog(each_airflow.sandbox)
    each_airflow.kill("triggerer")


def test_the_example_waits_for_the_load_and_then_for_its_tests(each_airflow, catalog):
    payments, rates = (make_dataset_urn("postgres", f"billing.public.{name}") for name in ("payments", "rates"))
    catalog.change(payments, hours=13)
    catalog.assertion(payments, ("SUCCESS", 12))
    catalog.change(rates, hours=2)
    catalog.assertion(rates, ("SUCCESS", 1))
    run = each_airflow.trigger("metahub_circuit_breakers")
    each_airflow.start("triggerer")

    run.wait_until_parked("loaded")
    # One look on the worker and one in the triggerer, whose reasons go to the task's log too.
    each_airflow.wait_until(lambda: run.log("loaded").count("has had no operation since") >= 2, run.report)
    catalog.change(payments)
    run.wait_until_parked("tested")
    catalog.assertion(payments, ("SUCCESS", 0))

    assert run.succeed().xcom("tested") is True
    assert "has had no successful assertion since its last change" in run.log("tested")
    for task_id in ("loaded", "tested"):
        assert "/dataset/" in run.log(task_id).partition("The check passed")[2]


def test_an_unfit_dataset_stops_the_run_unless_the_breakers_are_silenced(each_airflow, catalog):
    urn = table("unfit")
    catalog.change(urn, hours=2, partition="2025-01-30")
    catalog.assertion(urn, ("SUCCESS", 1))
    erring = catalog.assertion(urn, ("ERROR", 1))
    conf = {"urn": urn, "day": "2025-01-31"}

    run = each_airflow.trigger("sensors_breakers", conf | {"datahub_silence_circuit_breakers": False})
    silenced = each_airflow.trigger("sensors_breakers", conf | {"datahub_silence_circuit_breakers": True})

    run.wait()
    assert run.states() == {"assertion": "failed", "operation": "failed", "sensor": "skipped"}
    assert f"{erring} (ERROR)" in run.log("assertion")
    assert "has had no operation with partition 2025-01-31 since" in run.log("operation")
    assert set(silenced.succeed().states().values()) == {"success"}
