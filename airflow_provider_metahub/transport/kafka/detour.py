"""The changes that go over REST instead of Kafka, since the server might be unable to apply them."""

import time
from collections.abc import Callable

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.queueing import Places
from airflow_provider_metahub.transport.rest import MetahubRestEmitter
from airflow_provider_metahub.transport.routes import MAX_BATCH_RECORDS, size_of
from airflow_provider_metahub.transport.settings import RestConfig

Done = Callable[[MetahubError | None], None]

_MAX_BYTES = 8 * 2**20
_LINGER_SECONDS = 1


class Detour:
    """Gathers them, with the later changes that must stay behind them, since each turn waits for the server's queue."""

    def __init__(self, config: RestConfig) -> None:
        self._config = config
        self._start_empty()

    def __bool__(self) -> bool:
        return bool(self._held)

    @property
    def is_due(self) -> bool:
        is_full = len(self._held) >= MAX_BATCH_RECORDS or self._bytes > _MAX_BYTES
        return bool(self._held) and (is_full or time.monotonic() > self._due)

    def precedes(self, proposal: Proposal) -> bool:
        return self._places.holds(proposal)

    def hold(self, proposal: Proposal, done: Done) -> None:
        if not self._held:
            self._due = time.monotonic() + _LINGER_SECONDS
        self._held.append((proposal, done))
        self._places.note(proposal)
        self._bytes += size_of(proposal)

    def send(
        self, enqueue: Callable[[list[Proposal]], None], deadline: Deadline
    ) -> list[tuple[Done, MetahubError | None]]:
        """The outcome of each. Until it returns they stay held, so that an interrupt loses none."""
        with MetahubRestEmitter.from_config(self._config) as emitter:
            failures = emitter.deliver_behind_queue([one for one, _ in self._held], enqueue, deadline)
        errors = {id(proposal): error for proposal, error in failures}
        return [(done, errors.get(id(proposal))) for proposal, done in self.release()]

    def release(self) -> list[tuple[Proposal, Done]]:
        held = self._held
        self._start_empty()
        return held

    def _start_empty(self) -> None:
        self._held: list[tuple[Proposal, Done]] = []
        self._places, self._bytes, self._due = Places(), 0, 0.0
