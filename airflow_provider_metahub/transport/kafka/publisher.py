"""Accounts for every proposal between its caller and the broker's acknowledgement."""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow_provider_metahub._forks import abandon, on_fork
from airflow_provider_metahub.errors import DeliveryError, MetahubError, RejectedError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport import backlog, queueing
from airflow_provider_metahub.transport.deadline import POLL_SECONDS, Deadline
from airflow_provider_metahub.transport.emitter import about
from airflow_provider_metahub.transport.kafka.config import KafkaEmitterConfig
from airflow_provider_metahub.transport.kafka.encoding import ProposalEncoder
from airflow_provider_metahub.transport.kafka.errors import TOO_LARGE
from airflow_provider_metahub.transport.kafka.producer import TopicProducer
from airflow_provider_metahub.transport.kafka.registry import SchemaRegistry
from airflow_provider_metahub.transport.settings import RestConfig

if TYPE_CHECKING:
    from airflow_provider_metahub.transport.kafka.detour import Detour

log = logging.getLogger(__name__)

Done = Callable[[MetahubError | None], None]

# A poll for every record would cost as much as sending it.
_SERVE_SECONDS = 0.01
_RISK = (
    "If DataHub cannot apply such a record, nothing will say so, and it may drop up to 500 others with it, other "
    "clients' too. Set 'rest_fallback' to have these records written synchronously."
)


