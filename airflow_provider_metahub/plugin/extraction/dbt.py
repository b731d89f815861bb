"""The runs of dbt that the task's journal has."""

from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def extract(task: EndedTask) -> Observed:
    """Testing a model that the same task has built makes it no input."""
    runs = list(task.journal.dbt_runs.values())
    built = {reference for run in runs for reference in run.outlets}
    return sum(
        (
            run if run.outlets else replace(run, inlets=tuple(one for one in run.inlets if one not in built))
            for run in runs
        ),
        Observed(),
    )


def replaces_cosmos(task: EndedTask) -> bool:
    """Whether to leave out what Cosmos says of its task, which names ephemeral models and dates each write too late."""
    kinds = [kind.__name__ for kind in type(task.task_instance.task).__mro__ if kind.__module__.startswith("cosmos.")]
    # Its watchers only wait for the one task that runs dbt.
    is_watcher = task.settings.enable_extractors and "BaseConsumerSensor" in kinds
    return bool(kinds and task.journal.dbt_runs) or is_watcher
