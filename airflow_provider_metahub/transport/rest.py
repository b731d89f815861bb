"""Writes to DataHub over Rest.li or OpenAPI, so that one bad record never takes good ones with it."""

import logging
from collections import deque
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import (
    AuthenticationError,
    InvalidRecordError,
    MetahubError,
    RejectedError,
    ServerFaultError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.model.intake import to_proposals
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport import routes
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.emitter import EmitCallback, Failure, about, raise_first
from airflow_provider_metahub.transport.http import HttpSession, Response, WebPageError
from airflow_provider_metahub.transport.routes import Batch, Route
from airflow_provider_metahub.transport.server import check_token, inspect_server
from airflow_provider_metahub.transport.settings import EmitMode, RestConfig
from airflow_provider_metahub.transport.tracing import await_writes, trace_id

log = logging.getLogger(__name__)

# Escaping adds up to a fifth, which keeps a request under the 15 MiB at which the official client splits.
MAX_BATCH_BYTES = 12 * 1024 * 1024
# When this many entities in a row get a 500, the fault is the server's, even though its reads work.
MAX_FAULTED_ENTITIES = 3


class MetahubRestEmitter(Closing):
    """Sends records from the calling thread. `options` are those of a `datahub-rest` sink's connection."""

    def __init__(self, server: str | None = None, token: str | None = None, **options: Any) -> None:
        server = server or options.pop("gms_server", None)
        self._open(RestConfig.parse({"server": server, "token": token, **options}, "REST emitter"))

    @classmethod
    def from_config(cls, config: RestConfig) -> Self:
        emitter = cls.__new__(cls)
        emitter._open(config)
        return emitter

    def _open(self, config: RestConfig) -> None:
        self.config = config
        self._mode = config.emit_mode or EmitMode.SYNC_PRIMARY
        self._session = HttpSession(config)
        self._max_batch_bytes = MAX_BATCH_BYTES
        self._faulted_urns: set[str] = set()
        self._warned_of_tracing = False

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
        waiting = deque(routes.plan(sendable, self.config.endpoint, self._max_batch_bytes, batched))
        while waiting:
            batch = waiting.popleft()
            try:
                failures += self._send(batch, deadline or self._deadline())
            except RejectedError as error:
                if len(batch.proposals) == 1 and batch.route is not Route.RESTLI_BATCH:
                    failures.append(Failure(batch.proposals[0], about(batch.proposals[0], error)))
                    if error.status == 500:
                        self._faulted_urns.add(batch.proposals[0].urn)
                else:
                    waiting.extendleft(reversed(self._halve(batch, error)))
            except (UnavailableError, AuthenticationError) as error:
                failures += [Failure(proposal, error) for unsent in (batch, *waiting) for proposal in unsent.proposals]
                break
        if len(failures) > 1:
            places = {id(proposal): place for place, proposal in enumerate(proposals)}
            failures.sort(key=lambda failure: places[id(failure.proposal)])
        return failures

    def _deadline(self) -> Deadline:
        return Deadline(self.config.retry_deadline_sec)

    def _halve(self, batch: Batch, error: RejectedError) -> list[Batch]:
        route, proposals = batch
        if error.status == 413 and len(proposals) > 1:
            # Learn a proxy's limit, but not from one outsized record, which says nothing about batches.
            sizes = [routes.size_of(proposal) for proposal in proposals]
            if max(sizes) < sum(sizes) / 2:
                self._max_batch_bytes = min(self._max_batch_bytes, sum(sizes) // 2)
        middle = len(proposals) // 2
        # A lone record takes the single route, which also serves servers too old for batches.
        return [
            Batch(Route.RESTLI_SINGLE if route is Route.RESTLI_BATCH and len(half) == 1 else route, half)
            for half in (proposals[:middle], proposals[middle:])
            if half
        ]

    def _send(self, batch: Batch, deadline: Deadline) -> list[Failure]:
        request = routes.build_request(batch, self.config.endpoint, self._mode)
        try:
            response = self._request(request, deadline)
        except ServerFaultError:
            if deadline.max_attempts:
                raise
            response = self._session.backoff(deadline).call(partial(self._request_if_healthy, request, deadline))
        except RejectedError as error:
            if error.status in (404, 405) and batch.route is not Route.DELETE:
                self._check_address(batch, error, deadline)
            raise
        except WebPageError:
            inspect_server(self._session, deadline)
            raise
        self._faulted_urns.clear()
        skipped = _skipped(batch, response)
        if self._mode is not EmitMode.ASYNC_WAIT or batch.route is Route.DELETE:
            return skipped
        lost = {id(failure.proposal) for failure in skipped}
        return skipped + self._confirm([one for one in batch.proposals if id(one) not in lost], response, deadline)

    def _request(self, request: routes.Request, deadline: Deadline) -> Response:
        return self._session.request(
            request.method, request.path, body=request.body, deadline=deadline, expect=request.reply
        )

    def _request_if_healthy(self, request: routes.Request, deadline: Deadline) -> Response:
        """After repeated 500s: while a plain read fails too it is an outage, and otherwise the request's fault."""
        once = Deadline(deadline.remaining, max_attempts=1, within=deadline)
        try:
            check_token(self._session, once)
        except ServerFaultError as error:
            raise UnavailableError(str(error)) from None
        try:
            return self._request(request, once)
        except ServerFaultError as error:
            is_outage = len(self._faulted_urns) >= MAX_FAULTED_ENTITIES
            raise (UnavailableError(str(error)) if is_outage else RejectedError(str(error), 500)) from None

    def _check_address(self, batch: Batch, error: RejectedError, deadline: Deadline) -> None:
        info = inspect_server(self._session, deadline)
        if batch.route in (Route.RESTLI_BATCH, Route.RESTLI_SINGLE):
            raise WrongAddressError(f"writes do not reach the metadata server: {error}")
        if not info.supports_openapi:
            raise WrongAddressError(f"DataHub {info.version} is too old for OpenAPI writes; use 'endpoint: RESTLI'")

    def _confirm(self, proposals: list[Proposal], response: Response, deadline: Deadline) -> list[Failure]:
        if trace := trace_id(response):
            failures = await_writes(self._session, trace, proposals, deadline)
            return [
                Failure(one, about(one, error) if isinstance(error, RejectedError) else error)
                for one, error in failures
            ]
        if not self._warned_of_tracing:
            self._warned_of_tracing = True
            log.warning("%s gave no trace id, so ASYNC_WAIT confirms no more than ASYNC", self.config.server)
        return []


def _is_too_large(proposal: Proposal) -> bool:
    return len(proposal.value or b"") > routes.MAX_ASPECT_BYTES


def _too_large(proposal: Proposal) -> RejectedError:
    reason = f"it has {len(proposal.value or b''):,} bytes, and DataHub takes at most {routes.MAX_ASPECT_BYTES:,}"
    return about(proposal, RejectedError(reason, 413))


def _skipped(batch: Batch, response: Response) -> list[Failure]:
    """OpenAPI passes over an aspect name that it does not know, which shows only as a gap in its reply."""
    doubtful = [proposal for proposal in batch.proposals if not proposal.fully_checked]
    if not doubtful or batch.route not in (Route.OPENAPI_UPSERT, Route.OPENAPI_PATCH) or response.value is None:
        return []
    written = {(entity.get("urn"), name) for entity in response.value for name in entity}
    error = RejectedError("the server does not know this aspect")
    return [Failure(one, about(one, error)) for one in doubtful if (one.urn, one.aspect_name) not in written]