class Publisher:
    """Calls each proposal's `done` once, from within `serve` or `flush`. Threads may share it.

    A failure that is not one record's own sets `halt`. All that waits fails with it, and so does all that follows
    until `halt` is cleared, so that no later change to an entity overtakes an earlier one.

    What the server might be unable to apply goes over REST if it can. Otherwise `warn` is told, once for each kind.
    """

    def __init__(self, config: KafkaEmitterConfig, warn: Callable[[str], None] = log.warning) -> None:
        self.halt: MetahubError | None = None
        self._config = config
        self._warn, self._warned = warn, set[str]()
        self._registry = SchemaRegistry(config.connection)
        self._encoder: ProposalEncoder | None = None
        self._producer: TopicProducer | None = None
        self._numbers = itertools.count()
        self._next_poll = 0.0
        self._is_closed = False
        self._start_empty()
        # Now, so that bad settings are refused before any record is read.
        self._connect()
        on_fork(self._leave_parent)

    def submit(self, proposal: Proposal, done: Done, limit: Deadline) -> None:
        """Blocks while the queue is full. If this raises, the proposal was not taken."""
        if self._is_closed:
            raise DeliveryError("the emitter is closed")
        with self._lock:
            outcome = self.halt
            if outcome is None:
                try:
                    self._route(proposal, done, limit)
                    return
                except RejectedError as error:
                    outcome = about(proposal, error)
                except MetahubError as error:
                    self._give_up(error)
                    outcome = error
            self._outcomes.append((done, outcome))

    def serve(self) -> None:
        """Call back for what has finished, without waiting."""
        if not self._outcomes and time.monotonic() < self._next_poll:
            return
        with self._lock:
            self._next_poll = time.monotonic() + _SERVE_SECONDS
            self._poll(0)
            self._call_back()

    def send_held(self, limit: Deadline) -> None:
        """Send what waits to go over REST. Otherwise that happens only within a later `submit` or `flush`."""
        with self._lock:
            self._take_detour(limit)

    def flush(self, limit: Deadline) -> None:
        with self._lock:
            # A callback may submit more.
            while self._pending or self._outcomes or self._detour:
                self._take_detour(limit)
                self._wait_until(lambda: not self._pending, limit, hurry=True)
                self._call_back()

    def close(self) -> None:
        """Fails what an interrupted flush has left."""
        with self._lock:
            self._is_closed = True
            self._give_up(DeliveryError("sending was interrupted before Kafka acknowledged the record"))
            self._registry.close()
            self._call_back()

    def _leave_parent(self) -> None:
        abandon(self._producer)
        self._producer = None
        self._start_empty()

    def _start_empty(self) -> None:
        self._lock = threading.RLock()
        self._detour: Detour | None = None
        self._pending: dict[int, tuple[Proposal, Done]] = {}
        self._reports: deque[tuple[int, Any]] = deque()
        self._outcomes: deque[tuple[Done, MetahubError | None]] = deque()

    def _connect(self) -> TopicProducer:
        if self._producer is None:
            self._producer = TopicProducer(self._config.connection, self._config.proposal_topic)
        return self._producer

    def _route(self, proposal: Proposal, done: Done, limit: Deadline) -> None:
        if self._detour and self._detour.is_due:
            self._take_detour(limit)
            if self.halt:
                raise self.halt
        if refusal := queueing.certain_refusal(proposal):
            raise refusal
        risk, rest = queueing.risk_of(proposal), self._config.rest_fallback
        if rest and (risk or (self._detour and self._detour.precedes(proposal))):
            self._hold(proposal, done, rest)
            return
        if proposal.change_type == "DELETE":
            raise RejectedError("a delete needs REST; set 'rest_fallback'")
        if risk and not _cannot_fail(proposal) and risk not in self._warned:
            self._warned.add(risk)
            self._warn(f"Queued {risk}, first for {proposal.urn}. {_RISK}")
        try:
            self._enqueue(backlog.remember(rest.server, proposal) if rest else proposal, done, limit)
        except RejectedError as error:
            backlog.forget(rest.server if rest else "", [proposal])
            if not (rest and error.status == TOO_LARGE):
                raise
            self._hold(proposal, done, rest)

    def _enqueue(self, proposal: Proposal, done: Done, limit: Deadline) -> None:
        message = (self._encoder or self._load_encoder(limit)).encode(proposal)
        number = next(self._numbers)
        try:
            while not self._connect().produce(proposal.urn, message, partial(_report, self._reports, number)):
                self._wait_for_room(limit)
        except RejectedError as error:
            if error.status != TOO_LARGE:
                raise
            raise RejectedError(f"it has {len(message):,} bytes: {error}", TOO_LARGE) from None
        self._pending[number] = proposal, done

    def _hold(self, proposal: Proposal, done: Done, rest: RestConfig) -> None:
        from airflow_provider_metahub.transport.kafka.detour import Detour

        self._detour = self._detour or Detour(rest)
        self._detour.hold(proposal, done)

    def _take_detour(self, limit: Deadline) -> None:
        if not self._detour:
            return
        outcomes = self._detour.send(partial(self._enqueue_now, limit=limit), self._patience(limit))
        self._outcomes.extend(outcomes)
        if outage := next((error for _, error in outcomes if error and not isinstance(error, RejectedError)), None):
            self._give_up(outage)

    def _enqueue_now(self, proposals: list[Proposal], limit: Deadline) -> None:
        """Also sends on what waits in the producer, which the server is about to be asked for."""
        for proposal in proposals:
            self._enqueue(proposal, lambda _: None, limit)
        self._wait_until(lambda: not self._pending, limit, hurry=True)
        if self.halt:
            raise self.halt

    def _wait_for_room(self, limit: Deadline) -> None:
        if not (waiting := len(self._pending)):
            raise RejectedError("it exceeds queue.buffering.max.kbytes", TOO_LARGE)
        self._wait_until(lambda: len(self._pending) < waiting, limit)
        if self.halt:
            raise self.halt

    def _load_encoder(self, limit: Deadline) -> ProposalEncoder:
        deadline = self._patience(limit)
        schema_id = self._registry.writer_id(self._config.proposal_topic, deadline)
        self._encoder = ProposalEncoder(schema_id, self._registry.schema(schema_id, deadline))
        return self._encoder

    def _patience(self, limit: Deadline) -> Deadline:
        return Deadline(self._config.retry_deadline_sec, limit.max_attempts, within=limit)

    def _wait_until(self, is_over: Callable[[], bool], limit: Deadline, hurry: bool = False) -> None:
        """Give up when nothing was acknowledged for a whole deadline."""
        patience = self._patience(limit)
        while self._producer and not is_over():
            waiting, seconds = len(self._pending), min(POLL_SECONDS, patience.remaining)
            self._poll(seconds, hurry)
            if len(self._pending) < waiting:
                patience = self._patience(limit)
            elif self._producer and not seconds:
                self._give_up(self._producer.outage())

    def _poll(self, seconds: float, hurry: bool = False) -> None:
        if not (producer := self._producer):
            return
        fatal = None
        try:
            producer.poll(seconds, hurry)
        except MetahubError as error:
            fatal = error
        while self._reports:
            number, report = self._reports.popleft()
            problem = None if report is None else producer.errors.translate(report)
            if problem is not None and not isinstance(problem, RejectedError):
                fatal = fatal or problem
            elif write := self._pending.pop(number, None):
                proposal, done = write
                self._outcomes.append((done, about(proposal, problem) if problem else None))
        if fatal:
            self._give_up(fatal)

    def _give_up(self, error: MetahubError) -> None:
        self.halt = error
        self._outcomes.extend((done, error) for _, done in self._pending.values())
        self._pending.clear()
        self._outcomes.extend((done, error) for _, done in (self._detour.release() if self._detour else ()))
        if self._producer:
            self._producer.purge()
            self._producer = None

    def _call_back(self) -> None:
        # Never from within librdkafka's own callback, where a caller that writes again would break the client.
        while self._outcomes:
            done, outcome = self._outcomes.popleft()
            done(outcome)


def _cannot_fail(proposal: Proposal) -> bool:
    is_skipped_quietly = proposal.change_type.startswith("CREATE") and proposal.headers == {"If-None-Match": "*"}
    return proposal.fully_checked and (proposal.always_applies or is_skipped_quietly)


def _report(reports: deque[tuple[int, Any]], number: int, error: Any, _message: Any) -> None:
    reports.append((number, error))
