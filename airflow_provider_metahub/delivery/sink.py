"""What all sinks share: every record is counted, called back once, and saved if it fails."""

import logging
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, Self

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub._forks import on_fork
from airflow_provider_metahub.config.base import Config
from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.delivery.context import PipelineContext, RecordEnvelope, WriteCallback
from airflow_provider_metahub.delivery.failed_records import FailedRecords
from airflow_provider_metahub.delivery.report import SinkReport
from airflow_provider_metahub.errors import DeliveryError, InvalidRecordError
from airflow_provider_metahub.model.files import encode_line
from airflow_provider_metahub.model.intake import to_proposals
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline

log = logging.getLogger(__name__)


class Unchanged:
    """The outcome of a proposal that was not sent, since the catalog has the same."""


# None stands for a proposal that was written.
Outcome = Exception | Unchanged | None
Done = Callable[[Outcome], None]


class SinkConfig(Config):
    failed_records_dir: str | None = None


class Sink(Closing, ABC):
    """A subclass names its `config_class` and implements `_submit`; one that queues, `flush` and `_close` too."""

    config_class: ClassVar[type[SinkConfig]]

    def __init__(self, config: SinkConfig, ctx: PipelineContext) -> None:
        self.ctx = ctx
        self.report = SinkReport()
        # Endless until `stop`. Every wait of a subclass lies within it.
        self._lifetime = Deadline(math.inf)
        self._failed = FailedRecords(config.failed_records_dir, ctx.run_id)
        self._lock = threading.RLock()
        self._closed = False
        self._can_save = True
        on_fork(self._leave_parent)

    @classmethod
    def create(cls, config: Mapping[str, Any] | SinkConfig | None, ctx: PipelineContext) -> Self:
        return cls(cls.config_class.parse(config, "sink.config"), ctx)

    def __exit__(self, kind: Any = None, *_: object) -> None:
        if kind and not issubclass(kind, Exception):
            self.stop()
        self.close()

    @abstractmethod
    def _submit(self, proposal: Proposal, done: Done) -> None:
        """Start on one proposal, and call `done` once, from any thread. Raising means that it was not taken."""

    def flush(self) -> None:
        """Wait until every record so far is delivered or has failed."""

    def _close(self) -> None:
        """Release what the subclass owns."""

    def _leave_parent(self) -> None:
        """In a forked child. What is pending, and the file of what has failed, stay the parent's."""
        self._lock, self._failed.path, self.report.pending_requests = threading.RLock(), None, 0

    def get_report(self) -> SinkReport:
        return self.report

    def stop(self, drain_seconds: float = 10) -> None:
        """Give what is pending this long, and then save the rest as failed. Safe in a signal handler."""
        self._lifetime.shorten(drain_seconds)

    def close(self) -> None:
        """Flush and release. Failures do not raise here: they are in `report`."""
        if self._closed:
            return
        try:
            self.flush()
        except BaseException:
            # Interrupted while waiting: what is pending must still reach the failed-records file.
            self.stop(0)
            self.flush()
            raise
        finally:
            self._closed = True
            self._close()
            self._close_failed_records()

    def write(self, proposal: Proposal) -> None:
        """Queue a proposal whose outcome the report will tell. Blocks while the sink is full."""
        self._begin()
        self._start([(proposal, partial(self._finish, proposal))])

    def write_record_async(self, record_envelope: RecordEnvelope, write_callback: WriteCallback) -> None:
        """Queue any kind of record; the callback is called exactly once. Blocks while the sink is full."""
        self._begin()
        record = _Record(self, record_envelope, write_callback)
        try:
            proposals = to_proposals(record_envelope.record)
        except InvalidRecordError as error:
            record.done(None, error)
            return
        record.unfinished = max(1, len(proposals))
        self._start([(proposal, partial(record.done, proposal)) for proposal in proposals])
        if not proposals:
            record.done(None, None)

    def fail(self, workunit_id: str, error: Exception, proposal: Proposal | None = None) -> None:
        """Report and save a record that failed before it could be written."""
        with self._lock:
            self.report.total_records_failed += 1
            self._save(workunit_id, error, proposal)

    def _begin(self) -> None:
        if self._closed:
            raise DeliveryError("the sink is closed")
        with self._lock:
            self.report.pending_requests += 1

    def _start(self, writes: list[tuple[Proposal, Done]]) -> None:
        for index, (proposal, done) in enumerate(writes):
            try:
                self._submit(proposal, done)
            except BaseException as error:
                for _, abandoned in writes[index:]:
                    abandoned(error if isinstance(error, Exception) else DeliveryError("the run was interrupted"))
                raise

    def _finish(self, proposal: Proposal, outcome: Outcome) -> None:
        with self._lock:
            if isinstance(outcome, Exception):
                self._save(None, outcome, proposal)
            self._count(outcome)

    def _count(self, outcome: Outcome) -> None:
        self.report.pending_requests -= 1
        if outcome is None:
            self.report.total_records_written += 1
        elif isinstance(outcome, Unchanged):
            self.report.total_records_unchanged += 1
        else:
            self.report.total_records_failed += 1

    def _save(self, workunit_id: str | None, error: Exception, proposal: Proposal | None) -> None:
        reason = redact(str(error))
        urn, aspect, line = None, None, None
        if proposal:
            urn, aspect, line = proposal.urn, proposal.aspect_name, encode_line(proposal, error=reason)
        elif isinstance(error, InvalidRecordError):
            urn, aspect, line = error.urn, error.aspect_name, error.record and error.record + b"\n"
        workunit_id = workunit_id or f"{urn}-{aspect}"
        self.report.add_failure(workunit_id, urn, aspect, reason)
        if line:
            try:
                self._failed.add(line)
            except OSError as problem:
                self._cannot_save(workunit_id, problem)
            self.report.failed_records_file = self._failed.path

    def _close_failed_records(self) -> None:
        with self._lock:
            try:
                self._failed.close()
            except OSError as problem:
                self._cannot_save("failed records", problem)

    def _cannot_save(self, workunit_id: str, problem: OSError) -> None:
        self.report.add_warning(workunit_id, f"not saved for replay: {problem}")
        if self._can_save:
            self._can_save = False
            log.error("Failed records cannot be saved; set 'failed_records_dir' to a writable folder: %s", problem)


class _Record:
    """One record, which may be several proposals, and its one callback."""

    def __init__(self, sink: Sink, envelope: RecordEnvelope, callback: WriteCallback) -> None:
        self._sink = sink
        self._envelope = envelope
        self._callback = callback
        self._workunit_id = (envelope.metadata or {}).get("workunit_id")
        self._error: Exception | None = None
        self._has_written = False
        self.unfinished = 1

    def done(self, proposal: Proposal | None, outcome: Outcome) -> None:
        with self._sink._lock:
            if isinstance(outcome, Exception):
                self._error = self._error or outcome
                self._sink._save(self._workunit_id, outcome, proposal)
            self._has_written |= outcome is None
            self.unfinished -= 1
            if self.unfinished:
                return
            self._sink._count(self._error or (None if self._has_written else outcome))
        try:
            if self._error:
                self._callback.on_failure(self._envelope, self._error, {})
            else:
                self._callback.on_success(self._envelope, {})
        except Exception as problem:
            log.exception("A write callback raised")
            with self._sink._lock:
                self._sink.report.add_warning(
                    self._workunit_id or "callback", redact(f"the callback raised {problem!r}")
                )
