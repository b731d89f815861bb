"""One run of one recipe."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, Self

from airflow_provider_metahub.config import expand_variables, redact, register_secret
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.delivery import PipelineContext, SinkReport
from airflow_provider_metahub.errors import ConfigError, DeliveryError, MetahubError
from airflow_provider_metahub.ingestion.destination import choose_destination
from airflow_provider_metahub.ingestion.plugins import create_source, create_transformer
from airflow_provider_metahub.ingestion.recipe import Flags, Recipe, new_run_id, parse_recipe
from airflow_provider_metahub.ingestion.reporting import summary
from airflow_provider_metahub.ingestion.reporting.reporters import Reporting
from airflow_provider_metahub.ingestion.transfer import Transfer, describe
from airflow_provider_metahub.transport.settings import RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.delivery import Sink, SinkConfig
    from airflow_provider_metahub.ingestion.state.stale import StaleEntities
    from airflow_provider_metahub.transport import MetahubClient

log = logging.getLogger(__name__)

DRAIN_SECONDS = 10.0
_TICK_SECONDS = 0.2
_PROGRESS_LOG_SECONDS = 15
# How long a stopped run waits for a source that is blocked in a read.
_SOURCE_GRACE_SECONDS = 1


class Pipeline:
    """A checked recipe, ready to run once. Creating it raises a ConfigError for any mistake, and sends nothing.

    :param dry_run: Read, transform and check, but write nothing.
    :param preview_mode: Stop after `preview_workunits` records, and keep no state.
    :param report_to: A file to write the report to, as JSON.
    :param history: Whether the run appears in DataHub's ingestion history.
    :param sink_mode: Overrides the `mode` of a REST sink.
    :param skip_unchanged: Turns on that option of a REST sink, which sends only what the catalog lacks.
    :param default_sink: Gives the sink's configuration if the recipe names no server.
    :param resolve_connection: Gives the Airflow connection for a source's `conn_id`.
    """

    def __init__(
        self,
        recipe: Mapping[str, Any],
        *,
        dry_run: bool = False,
        preview_mode: bool = False,
        preview_workunits: int = 10,
        report_to: str | None = None,
        history: bool = True,
        sink_mode: str | None = None,
        skip_unchanged: bool = False,
        default_sink: Callable[[], SinkConfig] | None = None,
        resolve_connection: Callable[[str], Any] | None = None,
    ) -> None:
        if preview_mode and preview_workunits < 1:
            raise ConfigError("a preview takes at least 1 record")
        self._recipe = checked = _check(recipe)
        run_id = checked.run_id or new_run_id(checked.source.type)
        self.ctx = PipelineContext(run_id, checked.pipeline_name, dry_run, preview_mode, None, resolve_connection)
        self.source = create_source(checked, self.ctx)
        destination = choose_destination(checked.sink, default_sink, sink_mode, skip_unchanged)
        if not (destination or dry_run):
            raise ConfigError("the recipe has no sink; add one, name an Airflow connection, or set DATAHUB_GMS_URL")
        self.ctx.client = _open_client(checked, destination.rest if destination else None)
        # The official command takes its casing from the server of `datahub_api`, and never from the sink's.
        self.source.casing_server = self.ctx.client if checked.datahub_api else None
        transformers = [
            create_transformer(each, index, checked.source, self.ctx) for index, each in enumerate(checked.transformers)
        ]
        stale = self._stale_entities()
        # In the official API, "datahub" asks for the history and names no file.
        self._reporting = Reporting(
            checked, recipe, destination, None if report_to == "datahub" else report_to, history
        )
        self._sink_type = destination.name if destination else "none"
        self.sink: Sink | None = None
        if destination and not dry_run:
            self.sink = destination.sink_class(destination.config, self.ctx)
            self.source.report.keep_record = self.sink.fail
        limit = preview_workunits if preview_mode else None
        self._transfer = Transfer(self.source, transformers, self.sink, stale, self._stamp(), limit)
        self._started_at = self._ended_at = self._stopped_at = 0.0
        self._was_stopped = False

    @classmethod
    def create(cls, recipe: Mapping[str, Any], **options: Any) -> Self:
        """`options` are the keywords of the class."""
        return cls(recipe, **options)

    @staticmethod
    def test_source_connection(
        recipe: Mapping[str, Any], *, resolve_connection: Callable[[str], Any] | None = None
    ) -> None:
        """Return if the recipe's source can be read, or raise a MetahubError that says why not."""
        checked = _check(recipe)
        ctx = PipelineContext("connection-test", checked.pipeline_name, resolve_connection=resolve_connection)
        with closing(create_source(checked, ctx)) as source:
            try:
                source.test_connection()
            except ConfigError:
                raise
            except Exception as error:  # noqa: BLE001 - a driver's own error may quote the password
                raise MetahubError(f"the source cannot be read: {redact(describe(error))}") from None

    def run(self, on_progress: Callable[[Pipeline], None] | None = None) -> None:
        """Failures do not raise here; see `raise_from_status`. Without `on_progress`, progress is logged."""
        if self._started_at:
            raise MetahubError("a pipeline runs once; create another")
        self._started_at = time.time()
        # The work has a thread of its own, so that a stop need not wait for a source that is blocked in a driver.
        finished = threading.Event()
        try:
            threading.Thread(target=self._work, args=(finished,), name="metahub-source", daemon=True).start()
            self._wait(finished, on_progress)
        except BaseException:
            self.stop()
            self._wait(finished, None)
            raise
        finally:
            self._finish()

    def stop(self, drain_seconds: float = DRAIN_SECONDS) -> None:
        """Stop the source, give pending records this long, and save the rest as failed. Safe in a signal handler."""
        self._stopped_at = self._stopped_at or time.monotonic()
        self._transfer.cancelled = True
        if self.sink:
            self.sink.stop(drain_seconds)
        self.source.stop()

    def counts(self) -> dict[str, int]:
        source, sink = self.source.report, self._sink_report
        return {
            "records_read": source.events_produced,
            "records_written": sink.total_records_written,
            **({"records_unchanged": sink.total_records_unchanged} if sink.total_records_unchanged else {}),
            "records_failed": sink.total_records_failed,
            "stale_entities": source.counts["stale_entities"],
            "failures": len(source.failures) + sink.total_records_failed,
            "warnings": len(source.warnings) + len(sink.warnings),
        }

    def report(self) -> dict[str, Any]:
        """All about the run, as plain JSON values. `status` is SUCCESS, FAILURE or CANCELLED at the end."""
        return {
            "version": 1,
            "run_id": self.ctx.run_id,
            "pipeline_name": self.ctx.pipeline_name,
            "status": self._status,
            "dry_run": self.ctx.dry_run,
            "started_at_ms": int(self._started_at * 1000),
            "duration_seconds": round((self._ended_at or time.time()) - self._started_at, 3) if self._started_at else 0,
            "counts": self.counts(),
            "source": {"type": self._recipe.source.type, "report": self.source.report.as_dict()},
            "sink": {"type": self._sink_type, "report": self._sink_report.as_dict()},
        }

    def progress(self) -> str:
        return "{records_read:,} records read, {records_written:,} written, {failures:,} failures".format(
            **self.counts()
        )

    def summary(self) -> str:
        return summary.summarise(self.report())

    def pretty_print_summary(self, warnings_as_failure: bool = False) -> int:
        """Print the summary, and return the exit code that the run deserves."""
        # Standard output carries the console sink's records.
        print(self.summary(), file=sys.stderr if self._sink_type == "console" else sys.stdout)
        with suppress(DeliveryError):
            self.raise_from_status(warnings_as_failure)
            return 0
        return 1

    def raise_from_status(self, raise_warnings: bool = False) -> None:
        """Raise a DeliveryError unless the run read everything and delivered all of it."""
        kind = "warning" if self._status == "SUCCESS" else "failure"
        if kind == "failure" or (raise_warnings and self.counts()["warnings"]):
            report = self.report()
            first = summary.first_problem(report, kind)
            raise DeliveryError(summary.outcome(report) + (f" The first {kind}: {first}" if first else ""))

    @property
    def _sink_report(self) -> SinkReport:
        return self.sink.report if self.sink else SinkReport()

    @property
    def _status(self) -> str:
        if not self._ended_at:
            return "RUNNING" if self._started_at else "PENDING"
        return "CANCELLED" if self._was_stopped else "FAILURE" if self.counts()["failures"] else "SUCCESS"

    def _stale_entities(self) -> StaleEntities | None:
        config = self.source.config.stateful_ingestion
        if not (config and config.enabled and config.remove_stale_metadata):
            return None
        from airflow_provider_metahub.ingestion.state.stale import StaleEntities

        return StaleEntities(self.source, config)

    def _stamp(self) -> dict[str, Any] | None:
        flags, name = self._recipe.flags or Flags.model_construct(), self.ctx.pipeline_name
        named = {"pipelineName": name} if name and flags.set_system_metadata_pipeline_name else {}
        return {"runId": self.ctx.run_id, **named} if flags.set_system_metadata else None

    def _work(self, finished: threading.Event) -> None:
        try:
            self._transfer.run()
        finally:
            finished.set()

    def _wait(self, finished: threading.Event, on_progress: Callable[[Pipeline], None] | None) -> None:
        logged_at = time.monotonic()
        while not finished.wait(_TICK_SECONDS):
            now = time.monotonic()
            is_overdue = self._stopped_at and now > self._stopped_at + _SOURCE_GRACE_SECONDS
            if is_overdue and not self._sink_report.pending_requests:
                return
            if on_progress:
                on_progress(self)
            elif now > logged_at + _PROGRESS_LOG_SECONDS:
                logged_at = now
                log.info("%s", self.progress())

    def _finish(self) -> None:
        if self.sink:
            self._attempt("sink", self.sink.close)
        if self.ctx.client:
            self.ctx.client.close()
        self._ended_at, self._was_stopped = time.time(), bool(self._stopped_at)
        seconds = 1 if self._was_stopped else 10
        self._attempt("ingestion history", lambda: self._reporting.record_history(self.report(), seconds))
        self._attempt("report", lambda: self._reporting.write_files(self.report()))

    def _attempt(self, what: str, step: Callable[[], None]) -> None:
        try:
            step()
        except MetahubError as error:
            self.source.report.fail(what, error)


def _check(recipe: Mapping[str, Any]) -> Recipe:
    expanded = expand_variables(recipe)
    register_secret(*secrets_in(expanded))
    return parse_recipe(expanded)


def _open_client(recipe: Recipe, of_sink: RestConfig | None) -> MetahubClient | None:
    server = RestConfig.parse(recipe.datahub_api, "datahub_api") if recipe.datahub_api else of_sink
    if server is None:
        return None
    from airflow_provider_metahub.transport import MetahubClient

    return MetahubClient.from_config(server)
