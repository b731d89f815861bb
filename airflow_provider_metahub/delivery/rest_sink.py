"""The `datahub-rest` sink."""

import atexit
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from airflow_provider_metahub.config.base import Choice
from airflow_provider_metahub.delivery.context import PipelineContext
from airflow_provider_metahub.delivery.lanes import Lanes, Limits
from airflow_provider_metahub.delivery.sink import Done, Outcome, Sink, SinkConfig, Unchanged
from airflow_provider_metahub.delivery.window import Window
from airflow_provider_metahub.errors import MetahubError, RejectedError, ServerFaultError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.rest import MetahubRestEmitter
from airflow_provider_metahub.transport.routes import MAX_BATCH_RECORDS
from airflow_provider_metahub.transport.settings import EmitMode, RestConfig


class RestSinkMode(Choice):
    """How the REST sink groups records into requests."""

    SYNC = "SYNC"  # one request a record, from the calling thread
    ASYNC = "ASYNC"  # one request a record, from several threads
    ASYNC_BATCH = "ASYNC_BATCH"  # batches, from several threads


class MetahubRestSinkConfig(RestConfig, SinkConfig):
    """`mode` says how records are sent. Every mode waits for the server's database, unless `emit_mode` is ASYNC."""

    mode: RestSinkMode = RestSinkMode.ASYNC_BATCH
    max_threads: Annotated[int, Field(gt=0, le=256)] = 15
    max_pending_requests: PositiveInt = 2000
    max_pending_bytes: PositiveInt = 64 * 1024 * 1024
    max_per_batch: Annotated[int, Field(gt=0, le=MAX_BATCH_RECORDS)] = 100
    skip_unchanged: bool = False
    refresh_interval_hours: Annotated[float, Field(ge=0)] = 12

    @model_validator(mode="after")
    def _check_skipping(self) -> Self:
        if self.skip_unchanged and self.emit_mode is EmitMode.ASYNC:
            raise ValueError("'skip_unchanged' cannot see what waits in the server's queue; leave 'emit_mode' out")
        return self


class MetahubRestSink(Sink):
    """Delivers over REST, in order for each entity.

    Once a request has outlasted `retry_deadline_sec`, or the token is refused, the sink sends nothing more and
    saves every further record as failed. A run so ends after one deadline, and the saved records stay in order.
    """

    config_class = MetahubRestSinkConfig

    def __init__(self, config: MetahubRestSinkConfig, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self.config = config
        self.report.queued = config.emit_mode is EmitMode.ASYNC
        self._open_emitter = partial(MetahubRestEmitter.from_config, config)
        self._halt: MetahubError | None = None
        self._compares = config.skip_unchanged
        # Made now in every mode, so that a bad certificate file or proxy is refused before any record is read.
        self._inline = self._open_emitter()
        self._lanes, self._window = self._make_lanes(), Window(self.config.timeout_sec)
        atexit.register(self.close)

    def flush(self) -> None:
        self._lanes.flush()

    def _submit(self, proposal: Proposal, done: Done) -> None:
        if self.config.mode is RestSinkMode.SYNC:
            done(self._send(self._inline, [proposal])[0])
        else:
            self._lanes.submit(proposal, done)

    def _close(self) -> None:
        atexit.unregister(self.close)
        self._lanes.close()
        self._inline.close()

    def _make_lanes(self) -> Lanes:
        config = self.config
        batch_records = config.max_per_batch if config.mode is RestSinkMode.ASYNC_BATCH else 1
        limits = Limits(config.max_threads, batch_records, config.max_pending_requests, config.max_pending_bytes)
        return Lanes(limits, self._open_emitter, self._send)

    def _leave_parent(self) -> None:
        super()._leave_parent()
        self._lanes, self._window = self._make_lanes(), Window(self.config.timeout_sec)

    def _send(self, emitter: MetahubRestEmitter, proposals: list[Proposal]) -> Sequence[Outcome]:
        if not (self._compares and (skipped := self._unchanged(emitter, proposals))):
            return self._write(emitter, proposals)
        others = [one for index, one in enumerate(proposals) if index not in skipped]
        outcomes = iter(self._write(emitter, others) if others else ())
        return [Unchanged() if index in skipped else next(outcomes) for index in range(len(proposals))]

    def _unchanged(self, emitter: MetahubRestEmitter, proposals: list[Proposal]) -> set[int]:
        """Whatever cannot be compared is sent."""
        from airflow_provider_metahub.delivery.unchanged import unchanged_among

        seconds, deadline = self.config.refresh_interval_hours * 3600, self._deadline()
        try:
            return set() if self._halt else unchanged_among(proposals, emitter._client, seconds, deadline)
        except (RejectedError, ServerFaultError) as error:
            with self._lock:
                if self._compares and getattr(error, "status", None) in (403, 404, 405):
                    self._compares = False
                    self.report.add_warning("skip_unchanged", f"all is sent, as the catalog cannot be read: {error}")
        except MetahubError as error:
            self._give_up(error)
        return set()

    def _write(self, emitter: MetahubRestEmitter, proposals: list[Proposal]) -> Sequence[Outcome]:
        with self._window.holding(len(proposals)):
            return [self._halt] * len(proposals) if self._halt else self._deliver(emitter, proposals)

    def _deliver(self, emitter: MetahubRestEmitter, proposals: list[Proposal]) -> list[Exception | None]:
        if batched := self.config.mode is RestSinkMode.ASYNC_BATCH:
            with self._lock:
                self.report.async_batches_prepared += 1
        if not (failures := emitter.deliver(proposals, self._deadline(), batched)):
            return [None] * len(proposals)
        if fatal := next((error for _, error in failures if not isinstance(error, RejectedError)), None):
            self._give_up(fatal)
        errors = {id(one): error if isinstance(error, RejectedError) else self._halt for one, error in failures}
        return [errors.get(id(proposal)) for proposal in proposals]

    def _deadline(self) -> Deadline:
        return Deadline(self.config.retry_deadline_sec, within=self._lifetime)

    def _give_up(self, error: MetahubError) -> None:
        with self._lock:
            self._halt = self._halt or error
            self.stop(0)
