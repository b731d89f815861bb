"""Where the report of a finished run goes: to files, and to DataHub's ingestion history."""

import json
import logging
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from airflow_provider_metahub.config import Config, expand_variables, redact
from airflow_provider_metahub.config.harmless_options import masked, withheld_values
from airflow_provider_metahub.errors import ConfigError, MetahubError
from airflow_provider_metahub.ingestion.destination import Destination, choose_destination
from airflow_provider_metahub.ingestion.recipe import Plugin, Recipe
from airflow_provider_metahub.transport.deadline import Deadline

log = logging.getLogger(__name__)


class FileReporterConfig(Config):
    filename: str
    format: Literal["json"] = "json"


class HistoryConfig(Config):
    report_recipe: bool = True
    sink: Plugin | None = None


class Reporting:
    """Checked before the run. `as_written` is the recipe with its variables not yet replaced."""

    def __init__(
        self,
        recipe: Recipe,
        as_written: Mapping[str, Any],
        destination: Destination | None,
        report_to: str | None,
        history: bool,
    ) -> None:
        self._recipe, self._as_written = recipe, as_written
        self._files = [report_to] if report_to else []
        self._history = HistoryConfig() if history else None
        self._history_is_required = False
        for index, reporter in enumerate(recipe.reporting):
            where = f"reporting.{index}.config"
            if reporter.type == "file":
                self._files.append(FileReporterConfig.parse(reporter.config, where).filename)
            else:
                self._history = HistoryConfig.parse(reporter.config, where)
                self._history_is_required = reporter.required
        own_sink = self._history and self._history.sink
        self._destination = choose_destination(own_sink, None) if own_sink else destination
        for name in self._files:
            if os.path.isdir(os.path.expanduser(name)):
                raise ConfigError(f"cannot write the report to {name}: it is a folder")

    def record_history(self, report: Mapping[str, Any], seconds: float) -> None:
        """Raises only where the recipe requires the history. It is not worth waiting out an outage for."""
        if report["dry_run"] or not (self._history and self._destination):
            return
        from airflow_provider_metahub.ingestion.reporting.history import history_records, without_values

        shown = json.dumps(masked(self._as_written), default=str) if self._history.report_recipe else ""
        report = without_values(report, withheld_values(expand_variables(self._as_written)))
        try:
            if emitter := self._destination.open_emitter():
                with emitter:
                    records = history_records(self._recipe, shown, report)
                    for failure in emitter.deliver(records, Deadline(seconds, max_attempts=1)):
                        raise failure.error
        except MetahubError as error:
            if self._history_is_required:
                raise
            # Where nothing arrived, the report already says why.
            level = logging.WARNING if report["counts"]["records_written"] else logging.DEBUG
            log.log(level, "The run is missing from the ingestion history: %s", redact(str(error)))

    def write_files(self, report: Mapping[str, Any]) -> None:
        failure_log, failed = self._recipe.failure_log, report["sink"]["report"].get("failed_records_file")
        try:
            if failed and failure_log and failure_log.enabled and failure_log.log_config:
                shutil.copy(failed, _prepared(failure_log.log_config.filename))
            for name in self._files:
                _prepared(name).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            raise MetahubError(f"cannot write {error.filename}: {error.strerror}") from None


def _prepared(name: str) -> Path:
    path = Path(os.path.expanduser(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
