"""The REST emitter: which records go into DataHub's queue, and which are written at once."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import InvalidRecordError, MetahubError, RejectedError
from airflow_provider_metahub.model.intake import to_proposals
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport import backlog, queueing, routes
from airflow_provider_metahub.transport.client import MetahubClient
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.emitter import EmitCallback, Failure, about, raise_first
from airflow_provider_metahub.transport.patch_fitting import fit_to_stored
from airflow_provider_metahub.transport.rest_batches import BatchSender
from airflow_provider_metahub.transport.server import check_token, inspect_server
from airflow_provider_metahub.transport.settings import EmitMode, Endpoint, RestConfig

# The server's queue takes messages of 5 MiB.
_MAX_QUEUED_BYTES = 5_000_000


class MetahubRestEmitter(Closing):
    """Sends records from the calling thread. `options` are those of a `datahub-rest` sink's connection."""

    def __init__(self, server: str | None = None, token: str | None = None, **options: Any) -> None:
        server = server or options.pop("gms_server", None)
        self._open(RestConfig.parse({"server": server, "token": token, **options}, "REST emitter"))

    @classmethod
    def from_config(cls, config: RestConfig, max_batch_records: int = routes.MAX_BATCH_RECORDS) -> Self:
        emitter = cls.__new__(cls)
        emitter._open(config, max_batch_records)
        return emitter

    def _open(self, config: RestConfig, max_batch_records: int = routes.MAX_BATCH_RECORDS) -> None:
        self.config = config
        self._mode = config.emit_mode or EmitMode.SYNC_PRIMARY
        # Only OpenAPI's replies name a trace.
        if self._mode is EmitMode.ASYNC_WAIT and config.endpoint is Endpoint.RESTLI:
            self._mode = EmitMode.SYNC_PRIMARY
        self._client = MetahubClient.from_config(config)
        self._session = self._client.session
        self._sender = BatchSender(config, self._session, max_batch_records)

    def close(self) -> None:
        self._session.close()

    def flush(self) -> None:
        """Nothing waits here: `emit` returns only when its record is delivered or has failed."""

    def emit(self, item: object, callback: EmitCallback | None = None) -> None:
        """Send one record. `callback(error, message)` is called once; without one, a failure raises."""
        try:
            proposals = to_proposals(item)
            raise_first(error for _, error in self.deliver(proposals, self._deadline(), batched=len(proposals) > 1))
        except MetahubError as error:
            if callback is None:
                raise
            callback(error, str(error))
        else:
            if callback:
                callback(None, "success")

    def emit_all(self, items: Iterable[object]) -> None:
        """Send records in batches. The good ones are delivered before the first failure is raised."""
        proposals: list[Proposal] = []
        invalid: list[InvalidRecordError] = []
        for item in items:
            try:
                proposals += to_proposals(item)
            except InvalidRecordError as error:
                invalid.append(error)
        raise_first([*invalid, *(error for _, error in self.deliver(proposals, None))])

    # The official SDK's names, so that a script moves over by changing its imports.
    emit_mcp = emit_mce = emit
    emit_mcps = emit_all

    def test_connection(self) -> None:
        """Raise unless the address is a metadata server that takes the token."""
        once = Deadline(self.config.retry_deadline_sec, max_attempts=1)
        inspect_server(self._session, once)
        check_token(self._session, once)

    def deliver(self, proposals: Sequence[Proposal], deadline: Deadline | None, batched: bool = True) -> list[Failure]:
        """Return what failed, in order. With no deadline, each request has the configured one."""
        failures = [Failure(proposal, _too_large(proposal)) for proposal in proposals if _is_too_large(proposal)]
        sendable = [proposal for proposal in proposals if not _is_too_large(proposal)] if failures else proposals
        if self._mode in (EmitMode.ASYNC, EmitMode.ASYNC_WAIT):
            failures += self._queue_what_is_safe(sendable, deadline, batched)
        else:
            failures += self._write(sendable, self._mode, deadline, batched)
        if len(failures) > 1:
            places = {id(proposal): place for place, proposal in enumerate(proposals)}
            failures.sort(key=lambda failure: places[id(failure.proposal)])
        return failures

    def deliver_behind_queue(
        self,
        proposals: Sequence[Proposal],
        enqueue: Callable[[list[Proposal]], None],
        deadline: Deadline | None,
        batched: bool = True,
    ) -> list[Failure]:
        """Write synchronously, after what this process has queued. For the provider's own use."""
        try:
            backlog.await_turn(proposals, self._client, enqueue, deadline or self._deadline())
        except MetahubError as error:
            return [Failure(proposal, error) for proposal in proposals]
        return self._write(proposals, EmitMode.SYNC_PRIMARY, deadline, batched)

    def _queue_what_is_safe(
        self, proposals: Sequence[Proposal], deadline: Deadline | None, batched: bool
    ) -> list[Failure]:
        places = queueing.Places()
        for proposal in filter(_is_risky, proposals):
            places.note(proposal)
        direct = [proposal for proposal in proposals if places.holds(proposal)]
        queued = [proposal for proposal in proposals if not places.holds(proposal)]
        failures = self.deliver_behind_queue(direct, partial(self._enqueue, deadline=deadline), deadline, batched)
        if outage := next((error for _, error in failures if not isinstance(error, RejectedError)), None):
            return failures + [Failure(proposal, outage) for proposal in queued]
        stamped = [backlog.remember(self.config.server, proposal) for proposal in queued]
        refused = self._sender.send(stamped, self._mode, deadline, batched)
        backlog.forget(self.config.server, (failure.proposal for failure in refused))
        return failures + _of_originals(refused, stamped, queued)

    def _enqueue(self, proposals: list[Proposal], deadline: Deadline | None) -> None:
        raise_first(error for _, error in self._sender.send(proposals, EmitMode.ASYNC, deadline, True))

    def _write(
        self, proposals: Sequence[Proposal], mode: EmitMode, deadline: Deadline | None, batched: bool
    ) -> list[Failure]:
        try:
            fitted = fit_to_stored(proposals, self._client, deadline or self._deadline())
        except MetahubError as error:
            return [Failure(proposal, error) for proposal in proposals]
        return _of_originals(self._sender.send(fitted, mode, deadline, batched), fitted, proposals)

    def _deadline(self) -> Deadline:
        return Deadline(self.config.retry_deadline_sec)


def _of_originals(failures: list[Failure], sent: Sequence[Proposal], originals: Sequence[Proposal]) -> list[Failure]:
    by_sent = dict(zip(map(id, sent), originals, strict=True)) if failures else {}
    return [Failure(by_sent[id(proposal)], error) for proposal, error in failures]


def _is_risky(proposal: Proposal) -> bool:
    is_large = len(proposal.value or b"") > _MAX_QUEUED_BYTES
    return bool(is_large or queueing.risk_of(proposal) or queueing.certain_refusal(proposal))


def _is_too_large(proposal: Proposal) -> bool:
    return len(proposal.value or b"") > routes.MAX_ASPECT_BYTES


def _too_large(proposal: Proposal) -> RejectedError:
    reason = f"it has {len(proposal.value or b''):,} bytes, and DataHub takes at most {routes.MAX_ASPECT_BYTES:,}"
    return about(proposal, RejectedError(reason, 413))
