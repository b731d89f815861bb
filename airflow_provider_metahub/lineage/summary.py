"""The line in a task's log that says what its lineage is, where that came from, and what became of it."""

from collections.abc import Mapping, Sequence

from airflow_provider_metahub.config.printable import one_line
from airflow_provider_metahub.lineage.proposals.stable_names import looks_partitioned
from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, is_dataset
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.model.urns import Urn

ADVICE = "Give the task inlets and outlets, call record() in it, or write an extractor for its operator"
_MAX_NAMES, _MAX_GAPS = 20, 3


def summary_of(report: Report, lineage: Lineage, fates: Mapping[str, str]) -> str:
    """`fates` says, for each connection, what became of the report."""
    sources, notes = (report.observed.sources, report.observed.notes) if report.observed else ((), ())
    if lineage.inputs or lineage.outputs or lineage.checks:
        parts = [f"read {_names(lineage.inputs)}", f"wrote {_names(lineage.outputs)}"]
        parts.append(counted(len(lineage.columns), "column edge"))
        if lineage.checks:
            failed = sum(check.result != "SUCCESS" for check in lineage.checks)
            parts.append(
                counted(len(lineage.checks), "check") + (f", {failed:,} not passed" if failed else ", all passed")
            )
        sentences = ["; ".join([*notes, *parts, f"from {', '.join(sources)}"])]
        if not report.is_task_success:
            sentences.append("The task did not succeed, so its edges stay as they were")
    elif notes:
        sentences = ["; ".join(notes)]
    else:
        sentences = ["none found", ADVICE if report.is_task_success else "The task did not succeed"]
    if lineage.gaps:
        more = f"; and {len(lineage.gaps) - _MAX_GAPS:,} more" if lineage.gaps[_MAX_GAPS:] else ""
        sentences.append(f"Not seen: {'; '.join(gap.rstrip('.') for gap in lineage.gaps[:_MAX_GAPS])}{more}")
    if dated := next(filter(looks_partitioned, lineage.datasets), None):
        sentences.append(
            f"To make one dataset of {name_of(dated)} and its like, set [metahub] fold_partitions or path_specs"
        )
    sentences.append("The report was " + ", ".join(f"{fate} {conn_id}" for conn_id, fate in fates.items()))
    return one_line(f"Lineage: {'. '.join(sentences)}.")


def _names(urns: Sequence[str]) -> str:
    more = f" and {len(urns) - _MAX_NAMES:,} more" if urns[_MAX_NAMES:] else ""
    return ", ".join(map(name_of, urns[:_MAX_NAMES])) + more or "nothing"


def name_of(urn: str) -> str:
    """Of a dataset or a task."""
    first, name = Urn.parse(urn).parts[:2]
    return f"{canonical_platform(first)}:{name}" if is_dataset(urn) else f"task {Urn.parse(first).parts[1]}.{name}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
