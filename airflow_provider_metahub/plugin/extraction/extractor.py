"""What a source of lineage is given, and what it returns."""

from typing import Any, NamedTuple, Protocol

from airflow_provider_metahub.lineage.capture.journal import Journal
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings


class EndedTask(NamedTuple):
    """`state` is Airflow's word for how it ended. `context` is given only by 2.11's backend."""

    task_instance: Any
    settings: Settings
    state: str
    context: Any
    journal: Journal

    @property
    def succeeded(self) -> bool:
        return self.state == "success"


class Extractor(Protocol):
    def __call__(self, task: EndedTask, /) -> Observed:
        """Runs in the task's process, under a time limit. If it raises, the run removes no edge."""


def as_declared(task_instance: Any) -> Any:
    """The task as its DAG has it. The running operator is a rendered copy, and of a mapped task only one index."""
    return task_instance.task.dag.task_dict.get(task_instance.task_id, task_instance.task)
