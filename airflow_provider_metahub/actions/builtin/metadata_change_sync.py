"""Copies changes to a second catalog."""

from pydantic import Field, SecretStr

from airflow_provider_metahub.actions.builtin.configured import ConfiguredAction
from airflow_provider_metahub.config import Config
from airflow_provider_metahub.config.patterns import Regex
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import CHANGE_LOG, MetadataChangeLogEvent
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.transport import MetahubRestEmitter, RestConfig

# Credentials, and orders to run ingestion, belong to one catalog alone.
_PRIVATE_ENTITIES = {"dataHubAccessToken", "dataHubSecret", "dataHubExecutionRequest"}


class SyncConfig(Config):
    gms_server: str
    gms_auth_token: SecretStr | None = None
    extra_headers: dict[str, SecretStr] | None = None
    aspects_to_include: list[str] | None = None
    aspects_to_exclude: list[str] | None = None
    entity_type_to_exclude: list[str] = []
    urn_regex: Regex | None = None
    retry_deadline_sec: float = Field(default=60, gt=0)


class MetadataChangeSyncAction(ConfiguredAction[SyncConfig]):
    accepts = frozenset({CHANGE_LOG})
    config_class = SyncConfig

    def __init__(self, config: SyncConfig) -> None:
        super().__init__(config)
        target = {
            "server": config.gms_server,
            "token": config.gms_auth_token,
            "extra_headers": config.extra_headers or {},
            "retry_deadline_sec": config.retry_deadline_sec,
            # Otherwise the second catalog could refuse a change after we have moved past it.
            "emit_mode": "SYNC_PRIMARY",
        }
        self._emitter = MetahubRestEmitter.from_config(
            RestConfig.parse(target, "action.config (gms_server and its login)")
        )

    def act(self, event: EventEnvelope) -> None:
        change = event.event
        if isinstance(change, MetadataChangeLogEvent) and self._is_copied(change):
            # The log holds the whole aspect after any kind of write, a patch included.
            change_type = "DELETE" if change.changeType == "DELETE" else "UPSERT"
            value = change.aspect.value.encode() if change.aspect else None
            self._emitter.emit(Proposal.from_json(change.entityUrn or "", change.aspectName or "", value, change_type))

    def close(self) -> None:
        self._emitter.close()

    def _is_copied(self, change: MetadataChangeLogEvent) -> bool:
        config = self.config
        if change.entityType in config.entity_type_to_exclude:
            return False
        if config.urn_regex and not config.urn_regex.match(change.entityUrn or ""):
            return False
        if config.aspects_to_include is not None:
            return change.aspectName in config.aspects_to_include
        return change.entityType not in _PRIVATE_ENTITIES and change.aspectName not in (config.aspects_to_exclude or ())
