"""From DAG files to what a sync or a diff needs of them, with no object of Airflow's left in it."""

import time
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from airflow_provider_metahub._compat.dag_files import is_all_dags, load_dags
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.stated import DagFile, Files, Progress
from airflow_provider_metahub.plugin.dag_files.stand_in import Templates, stand_in_contexts
from airflow_provider_metahub.plugin.dag_files.stated_tasks import TaskReader, link_arguments
from airflow_provider_metahub.plugin.extraction.other_dags import link_fields, links_of
from airflow_provider_metahub.plugin.recording.build_reports import ReportBuilder


def read_files(settings: Settings, path: Path | None, progress: Progress, *, is_deployed: bool) -> Files:
    """`is_deployed` says that this process has the Variables and the connections that the DAGs run with."""
    time_ms, path = time.time_ns() // 1_000_000, path and path.resolve()
    dags, problems = load_dags(path, lambda done, total: progress("importing DAG files", done, total))
    contexts = stand_in_contexts(takes_defaults=is_deployed)
    reader, builder = TaskReader(settings), ReportBuilder(settings)

    def read(done: int, dag: Any) -> DagFile:
        progress("rendering templates", done, len(dags))
        templates = Templates(dag, contexts)
        linked = (task for task in dag.tasks if link_fields(task))
        links = {task.task_id: links_of(task, link_arguments(task, templates), dags.get) for task in linked}
        order = TopologicalSorter({task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks})
        tasks = {name: reader.stated(dag.task_dict[name], templates) for name in order.static_order()}
        return DagFile(builder.of_file(dag, links, time_ms), tasks)

    allowed = [dags[dag_id] for dag_id in sorted(dags) if settings.dag_filter_str.allowed(dag_id)]
    return Files([read(*one) for one in enumerate(allowed)], problems, is_all_dags(path), time_ms)
