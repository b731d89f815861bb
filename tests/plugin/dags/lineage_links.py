"""DAGs that trigger and wait for each other, and a row count that a task states."""

from airflow.providers.common.compat.sdk import DAG, Asset, TaskGroup, task

try:
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
except ImportError:
    from airflow.operators.empty import EmptyOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.external_task import ExternalTaskSensor

COUNTED = Asset("s3://links/counted")

for name in ("lineage_first", "lineage_second"):
    with DAG(name, schedule=None):
        with TaskGroup("group") as group:
            EmptyOperator(task_id="begin") >> EmptyOperator(task_id="middle")
        group >> EmptyOperator(task_id="end")


class Satisfied(ExternalTaskSensor):
    def poke(self, context):
        return True


with DAG("lineage_links", schedule=None, params={"target": "lineage_first"}):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="{{ params.target }}")
    Satisfied(task_id="for_task", external_dag_id="lineage_first", external_task_id="group.begin")
    Satisfied(task_id="for_group", external_dag_id="lineage_first", external_task_group_id="group")
    Satisfied(task_id="for_dag", external_dag_id="lineage_second")

    @task(outlets=[COUNTED])
    def count(outlet_events):
        outlet_events[COUNTED].extra = {"row_count": 42, "sample": "planted"}

    count()
