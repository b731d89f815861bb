"""The `[metahub]` options as checked values. `provider_info.options` describes each."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, Json, SecretStr

from airflow_provider_metahub.config import AllowDenyPattern, Config
from airflow_provider_metahub.model import urns
from airflow_provider_metahub.model.generated.index import ENVIRONMENTS
from airflow_provider_metahub.transport import EmitMode

DEFAULT_CONN_ID = "metahub_default"

Environment = Annotated[str, AfterValidator(urns.known_environment)]


def _include(spec: object) -> object:
    """A spec of DataHub's S3 source may be pasted whole. Only its `include` names datasets."""
    return spec.get("include") if isinstance(spec, dict) else spec


PathSpec = Annotated[str, BeforeValidator(_include), Field(pattern=r"^(\w+://|/)", max_length=1_000)]


class DatasetNaming(Config):
    """How the datasets behind one connection or URI prefix are named."""

    platform: str | None = None
    platform_instance: str | None = None
    env: Environment | None = None
    lowercase: bool | None = None
    database: str | None = None
    default_schema: str | None = Field(default=None, alias="schema")


class Settings(Config):
    enabled: bool = False
    conn_id: str = DEFAULT_CONN_ID
    token: SecretStr | None = None
    emit_mode: EmitMode | None = None
    cluster: str = "prod"
    platform_instance: str | None = None
    env: Environment | None = None
    dataset_naming: Json[dict[str, DatasetNaming]] = {}
    path_specs: Json[tuple[PathSpec, ...]] = ()
    fold_partitions: bool = False
    dbt_platform_instance: str | None = None
    # Checking these two defaults would make pydantic build their validator a second time.
    dag_filter_str: Json[AllowDenyPattern] = AllowDenyPattern.model_construct()
    dataset_pattern: Json[AllowDenyPattern] = AllowDenyPattern.model_construct()
    capture_ownership_info: bool = True
    capture_ownership_as_group: bool = False
    capture_tags_info: bool = True
    capture_executions: bool = True
    capture_airflow_assets: bool = True
    capture_cursors: bool = False
    ask_database: bool = True
    capture_sql: Literal["redacted", "full", "none"] = "redacted"
    capture_errors: Literal["class", "message"] = "class"
    edge_expiry_days: float = Field(default=45, gt=0, allow_inf_nan=False)
    materialize_iolets: bool = True
    enable_datajob_lineage: bool = True
    enable_extractors: bool = True
    datajob_url_link: Literal["tasks", "taskinstance", "grid"] = "tasks"
    openlineage_facets: bool = False
    timeout_seconds: float = Field(default=3, gt=0, allow_inf_nan=False)
    catalog_url: str | None = Field(default=None, pattern="^https?://")
    outbox_url: str | None = None
    outbox_max_entries: int = Field(default=10_000, ge=0)
    outbox_max_bytes: int = Field(default=256 * 2**20, ge=0)
    outbox_drain_seconds: float = Field(default=15, gt=0, allow_inf_nan=False)
    inherited: tuple[str, ...] = ()
    """The options whose value came from `[datahub]`."""

    @property
    def conn_ids(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.conn_id.split(",") if (name := part.strip())))

    @property
    def dataset_env(self) -> str:
        return self.env or (self.cluster.upper() if self.cluster.upper() in ENVIRONMENTS else "PROD")

    def flow_urn(self, dag_id: str) -> str:
        return urns.make_data_flow_urn("airflow", dag_id, self.cluster, self.platform_instance)

    def dag_id_of(self, flow_urn: str) -> str | None:
        """None for a flow of another cluster. With no instance set, one of another instance passes for a DAG."""
        prefix = f"{self.platform_instance}." if self.platform_instance else ""
        dag_id = urns.Urn.parse(flow_urn).parts[1].removeprefix(prefix)
        return dag_id if self.flow_urn(dag_id) == flow_urn else None

    def job_urn(self, dag_id: str, task_id: str) -> str:
        return urns.make_data_job_urn_with_flow(self.flow_urn(dag_id), task_id)

    def run_urn(self, dag_id: str, run_id: str, task_id: str | None = None, map_index: int = -1) -> str:
        """The URN of a DAG run or, given a task, of one map index of it. Every attempt has the same."""
        parent = self.job_urn(dag_id, task_id) if task_id else self.flow_urn(dag_id)
        return urns.make_process_instance_urn("airflow", self.cluster, f"{parent}/{map_index}/{run_id}")
