"""The base of every source."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

from pydantic import Field, PositiveInt

from airflow_provider_metahub.config import Config
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.options import NativeConfig
from airflow_provider_metahub.ingestion.reporting.source_report import SourceReport

if TYPE_CHECKING:
    from airflow_provider_metahub.transport import MetahubClient


class StateProviderConfig(Config):
    type: Literal["datahub", "file"] = "datahub"
    config: dict[str, Any] = Field(default_factory=dict, repr=False)


class StatefulIngestionConfig(Config):
    enabled: bool = False
    remove_stale_metadata: bool = True
    fail_safe_threshold: float = Field(75.0, ge=0, le=100)
    ignore_old_state: bool = False
    ignore_new_state: bool = False
    max_checkpoint_state_size: PositiveInt = 2**24
    state_provider: StateProviderConfig | None = None


class SourceConfig(NativeConfig):
    """A source's options. With `stateful_ingestion`, the pipeline removes what the source no longer yields."""

    stateful_ingestion: StatefulIngestionConfig | None = None


ConfigT = TypeVar("ConfigT", bound=SourceConfig)


class Source(ABC, Generic[ConfigT]):
    """Reads metadata from somewhere. A subclass sets `config_class` and implements `records`.

    Creating a source only checks its options; it connects in `records` or `test_connection`.
    """

    config_class: ClassVar[type[SourceConfig]] = SourceConfig
    #: The entity types that this source can yield, if they are known. Others in a checkpoint, which the official
    #: source of the same name may have left there, are never removed as stale.
    entity_types: ClassVar[frozenset[str] | None] = None
    #: The server, if any, whose `datasetUrnNameCasing` holds for this run. The pipeline sets it before `records`.
    casing_server: "MetahubClient | None" = None

    def __init__(self, config: ConfigT, ctx: PipelineContext) -> None:
        self.config = config
        self.ctx = ctx
        self.report = SourceReport()
        #: Entities that this source writes to but does not own. They are never removed as stale.
        self.foreign_urns: set[str] = set()

    @classmethod
    def create(cls, config: Mapping[str, Any], ctx: PipelineContext) -> Self:
        options: Any = cls.config_class.parse(config, "source.config")
        return cls(options, ctx)

    @classmethod
    def options_from(cls, connection: Any) -> dict[str, Any]:
        """The options that an Airflow connection, named by `conn_id`, stands for. The recipe's own take precedence."""
        host = f"[{connection.host}]" if (connection.host or "").count(":") > 1 else connection.host
        options = {
            "host_port": f"{host}:{connection.port}" if host and connection.port else host,
            "username": connection.login,
            "password": connection.password,
            "database": connection.schema,
        }
        return {key: value for key, value in options.items() if value}

    @property
    def platform(self) -> str:
        """Names the job that holds the checkpoint of stateful ingestion."""
        return "default"

    @abstractmethod
    def records(self) -> Iterable[object]:
        """Yield proposals, or any record that an emitter takes.

        Report a part that cannot be read with `self.report.fail` and go on; an exception ends the run.
        """

    def test_connection(self) -> None:
        """Raise an error that says why the source cannot be read, or return."""
        raise ConfigError(f"{type(self).__name__} has no connection test")

    def removals(self) -> Iterable[str]:
        """URNs to soft-delete, for a source that keeps its own state. Asked for once `records` was delivered."""
        return ()

    def commit(self) -> None:
        """Save a position or other state. Called only after every record of a complete run was delivered."""

    def stop(self) -> None:
        """Interrupt a read that blocks. Called from another thread or a signal handler, so it must not wait."""

    def close(self) -> None:
        """Release what the source holds. Called once, however the run ends."""
