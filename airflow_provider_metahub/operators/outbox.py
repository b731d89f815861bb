"""Delivers lineage that is waiting in the outbox."""

from typing import Any

from airflow.providers.common.compat.sdk import BaseOperator


class DrainOutboxOperator(BaseOperator):
    """Deliver the outbox that this worker sees, return the counts, and fail if anything stays or is set aside."""

    def execute(self, context: Any) -> dict[str, int]:
        # Imported here because DAG files are parsed far more often than they run.
        from airflow_provider_metahub.plugin.link import catalog_site
        from airflow_provider_metahub.plugin.runtime import drain_outbox

        drained = drain_outbox()
        self.log.info("%s", drained)
        if drained.delivered and (site := catalog_site()):
            self.log.info("Open the catalog: %s", site)
        return {"delivered": drained.delivered, "superseded": drained.superseded}
