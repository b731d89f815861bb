"""Where checkpoints are kept: in the catalog, or in a file."""

from __future__ import annotations

import logging
import os
import time
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from airflow_provider_metahub._files import locked, replacing
from airflow_provider_metahub.config import Config
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError, InvalidRecordError, MetahubError
from airflow_provider_metahub.ingestion.source import StateProviderConfig
from airflow_provider_metahub.ingestion.state.checkpoint import ASPECT
from airflow_provider_metahub.model import Proposal, aspects, make_data_job_urn
from airflow_provider_metahub.model.files import read_records
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.settings import EmitMode, RestConfig

log = logging.getLogger(__name__)

_LATEST = "latestCheckpointMillis"
_POLL_SECONDS = 0.5
_WHERE = "source.config.stateful_ingestion.state_provider.config"


class FileStoreConfig(Config):
    filename: str


class CatalogStoreConfig(Config):
    datahub_api: RestConfig | None = None


def open_store(
    provider: StateProviderConfig | None, ctx: PipelineContext, pipeline_name: str, platform: str
) -> CatalogStore | FileStore:
    provider = provider or StateProviderConfig()
    job_urn = make_data_job_urn(provider.type, pipeline_name, f"{platform}_stale_entity_removal")
    if provider.type == "file":
        return FileStore(Path(os.path.expanduser(FileStoreConfig.parse(provider.config, _WHERE).filename)), job_urn)
    server = CatalogStoreConfig.parse(provider.config, _WHERE).datahub_api or (ctx.client and ctx.client.session.config)
    if not isinstance(server, RestConfig):
        raise ConfigError("stateful_ingestion needs a REST sink, datahub_api, or a state_provider of type file")
    return CatalogStore(server, job_urn, pipeline_name)


class CatalogStore:
    """Checkpoints are read from an index that lags, so the job's properties, which do not, name the latest one."""

    def __init__(self, server: RestConfig, job_urn: str, pipeline_name: str) -> None:
        self._server, self._job_urn, self._pipeline_name = server, job_urn, pipeline_name
        self._loaded_ms = 0

    def load(self) -> dict[str, Any] | None:
        from airflow_provider_metahub.transport import MetahubClient

        filters, patience = {"pipelineName": self._pipeline_name}, Deadline(self._server.retry_deadline_sec)
        with MetahubClient.from_config(self._server) as client:
            info = client.get_versioned({self._job_urn: ["dataJobInfo"]}).get((self._job_urn, "dataJobInfo"))
            latest = info.value.get("customProperties", {}).get(_LATEST, "") if info else ""
            for attempt in count():
                found = client.get_latest_timeseries(self._job_urn, aspects.DatahubIngestionCheckpoint, filters)
                self._loaded_ms = found.timestampMillis if found else 0
                if not latest.isdecimal() or self._loaded_ms >= int(latest):
                    break
                if not patience.remaining:
                    raise MetahubError(
                        "the catalog does not show the last checkpoint yet. "
                        "If it was deleted, run once with stateful_ingestion.ignore_old_state"
                    )
                if not attempt:
                    log.info("Waiting until the catalog shows the last checkpoint")
                patience.sleep(_POLL_SECONDS)
        return found.to_obj() if found else None

    def save(self, checkpoint: dict[str, Any]) -> None:
        from airflow_provider_metahub.transport import MetahubRestEmitter

        # Soft-deleted to hide it from search; dated so that it changes, or DataHub's clean-up would erase the job.
        now = {"time": int(time.time() * 1000), "actor": "urn:li:corpuser:__datahub_system"}
        hidden = Proposal.from_json(self._job_urn, "status", {"removed": True, "lifecycleLastUpdated": now})
        # The clock of the last run may have been ahead of ours.
        saved_ms = max(checkpoint["timestampMillis"], self._loaded_ms + 1)
        info = {
            "name": self._pipeline_name,
            "type": {"string": "COMMAND"},
            "customProperties": {_LATEST: str(saved_ms)},
        }
        synchronous = self._server.model_copy(update={"emit_mode": EmitMode.SYNC_PRIMARY})
        with MetahubRestEmitter.from_config(synchronous) as emitter:
            emitter.emit(hidden)
            emitter.emit(Proposal.from_json(self._job_urn, ASPECT, checkpoint | {"timestampMillis": saved_ms}))
            emitter.emit(Proposal.from_json(self._job_urn, "dataJobInfo", info))


class FileStore:
    """A metadata file. Checkpoints of other pipelines in it are kept, also when they save at the same moment."""

    def __init__(self, path: Path, job_urn: str) -> None:
        self._path, self._job_urn = path, job_urn

    def load(self) -> dict[str, Any] | None:
        return next((each.json() for each in self._read() if each.urn == self._job_urn), None)

    def save(self, checkpoint: dict[str, Any]) -> None:
        own = Proposal.from_json(self._job_urn, ASPECT, checkpoint)
        try:
            with locked(lock := self._path.with_name(f".{self._path.name}.lock")):
                with replacing(self._path) as file:
                    others = [each for each in self._read() if each.urn != self._job_urn]
                    file.write(msgspec.json.encode([each.to_obj() for each in (own, *others)]))
                lock.unlink()  # It is private, so it would shut out the next user of a shared folder.
        except OSError as error:
            raise MetahubError(f"cannot write the checkpoint to {self._path}: {error.strerror}") from None

    def _read(self) -> list[Proposal]:
        proposals = []
        try:
            with self._path.open("rb") as stream:
                for outcome in read_records(stream):
                    if isinstance(outcome, InvalidRecordError):
                        raise outcome
                    proposals += outcome
        except FileNotFoundError:
            return []
        except (OSError, InvalidRecordError) as error:
            raise MetahubError(f"cannot read the checkpoints in {self._path}: {error}") from None
        return proposals
