"""Writes to DataHub's proposal topic."""

import atexit
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import InvalidRecordError, MetahubError
from airflow_provider_metahub.model.intake import to_proposals
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.emitter import EmitCallback, Failure, raise_first
from airflow_provider_metahub.transport.kafka.config import KafkaEmitterConfig
from airflow_provider_metahub.transport.kafka.publisher import Publisher

_MAX_ERRORS_KEPT = 100
# Someone who pressed Ctrl-C, or an Airflow that ends a task, does not wait out an outage.
_INTERRUPTED_SECONDS = 2


class MetahubKafkaEmitter(Closing):
    """Queues records and sends them in the background. `config` and `options` are those of a `datahub-kafka` sink.

    Callbacks run within a later `emit`, `flush` or `close`. After an outage that outlasts `retry_deadline_sec`,
    every record fails at once until the next `flush`.
    """

    def __init__(self, config: KafkaEmitterConfig | dict[str, Any] | None = None, **options: Any) -> None:
        self.config = KafkaEmitterConfig.parse(dict(config or {}) | options, "Kafka emitter")
        self._publisher = Publisher(self.config)
        self._unlimited = Deadline(math.inf)
        self._unheard: dict[MetahubError, None] = {}
        atexit.register(self.close)

    def __exit__(self, *raised: object) -> None:
        if any(isinstance(one, BaseException) and not isinstance(one, Exception) for one in raised):
            self._unlimited.shorten(_INTERRUPTED_SECONDS)
        self.close()

    def emit(self, item: object, callback: EmitCallback | None = None) -> None:
        """Queue one record. `callback(error, message)` is called once; without one, `flush` raises its failure."""
        self._submit(item, callback)
        self._publisher.send_held(self._unlimited)
        self._publisher.serve()

    def _submit(self, item: object, callback: EmitCallback | None) -> None:
        try:
            proposals = to_proposals(item)
        except InvalidRecordError as error:
            if callback is None:
                raise
            callback(error, str(error))
            return
        if callback and not proposals:
            callback(None, "success")
        done = partial(_collect, [], len(proposals), callback) if callback else self._keep
        for proposal in proposals:
            self._publisher.submit(proposal, done, self._unlimited)

    def emit_all(self, items: Iterable[object]) -> None:
        """Send records and flush. The good ones are delivered before the first failure is raised."""
        for item in items:
            try:
                self._submit(item, None)
                self._publisher.serve()
            except InvalidRecordError as error:
                self._keep(error)
        self.flush()

    def deliver(self, proposals: Sequence[Proposal], deadline: Deadline | None) -> list[Failure]:
        """Return what failed, in order."""
        deadline = deadline or self._unlimited
        outcomes: dict[int, MetahubError | None] = {}
        for place, proposal in enumerate(proposals):
            self._publisher.submit(proposal, partial(outcomes.__setitem__, place), deadline)
        self._settle(deadline)
        return [Failure(proposal, error) for place, proposal in enumerate(proposals) if (error := outcomes[place])]

    def flush(self) -> None:
        """Wait for the broker's acknowledgements, and raise if a record that had no callback has failed."""
        self._settle(self._unlimited)
        unheard, self._unheard = self._unheard, {}
        raise_first(unheard)

    def close(self) -> None:
        atexit.unregister(self.close)
        try:
            self.flush()
        finally:
            self._publisher.close()

    def _settle(self, limit: Deadline) -> None:
        self._publisher.flush(limit)
        self._publisher.halt = None

    def _keep(self, error: MetahubError | None) -> None:
        if error and len(self._unheard) < _MAX_ERRORS_KEPT:
            self._unheard[error] = None


def _collect(
    outcomes: list[MetahubError | None], expected: int, callback: EmitCallback, outcome: MetahubError | None
) -> None:
    """One call for a record that was split into several proposals."""
    outcomes.append(outcome)
    if len(outcomes) == expected:
        error = next(filter(None, outcomes), None)
        callback(error, str(error or "success"))
