"""The ordering engine: one entity always takes the same lane, and a lane sends one batch at a time."""

import logging
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from airflow_provider_metahub.delivery.sink import Done, Outcome
from airflow_provider_metahub.errors import DeliveryError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.rest import MetahubRestEmitter
from airflow_provider_metahub.transport.routes import size_of

log = logging.getLogger(__name__)

# How long a lane waits for its batch to fill while nobody is waiting for it.
LINGER_SECONDS = 0.5
_REFILL_SHARE = 0.9

Write = tuple[Proposal, Done]
Send = Callable[[MetahubRestEmitter, list[Proposal]], Sequence[Outcome]]


@dataclass(frozen=True)
class Limits:
    lanes: int
    batch_records: int
    pending_records: int
    pending_bytes: int


class _Lane:
    def __init__(self, lock: threading.Lock) -> None:
        self.queue: deque[Write] = deque()
        self.changed = threading.Condition(lock)
        self.thread: threading.Thread | None = None


class Lanes:
    """Each lane gets its thread, and its own emitter, with its first proposal. `send` gives each one's outcome."""

    def __init__(self, limits: Limits, open_emitter: Callable[[], MetahubRestEmitter], send: Send) -> None:
        self._limits = limits
        self._open_emitter, self._send = open_emitter, send
        self._lock = threading.Lock()
        self._finished = threading.Condition(self._lock)
        self._lanes = [_Lane(self._lock) for _ in range(limits.lanes)]
        self._flushing = 0
        self._blocked = 0
        self._sending = 0
        self._closing = False
        self._crash: DeliveryError | None = None
        self.pending_records = 0
        self.pending_bytes = 0

    def submit(self, proposal: Proposal, done: Done) -> None:
        """Blocks while the limits are reached. Raises if a lane has died."""
        size = size_of(proposal)
        lane = self._lanes[zlib.crc32(proposal.urn.encode()) % len(self._lanes)]
        with self._lock:
            if self._is_full(size):
                self._wait_for_room(size)
            if self._crash:
                raise self._crash
            if lane.thread is None:
                thread = threading.Thread(target=self._run, args=(lane,), name="metahub-sink", daemon=True)
                thread.start()
                lane.thread = thread
            lane.queue.append((proposal, done))
            self.pending_records += 1
            self.pending_bytes += size
            if len(lane.queue) in (1, self._limits.batch_records):
                lane.changed.notify()

    def flush(self) -> None:
        if self._is_in_callback():
            raise DeliveryError("a write callback cannot wait for its own sink")
        with self._lock:
            self._flushing += 1
            try:
                self._wake_all()
                self._finished.wait_for(lambda: not self.pending_records)
            finally:
                self._flushing -= 1

    def close(self) -> None:
        with self._lock:
            self._closing = True
            self._wake_all()
        for lane in self._lanes:
            if lane.thread and lane.thread is not threading.current_thread():
                lane.thread.join()

    def _is_in_callback(self) -> bool:
        return any(lane.thread is threading.current_thread() for lane in self._lanes)

    def _is_full(self, size: int) -> bool:
        too_large = self.pending_records > 0 and self.pending_bytes + size > self._limits.pending_bytes
        return too_large or self.pending_records >= self._limits.pending_records

    def _wait_for_room(self, size: int) -> None:
        # A callback that writes would otherwise wait for its own lane.
        if self._is_in_callback():
            return
        self._blocked += 1
        try:
            while self._is_full(size) and not self._crash:
                if not self._sending:
                    self._wake_all()
                self._finished.wait()
        finally:
            self._blocked -= 1

    def _wake_all(self) -> None:
        for lane in self._lanes:
            lane.changed.notify()

    def _take(self, lane: _Lane) -> list[Write]:
        """The next batch; an empty one when the lanes close."""
        with self._lock:
            lane.changed.wait_for(lambda: lane.queue or self._closing)
            due = time.monotonic() + LINGER_SECONDS
            while not self._is_ready(lane) and (remaining := due - time.monotonic()) > 0:
                lane.changed.wait(remaining)
            self._sending += 1
            return [lane.queue.popleft() for _ in range(min(len(lane.queue), self._limits.batch_records))]

    def _is_ready(self, lane: _Lane) -> bool:
        return len(lane.queue) >= self._limits.batch_records or bool(self._flushing or self._blocked or self._closing)

    def _run(self, lane: _Lane) -> None:
        emitter = None
        outcomes: Sequence[Outcome]
        while batch := self._take(lane):
            try:
                emitter = emitter or self._open_emitter()
                outcomes = [self._crash] * len(batch) if self._crash else self._send(emitter, [one for one, _ in batch])
            except Exception as error:
                log.exception("A sink thread failed")
                self._crash = DeliveryError(f"a sink thread failed: {error}")
                outcomes = [self._crash] * len(batch)
            self._complete(batch, outcomes)
        if emitter:
            emitter.close()

    def _complete(self, batch: list[Write], outcomes: Sequence[Outcome]) -> None:
        for (_, done), outcome in zip(batch, outcomes, strict=True):
            try:
                done(outcome)
            except BaseException as error:  # noqa: BLE001 - sys.exit() in a callback must not strand the queue
                self._crash = DeliveryError(f"a write callback raised {type(error).__name__}")
        with self._lock:
            self._sending -= 1
            self.pending_records -= len(batch)
            self.pending_bytes -= sum(size_of(proposal) for proposal, _ in batch)
            # Woken for each record, a blocked writer would cost as much as the request.
            if len(batch) > 1 or self.pending_records <= self._limits.pending_records * _REFILL_SHARE:
                self._finished.notify_all()
