"""Sends batches over Rest.li or OpenAPI, so that one bad record never takes good ones with it."""

import math
from collections import deque
from collections.abc import Sequence
from functools import partial

from airflow_provider_metahub.errors import (
    AuthenticationError,
    MetahubError,
    RejectedError,
    ServerFaultError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.model.urns import is_doubtful
from airflow_provider_metahub.transport import routes
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.emitter import Failure, about
from airflow_provider_metahub.transport.http import HttpSession, Response, WebPageError
from airflow_provider_metahub.transport.retries import SlowReplyError
from airflow_provider_metahub.transport.routes import Batch, Route
from airflow_provider_metahub.transport.server import check_token, entity_exists, inspect_server
from airflow_provider_metahub.transport.settings import EmitMode, Endpoint, RestConfig
from airflow_provider_metahub.transport.tracing import unconfirmed

# Escaping adds up to a fifth, which keeps a request under the 15 MiB at which the official client splits.
MAX_BATCH_BYTES = 12 * 1024 * 1024
# When this many entities in a row get a 500, the fault is the server's, even though its reads work.
MAX_FAULTED_ENTITIES = 3

_RESTLI = (Route.RESTLI_BATCH, Route.RESTLI_SINGLE)
_OPENAPI = (Route.OPENAPI_UPSERT, Route.OPENAPI_PATCH)


class BatchSender:
    def __init__(self, config: RestConfig, session: HttpSession, max_records: int) -> None:
        self._max_records = max_records
        self._config = config
        self._session = session
        self._max_batch_bytes = MAX_BATCH_BYTES
        self._faulted_urns: set[str] = set()
        self._has_patch_method = True

    def send(
        self, proposals: Sequence[Proposal], mode: EmitMode, deadline: Deadline | None, batched: bool
    ) -> list[Failure]:
        """Return what failed. With no deadline, each request has the configured one."""
        failures: list[Failure] = []
        waiting = deque(
            routes.plan(proposals, self._config.endpoint, self._max_batch_bytes, batched, self._max_records)
        )
        limit = None
        while waiting:
            batch = waiting.popleft()
            if batch.route is Route.OPENAPI_PATCH and not self._has_patch_method:
                waiting.extendleft(reversed(self._over_restli(batch)))
                continue
            limit = deadline or limit or Deadline(self._config.retry_deadline_sec)
            try:
                failures += self._send(batch, mode, limit)
            except RejectedError as error:
                if batch.route is Route.OPENAPI_PATCH and error.status in (404, 405):
                    # The proxy of DataHub's web frontend forwards no PATCH.
                    self._has_patch_method = False
                    waiting.appendleft(batch)
                elif len(batch.proposals) == 1 and batch.route is not Route.RESTLI_BATCH:
                    failures += self._refused(batch.proposals[0], error, mode, limit)
                else:
                    waiting.extendleft(reversed(self._halve(batch, error.status)))
            except (UnavailableError, AuthenticationError) as error:
                if not (smaller := self._another_way(batch, error, limit)):
                    return failures + [Failure(one, error) for unsent in (batch, *waiting) for one in unsent.proposals]
                waiting.extendleft(reversed(smaller))
                continue
            limit = None
        return failures

    def _another_way(self, batch: Batch, error: MetahubError, deadline: Deadline) -> list[Batch]:
        if deadline.max_attempts or not deadline.remaining:
            return []
        if isinstance(error, ServerFaultError) and batch.route in _OPENAPI:
            # OpenAPI gives no reason for a 500, so only Rest.li can tell a bad record from an outage.
            return self._over_restli(batch)
        is_too_slow = isinstance(error, SlowReplyError) and self._config.retry_max_times is None
        return self._halve(batch) if is_too_slow and len(batch.proposals) > 1 else []

    def _over_restli(self, batch: Batch) -> list[Batch]:
        return routes.plan(batch.proposals, Endpoint.RESTLI, self._max_batch_bytes, len(batch.proposals) > 1)

    def _refused(self, proposal: Proposal, error: RejectedError, mode: EmitMode, deadline: Deadline) -> list[Failure]:
        if proposal.first_value and error.status in (400, 422):
            unless_there = {"If-None-Match": "*"}
            first = proposal.replace(change_type="CREATE", value=proposal.first_value, headers=unless_there)
            steps = [one.replace(first_value=None) for one in (first, proposal)]
            return [Failure(proposal, failure.error) for failure in self.send(steps, mode, deadline, False)[-1:]]
        return [Failure(proposal, about(proposal, error))]

    def _halve(self, batch: Batch, status: int | None = None) -> list[Batch]:
        route, proposals = batch
        if status == 413 and len(proposals) > 1:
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

    def _send(self, batch: Batch, mode: EmitMode, deadline: Deadline) -> list[Failure]:
        request = routes.build_request(batch, self._config.endpoint, mode)
        # A batch that the server keeps failing to finish in time is halved.
        may_halve = len(batch.proposals) > 1 and self._config.retry_max_times is None
        try:
            response = self._request(request, deadline, 2 if may_halve else math.inf)
        except ServerFaultError:
            if deadline.max_attempts or batch.route in _OPENAPI:
                raise
            response = self._session.backoff(deadline).call(partial(self._request_if_healthy, batch, request, deadline))
        except RejectedError as error:
            if error.status in (404, 405) and batch.route not in (Route.DELETE, Route.OPENAPI_PATCH):
                self._check_address(batch, error, deadline)
            raise
        except WebPageError:
            inspect_server(self._session, deadline)
            raise
        self._faulted_urns.clear()
        if mode is EmitMode.ASYNC_WAIT:
            # Only upserts are queued, and those may be repeated.
            again = unconfirmed(self._session, response, batch.proposals, deadline)
            return self.send(again, EmitMode.SYNC_PRIMARY, deadline, len(again) > 1)
        if batch.route is Route.RESTLI_SINGLE:
            self._check_arrival(batch.proposals[0], deadline)
        return _skipped(batch, response)

    def _request(self, request: routes.Request, deadline: Deadline, max_timeouts: float = math.inf) -> Response:
        return self._session.request(
            request.method,
            request.path,
            body=request.body,
            deadline=deadline,
            expect=request.reply,
            max_timeouts=max_timeouts,
        )

    def _request_if_healthy(self, batch: Batch, request: routes.Request, deadline: Deadline) -> Response:
        """After repeated 500s: while a plain read fails too it is an outage, and otherwise the request's fault."""
        once = Deadline(deadline.remaining, max_attempts=1, within=deadline)
        try:
            check_token(self._session, once)
        except ServerFaultError as error:
            raise UnavailableError(str(error)) from None
        try:
            return self._request(request, once)
        except ServerFaultError as error:
            if len(self._faulted_urns) >= MAX_FAULTED_ENTITIES:
                raise UnavailableError(str(error)) from None
            if len(batch.proposals) == 1 and batch.route is not Route.RESTLI_BATCH:
                self._faulted_urns.add(batch.proposals[0].urn)
            raise RejectedError(str(error), 500) from None

    def _check_address(self, batch: Batch, error: RejectedError, deadline: Deadline) -> None:
        info = inspect_server(self._session, deadline)
        if batch.route in _RESTLI:
            raise WrongAddressError(f"writes do not reach the metadata server: {error}")
        if not info.supports_openapi:
            raise WrongAddressError(f"DataHub {info.version} is too old for OpenAPI writes; use 'endpoint: RESTLI'")

    def _check_arrival(self, proposal: Proposal, deadline: Deadline) -> None:
        """Rest.li answers 200 even to a lone record whose URN the server refuses."""
        if proposal.fully_checked or not is_doubtful(proposal.urn):
            return
        try:
            arrived = entity_exists(self._session, {"urn": proposal.urn}, deadline)
        except (RejectedError, ServerFaultError) as error:
            arrived = getattr(error, "status", None) == 403
        if not arrived:
            hint = "in a name, write , ( and ) as %2C, %28 and %29; DataHub 1.3 has no environment CERT"
            raise RejectedError(f"the server refused the URN and stored nothing ({hint})")


def _skipped(batch: Batch, response: Response) -> list[Failure]:
    """OpenAPI passes over an aspect name that it does not know, which shows only as a gap in its reply."""
    doubtful = [proposal for proposal in batch.proposals if not proposal.fully_checked]
    if not doubtful or batch.route not in _OPENAPI or response.value is None:
        return []
    written = {(entity.get("urn"), name) for entity in response.value for name in entity}
    error = RejectedError("the server does not know this aspect")
    return [Failure(one, about(one, error)) for one in doubtful if (one.urn, one.aspect_name) not in written]
