"""Appends each event to a JSON Lines file."""

import os
import time
from pathlib import Path

import msgspec

from airflow_provider_metahub._files import append_lines
from airflow_provider_metahub.actions.builtin.configured import ConfiguredAction
from airflow_provider_metahub.config import Config
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.envelope import EventEnvelope

VERSION = 1


class AuditConfig(Config):
    path: Path


class AuditAction(ConfiguredAction[AuditConfig]):
    """The file is opened anew for each event, so it can be rotated by renaming it."""

    config_class = AuditConfig

    def __init__(self, config: AuditConfig) -> None:
        super().__init__(config)
        self._path = Path(os.path.expanduser(config.path))
        try:
            append_lines(self._path, [])
        except OSError as error:
            raise ConfigError(f"Cannot write the audit log {self._path}: {error.strerror}") from None

    def act(self, event: EventEnvelope) -> None:
        entry = {"version": VERSION, "logged_at_ms": int(time.time() * 1000), **event.to_dict()}
        append_lines(self._path, [msgspec.json.encode(entry)])
