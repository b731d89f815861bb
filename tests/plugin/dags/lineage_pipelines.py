"""What teams run in their tasks. The dbt project is the example's, beside this file."""

import os
import subprocess
from pathlib import Path

from airflow.providers.amazon.aws.transfers.s3_to_sql import S3ToSqlOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

HERE = Path(__file__).parent
PROJECT = HERE / "revenue_dbt"
NAME = os.environ["WAREHOUSE_DATABASE"]


def engine():
    return PostgresHook("warehouse").get_sqlalchemy_engine()


with DAG("frames", schedule=None):

    @task
    def with_pandas():
        import pandas

        pandas.read_sql_table("people", engine()).to_sql("by_pandas", engine(), if_exists="replace", method="multi")

    @task
    def with_polars():
        import polars

        people = polars.read_database("SELECT id, name FROM people", engine())
        people.write_database("public.by_polars", engine(), if_table_exists="replace")

    @task
    def staged():
        hook = PostgresHook("warehouse")
        hook.get_df("SELECT * FROM people").to_sql("staging", hook.get_sqlalchemy_engine(), index=False)
        hook.run(["INSERT INTO archive SELECT * FROM staging", "DROP TABLE staging"])

    @task
    def with_duckdb():
        import duckdb
        import pandas

        rates = pandas.DataFrame({"code": ["PT"], "rate": [2]})  # noqa: F841
        with duckdb.connect(HERE / f"{NAME}.duckdb") as lake:
            lake.execute(f"CREATE OR REPLACE TABLE sales AS SELECT id, country_code FROM '{HERE}/revenue_orders.csv'")
            lake.sql("CREATE OR REPLACE TABLE rated AS SELECT s.id, r.rate FROM sales s, rates r")
            return lake.execute("SELECT sum(rate) FROM rated").fetchone()[0]

    @task
    def in_memory():
        import duckdb

        duckdb.sql(f"CREATE TABLE scratch AS SELECT id FROM read_csv('{HERE}/revenue_orders.csv')")
        duckdb.execute(f"COPY scratch TO '{HERE}/ids.parquet'")

    def rows_in(path):
        return [line.split(",") for line in Path(path).read_text().splitlines()]

    with_pandas(), with_polars(), staged(), with_duckdb(), in_memory()
    S3ToSqlOperator(
        task_id="from_s3",
        s3_bucket="landing",
        s3_key=f"{NAME}/people.csv",
        table="archive",
        parser=rows_in,
        sql_conn_id="warehouse",
        aws_conn_id="store",
    )


with DAG("dbt_ways", schedule=None):
    # Its folder is gone when the task ends, and each command replaces the files of the one before.
    in_script = BashOperator(
        task_id="in_script",
        bash_command=f"cp -r {PROJECT} copy && cd $(ls -d cop*) && rm -rf target"
        " && dbt run -s orders && dbt test -s orders && dbt compile -s revenue",
    )

    @task
    def as_child():
        command = ["dbt", "run", "--select", "revenue", "--project-dir", PROJECT, "--target-path=elsewhere"]
        subprocess.run(command, check=True, env=os.environ | {"DBT_PROFILES_DIR": str(PROJECT)})

    in_script >> as_child()
