"""From a CSV file through pandas and dbt to an export. Nothing here asks for lineage: it is recorded by itself.

Needs pandas, dbt-postgres, and the connections `metahub_default` and `warehouse` (type Postgres).
"""

from pathlib import Path

from airflow.providers.common.compat.sdk import DAG, ObjectStoragePath, task
from airflow.providers.common.sql.operators.sql import SQLColumnCheckOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook

from airflow_provider_metahub.operators import AssertionCheckOperator

HERE = Path(__file__).parent
LOGIN = {
    "WAREHOUSE_HOST": "{{ conn.warehouse.host }}",
    "WAREHOUSE_PORT": "{{ conn.warehouse.port or 5432 }}",
    "WAREHOUSE_DATABASE": "{{ conn.warehouse.schema }}",
    "WAREHOUSE_USER": "{{ conn.warehouse.login }}",
    "DBT_ENV_SECRET_PASSWORD": "{{ conn.warehouse.password }}",
}

with DAG(
    "metahub_revenue",
    schedule=None,
    params={"orders": f"file://{HERE}/revenue_orders.csv", "report": "file:///tmp/revenue.csv"},
):

    @task
    def load(params):
        import pandas

        with ObjectStoragePath(params["orders"]).open() as file:
            orders = pandas.read_csv(file)
        orders.to_sql("raw_orders", PostgresHook("warehouse").get_sqlalchemy_engine(), if_exists="replace", index=False)

    @task.bash(cwd=f"{HERE}/revenue_dbt", env=LOGIN, append_env=True)
    def build():
        return "dbt build"

    check = SQLColumnCheckOperator(
        task_id="check", conn_id="warehouse", table="revenue", column_mapping={"total": {"max": {"less_than": 10_000}}}
    )

    # It would usually stand in the DAG of whoever reads the table. Here it runs whatever became of the tasks before it.
    breaker = AssertionCheckOperator(
        task_id="breaker",
        urn="urn:li:dataset:(urn:li:dataPlatform:postgres,{{ conn.warehouse.schema }}.public.revenue,PROD)",
        trigger_rule="all_done",
    )

    @task
    def export(params):
        import pandas

        revenue = pandas.read_sql(
            "SELECT country, total FROM revenue", PostgresHook("warehouse").get_sqlalchemy_engine()
        )
        with ObjectStoragePath(params["report"]).open("w") as file:
            revenue.to_csv(file, index=False)

    load() >> build() >> check >> breaker >> export()
