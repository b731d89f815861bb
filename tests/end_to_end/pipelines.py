"""An Airflow with dbt, Cosmos, pandas, polars and DuckDB, and the example pipeline in its DAG folder."""

import re
import shutil
from contextlib import contextmanager

from tests.support.airflow_server import AirflowServer
from tests.support.needs import ROOT

EXAMPLES = ROOT / "dags_examples"
QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false"}


@contextmanager
def pipeline_airflow(python, settings, database, home, env=None):
    """`database` is behind the connection `warehouse`, and behind the dbt project's own profile."""
    login = {"HOST": database.host, "PORT": database.port, "DATABASE": database.name, "USER": database.user}
    profile = {f"WAREHOUSE_{name}": str(value) for name, value in login.items()}
    env = QUIET | profile | {"DBT_ENV_SECRET_PASSWORD": database.password} | (env or {})
    with AirflowServer(python, settings, env=env, home=home) as airflow:
        fields = {"login": database.user, "password": database.password, "schema": database.name}
        airflow.add_connection("warehouse", "postgres", host=database.host, port=database.port, **fields)
        shutil.copy(EXAMPLES / "revenue_orders.csv", airflow.dags_folder)
        project = shutil.copytree(EXAMPLES / "revenue_dbt", airflow.dags_folder / "revenue_dbt") / "dbt_project.yml"
        # The URN of a dbt test has only the project's name to keep it apart from those of other runs of this suite.
        project.write_text(project.read_text().replace("name: revenue_dbt", f"name: {database.name}"))
        yield airflow


def renamed(path, named):
    """The source of a DAG file, with a prefix on each DAG id."""
    return re.sub(r'(?<=DAG\(")|(?<=DAG\(\n    ")', named(""), path.read_text())
