"""What a source of lineage is given, and what it returns."""

from typing import Any, NamedTuple, Protocol

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.lineage.settings import Settings


class EndedTask(NamedTuple):
    """`context` is given only by 2.11's backend. `from_hooks` has the `inputs`, `outputs` and `sql` of this attempt."""

    task_instance: Any
    settings: Settings
    succeeded: bool
    context: Any
    from_hooks: dict[str, list[Any]]


class Extractor(Protocol):
    def __call__(self, task: EndedTask, /) -> Observed:
        """Runs in the task's process, under a time limit. If it raises, the task's edges stay as they are."""
