"""Records every DAG in the catalog from inside Airflow."""

from typing import Any

from airflow.providers.common.compat.sdk import BaseOperator

from airflow_provider_metahub.errors import DeliveryError


class SyncOperator(BaseOperator):
    """Do what `metahub sync` does, with the DAG files that this worker sees, and return the counts.

    The task fails, after recording the rest, if a file cannot be imported, a write is refused or pruning is called off.

    :param conn_id: the catalog; by default each that lineage is sent to.
    :param prune: soft-delete the DAGs that no file has any more, with their tasks.
    :param max_prune_percent: prune nothing if a larger share of the DAGs would go.
    :param dry_run: log the changes, and write nothing.
    """

    template_fields = ("conn_id",)

    def __init__(
        self,
        *,
        conn_id: str | None = None,
        prune: bool = False,
        max_prune_percent: int = 50,
        dry_run: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.prune = prune
        self.max_prune_percent = max_prune_percent
        # Every operator has a method `dry_run`.
        self.is_dry_run = dry_run

    def execute(self, context: Any) -> dict[str, int]:
        # Imported here because DAG files are parsed far more often than they run.
        from airflow_provider_metahub.lineage.sync.formats import dry_run_text
        from airflow_provider_metahub.lineage.sync.syncing import SyncOptions
        from airflow_provider_metahub.plugin.dag_files.commands import sync_dags
        from airflow_provider_metahub.plugin.link import catalog_site

        results, options = [], SyncOptions(self.prune, self.max_prune_percent, self.is_dry_run)
        for synced in sync_dags(self.conn_id, options, lambda *_: None):
            results.append(synced)
            self.log.info("%s", f"{dry_run_text(synced)}\n{synced}".strip() if self.is_dry_run else synced)
            if not self.is_dry_run and (site := catalog_site(synced.conn_id)):
                self.log.info("Open the catalog: %s", site)
        if problems := [problem for synced in results for problem in synced.shown_problems]:
            raise DeliveryError("; ".join(dict.fromkeys(problems)))
        written, pruned = sum(one.written for one in results), sum(len(one.pruned) for one in results)
        return {"dags": results[0].dags, "tasks": results[0].tasks, "written": written, "pruned": pruned}
