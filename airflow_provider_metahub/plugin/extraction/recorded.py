"""The datasets and checks that the task's journal has, from `record` and its kin and from hooks."""

from airflow_provider_metahub.lineage.report import Observed
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask


def extract(task: EndedTask) -> Observed:
    notes = task.journal
    sources = [*notes.inputs.values(), *notes.outputs.values(), *(["record_check"] if notes.checks else [])]
    return Observed(
        inlets=tuple(notes.inputs),
        outlets=tuple(notes.outputs),
        columns=tuple(notes.columns),
        checks=tuple(notes.checks.values()),
        rows=dict(notes.rows),
        sources=tuple(dict.fromkeys(sources)),
        gaps=tuple(notes.gaps),
        is_cut_off=notes.is_cut_off,
    )
