"""The results of common-sql's check operators. The values that they saw are the user's data, and stay in Airflow."""

import re
from typing import Any

from airflow_provider_metahub.lineage.report import Check
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask

_NAMED_BY_TASK = {"SQLCheckOperator", "SQLThresholdCheckOperator", "SQLValueCheckOperator"}
_TEXT = re.compile(r"'[^']*'")


def checks_of(task: EndedTask) -> tuple[Check, ...]:
    """A check that gave no result has passed if the task has, and otherwise could not be run."""
    operator = task.task_instance.task
    stated = {one.name: one for one in getattr(operator, "check_results", None) or () if one.severity != "info"}
    if task.state == "skipped":
        return ()
    columns = _declared(operator) | {name: one.column for name, one in stated.items()}
    table = getattr(operator, "table", None)

    def result(name: str) -> str:
        if one := stated.get(name):
            return "SUCCESS" if one.success or one.severity == "warn" else "FAILURE"
        return "SUCCESS" if task.succeeded else "ERROR"

    return tuple(
        Check(name=shown, result=result(name), table=table if isinstance(table, str) else None, column=columns[name])
        for name, shown in _shown_names(list(columns)).items()
    )


def _declared(operator: Any) -> dict[str, str | None]:
    """The column of each check, under the name that the operator gives its result."""
    kinds = {kind.__name__ for kind in type(operator).__mro__}
    if "SQLColumnCheckOperator" in kinds:
        return {f"{column}.{check}": column for column, checks in operator.column_mapping.items() for check in checks}
    if "SQLTableCheckOperator" in kinds:
        return dict.fromkeys(operator.checks)
    if "SQLIntervalCheckOperator" in kinds:
        return dict.fromkeys(f"interval_{metric}" for metric in operator.metrics_thresholds)
    return {operator.task_id: None} if kinds & _NAMED_BY_TASK else {}


def _shown_names(names: list[str]) -> dict[str, str]:
    """An interval check is named by its SQL, which may hold values."""
    shown: dict[str, str] = {}
    for name in sorted(names):
        plain = _TEXT.sub("'?'", name)
        shown[name] = f"{plain} ({len(shown) + 1})" if plain in shown.values() else plain
    return shown
