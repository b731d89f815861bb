"""Runs the extractors that users and other packages have written for an operator."""

from collections.abc import Callable
from functools import cache
from typing import Any

from airflow_provider_metahub._compat.moved_names import entry_points
from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.recording import EXTRACTORS, path_of
from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask
from airflow_provider_metahub.transport import Deadline


def extract(deadline: Deadline, task: EndedTask) -> Observed:
    """The extractor writes into the journal."""
    operator = task.task_instance.task
    if function := extractor_for(type(operator)):
        with contained("running the operator's extractor"):
            within(deadline.remaining / 2, "it", lambda: function(operator))
            return Observed()
        task.journal.miss("the operator's extractor failed or took too long")
    return Observed()


def extractor_for(operator: type) -> Callable[[Any], object] | None:
    """That of the nearest class counts."""
    load_installed()
    names = (name for kind in operator.__mro__ for name in (path_of(kind), kind.__name__))
    return next(filter(None, map(EXTRACTORS.get, names)), None)


@cache
def load_installed() -> None:
    """An entry point leads to code that uses `extractor`, or to a function for the operator of its name."""
    for point in entry_points("metahub.extractors"):
        with contained(f"loading the extractor {point.name}"):
            if callable(loaded := point.load()) and loaded not in EXTRACTORS.values():
                EXTRACTORS.setdefault(point.name, loaded)
