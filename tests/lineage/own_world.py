"""A world on any catalog, which it may share with other tests."""

from msgspec.structs import replace

from airflow_provider_metahub.lineage.report import Dag
from tests.lineage.world import LOAD, World, dag_end, dag_start, task_end, task_start
from tests.support import pages
from tests.support.wire import column_lineage, field

OFFICIAL = {"properties": {"clientId": "acryl-datahub"}, "lastObserved": 1}
COPY = "INSERT INTO copy (id) SELECT id FROM orders"


class OwnWorld(World):
    """Its DAG and its tables have the catalog's prefix."""

    def __init__(self, catalog, folder, **options):
        naming = {"pg": {"database": catalog.prefix}}
        super().__init__(
            catalog, folder, token=catalog.token, platform_instance=catalog.prefix, dataset_naming=naming, **options
        )
        self.catalog, self.flow_urn, self.load = catalog, self.settings.flow_urn("daily"), self.urn("load")
        self.orders, self.copy, self.stale, self.by_hand = map(catalog.dataset, ("orders", "copy", "stale", "by_hand"))
        self.true_columns = [((self.orders, "id"), (self.copy, "id"))]

    def urn(self, task_id):
        return self.settings.job_urn("daily", task_id)

    def run(self, number, tasks=(LOAD,), sql=COPY, owners=("ana",)):
        dag = Dag(dag_id="daily", owners=owners)
        reports = [dag_start(tasks, number), task_start(tasks[0], number), task_end(tasks[0], number, sql=sql)]
        self.send(*(replace(one, dag=dag) for one in (*reports, dag_end(tasks, number))))
        assert (self.waiting(), self.counts["failed"]) == (0, 0)

    def shown(self):
        return pages.inputs_and_outputs(self.catalog, self.load)

    def removed(self, *task_ids):
        return [one for one in task_ids if (self.catalog.aspect(self.urn(one), "status") or {}).get("removed")]

    def write_job(self, task_id, properties, metadata):
        info = {"name": task_id, "type": {"string": "COMMAND"}, "customProperties": properties}
        self.catalog.write(self.urn(task_id), "dataJobInfo", info, systemMetadata=metadata)
        self.catalog.wait_for(lambda: self.urn(task_id) in pages.tasks(self.catalog, self.flow_urn))

    def write_as_official(self):
        self.catalog.write(self.flow_urn, "dataFlowInfo", {"name": "daily"}, systemMetadata=OFFICIAL)
        for task_id in ("load", "gone"):
            self.write_job(task_id, {"depends_on_past": "False", "trigger_rule": "all_success"}, OFFICIAL)
        old = column_lineage(field(self.copy, "id"), field(self.stale, "id"))
        lists = {"inputDatasets": [self.stale], "outputDatasets": [self.copy], "inputDatajobs": [self.urn("gone")]}
        value = lists | {"fineGrainedLineages": [old, old | {"downstreams": []}]}
        self.catalog.write(self.load, "dataJobInputOutput", value, systemMetadata=OFFICIAL)

    def change(self, **fields):
        """Add to the task's lineage as a person's script does, by reading and writing it whole."""
        value = self.catalog.aspect(self.load, "dataJobInputOutput") or {"inputDatasets": [], "outputDatasets": []}
        more = {name: [*value.get(name, ()), *items] for name, items in fields.items()}
        self.catalog.write(self.load, "dataJobInputOutput", value | more)
