"""The list of a DAG's tasks, which is kept among the flow's properties."""

from airflow_provider_metahub.lineage.proposals.flows_and_jobs import recorded_tasks


def test_properties_with_similar_names_are_no_part_of_it():
    others = dict.fromkeys(["task_ids2", "task_ids_", "task_ids_old", "my_task_ids_2"], "x")

    assert recorded_tasks({"customProperties": others}) is None
    assert recorded_tasks({"customProperties": others | {"task_ids": "a b", "task_ids_12": "c"}}) == {"a", "b", "c"}
