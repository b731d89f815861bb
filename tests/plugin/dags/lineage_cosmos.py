"""The example's dbt project, with Cosmos's default settings."""

from pathlib import Path

from airflow.sdk import DAG
from cosmos import DbtTaskGroup, ProfileConfig, ProjectConfig
from cosmos.profiles import PostgresUserPasswordProfileMapping

login = PostgresUserPasswordProfileMapping(conn_id="warehouse", profile_args={"schema": "public"})

with DAG("cosmos", schedule=None):
    DbtTaskGroup(
        group_id="dbt",
        project_config=ProjectConfig(Path(__file__).parent / "revenue_dbt"),
        profile_config=ProfileConfig(profile_name="warehouse", target_name="prod", profile_mapping=login),
    )
