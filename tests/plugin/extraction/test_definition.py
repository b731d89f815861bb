"""What counts as a change of a task."""

import pytest

DAG = """
from datetime import datetime
from airflow.providers.common.compat.sdk import DAG, Asset, BaseOperator, task
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

TABLE, BEGAN, CLIENT, KINDS = "orders", datetime.now(), object(), {"a", "b", "c"}

def helper():
    return "refunds", BEGAN, CLIENT, KINDS

class Own(BaseOperator):
    def execute(self, context):
        return "stock"

with DAG("d", schedule=None, params={"region": "eu"}) as dag:
    @task(retries=1, outlets=[Asset("s3://lake/out")])
    def python(kind):
        return TABLE, helper(), "inline"

    python("daily")
    Own(task_id="own")
    SQLExecuteQueryOperator(task_id="sql", conn_id="shop", sql="DELETE FROM {{ params.region }}")
    SQLExecuteQueryOperator.partial(task_id="mapped", conn_id="mart").expand(sql=["TRUNCATE a"])
"""
EVERY = {"python", "own", "sql", "mapped"}


def definitions(source, module="dag_file"):
    from airflow_provider_metahub.plugin.extraction.definition import definition_of

    names = {"__name__": module}
    exec(compile(source, f"/dags/{module}.py", "exec"), names)
    return {task.task_id: definition_of(task).digest for task in names["dag"].tasks}


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("\nTABLE", "\n\n# Moved down\nTABLE", set()),
        ("retries=1", "retries=5", set()),
        *((f'"{word}"', '"other"', {"python"}) for word in ("orders", "refunds", "inline", "daily", "s3://lake/out")),
        ('"stock"', '"other"', {"own"}),
        ("DELETE FROM", "TRUNCATE", {"sql"}),
        ('"shop"', '"other"', {"sql"}),
        ('"mart"', '"other"', {"mapped"}),
        ("TRUNCATE a", "TRUNCATE b", {"mapped"}),
        ('"eu"', '"us"', {"sql"}),
    ],
)
def test_a_change_of_the_dag_file_changes_the_tasks_that_it_concerns(old, new, changed):
    before, after = definitions(DAG), definitions(DAG.replace(old, new), "loaded_again")

    assert {task_id for task_id in EVERY if before[task_id] != after[task_id]} == changed
