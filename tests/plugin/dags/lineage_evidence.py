"""Tasks whose runs differ, and tasks with values that must stay in Airflow."""

from airflow.providers.common.compat.sdk import DAG, Asset, task
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.sqlite.hooks.sqlite import SqliteHook

from airflow_provider_metahub.lineage import Dataset

CONN = "lineage_shop"
TABLE = "orders_eu"

with DAG("lineage_evidence", schedule=None, params={"rows": 1, "reads": 0}):

    @task
    def load(params):
        hook = SqliteHook(CONN)
        for number in range(params["reads"]):
            hook.get_records(f"SELECT 1 AS column_{number}")
        if params["rows"]:
            hook.insert_rows(TABLE, [(1,)])

    load()
    SQLExecuteQueryOperator(task_id="prepare", conn_id=CONN, sql="CREATE TABLE IF NOT EXISTS prepared (id int)")
    SQLExecuteQueryOperator(task_id="prune", conn_id=CONN, sql="DELETE FROM orders_us WHERE id = -{{ params.rows }}")


with DAG("lineage_private", schedule=None, doc_md="Reads postgresql://etl:planted01@db/shop"):
    SQLExecuteQueryOperator(
        task_id="insert",
        conn_id=CONN,
        sql="""INSERT INTO audit -- planted03
            VALUES ('planted02', '{{ var.value.lineage_secret | replace("'", "''") }}')""",
        doc_md="[Report](https://bi.example.com/r?id=7&access_token=planted04)",
        inlets=[Dataset("s3", "private/k?X-Amz-Signature=planted05")],
        outlets=[Asset("s3://private/out")],
    )

    @task
    def call():
        raise ValueError("GET /?api_key=planted06 with {'password': 'planted07'} for planted08@example.com")

    call()
