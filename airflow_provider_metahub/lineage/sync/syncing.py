"""Brings one catalog up to the DAG files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airflow_provider_metahub.lineage.proposals.plan import Plan
from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.lineage.summary import counted
from airflow_provider_metahub.lineage.sync.missing_dags import missing_dags
from airflow_provider_metahub.lineage.sync.planning import Planner
from airflow_provider_metahub.lineage.sync.predictor import in_chunks
from airflow_provider_metahub.lineage.sync.stated import Files, Progress
from airflow_provider_metahub.lineage.sync.task_changes import TaskChange, changes_in, removals_of

_MAX_SHOWN_PROBLEMS = 20


class SyncOptions(NamedTuple):
    prune: bool = False
    max_prune_percent: int = 50
    dry_run: bool = False


@dataclass
class Synced:
    """Of a dry run, what would have happened; only that has `changes`. `pruned` are flows."""

    conn_id: str
    is_dry_run: bool
    dags: int
    tasks: int
    problems: list[str]
    partly_known: int = 0
    past_runs: int = 0
    written: int = 0
    pruned: list[str] = field(default_factory=list)
    changes: list[TaskChange] = field(default_factory=list)

    @property
    def shown_problems(self) -> list[str]:
        """A token that may not write is refused thousands of times. The last problem may be why nothing was pruned."""
        if (hidden := len(self.problems) - _MAX_SHOWN_PROBLEMS) <= 0:
            return self.problems
        return [*self.problems[: _MAX_SHOWN_PROBLEMS - 1], f"{hidden:,} more are not shown", self.problems[-1]]

    def __str__(self) -> str:
        read = [counted(self.dags, "DAG"), counted(self.tasks, "task")]
        read += [counted(self.past_runs, "past run")] if self.past_runs else []
        done = f"{counted(self.written, 'change')} {'would be ' if self.is_dry_run else ''}written to {self.conn_id}"
        pruned = f", with {counted(len(self.pruned), 'DAG')} pruned" if self.pruned else ""
        unknown = f" Only a run can tell all the lineage of {counted(self.partly_known, 'task')}." * bool(
            self.partly_known
        )
        return f"{', '.join(read)}: {done}{pruned}.{unknown}"


def sync_files(
    planner: Planner, files: Files, history: Iterable[Report], options: SyncOptions, progress: Progress
) -> Synced:
    tasks = sum(len(file.tasks) for file in files.dags)
    synced = Synced(planner.conn_id, options.dry_run, len(files.dags), tasks, list(files.problems))
    for plans in planner.plans(files, "comparing" if options.dry_run else "writing", progress, files.time_ms):
        synced.partly_known += sum(bool(one.unknown) for plan in plans for one in plan.predictions.values())
        _carry_out(planner, plans, synced)
    for reports in in_chunks(history, lambda report: len(report.runs)):
        progress(f"adding past runs, {synced.past_runs:,} so far", 0, 0)
        _carry_out(planner, list(map(planner.plan, reports)), synced)
        synced.past_runs += len(reports)
    if options.prune and (refusal := _prune(planner, files, options, synced)):
        synced.problems.append(f"nothing was pruned, since {refusal}")
    return synced


def _carry_out(planner: Planner, plans: Sequence[Plan], synced: Synced) -> None:
    if synced.is_dry_run:
        batch = planner.writer.prepare(plans, None, late=False)
        synced.written += len(batch.removals) + len(batch.states) + len(batch.events)
        synced.changes += (one for one in changes_in(plans, batch, planner.settings) if one.before != one.after)
        synced.changes += removals_of(planner.client, (one.urn for one in batch.removals))
        return
    for outcome in planner.writer.send_guarded(plans, None, late=False):
        synced.written += outcome.sent
        synced.problems += (f"the catalog refused {error}" for error in outcome.rejected)


def _prune(planner: Planner, files: Files, options: SyncOptions, synced: Synced) -> str | None:
    """Gives the reason if it prunes nothing."""
    if files.problems:
        return "what could not be read may hold DAGs"
    missing = missing_dags(planner, files, files.time_ms)
    if missing.exceeds(options.max_prune_percent):
        return (
            f"{len(missing.jobs):,} of the catalog's {counted(missing.total, 'DAG')} would go, which is over "
            f"{options.max_prune_percent}%. If these are all the DAG files, raise the maximum prune percentage"
        )
    jobs = [urn for own in missing.jobs.values() for urn in own]
    if options.dry_run:
        synced.changes += removals_of(planner.client, jobs)
    # The next prune finds tasks through their DAG, so that goes last.
    for urns in (jobs, list(missing.jobs)):
        if not options.dry_run and (refusals := planner.writer.send_as_is(missing.removals(urns))):
            synced.problems += (f"the catalog refused {error}" for error in refusals)
            return None
        synced.written += len(urns)
    synced.pruned = list(missing.jobs)
    return None
