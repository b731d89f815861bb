"""Follows a queued write until the server has stored or refused it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from airflow_provider_metahub.config.secrets import redact
from airflow_provider_metahub.errors import MetahubError, RejectedError, UnavailableError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.emitter import Failure
from airflow_provider_metahub.transport.http import MAX_REASON_LENGTH, Expected, HttpSession, Response

_STORES = ("primaryStorage", "searchStorage")
# The reply's own `success` means only "no error yet", and is true while a write is pending.
_DONE = {"ACTIVE_STATE", "HISTORIC_STATE", "NO_OP", "TRACE_NOT_IMPLEMENTED"}
_STATUSES = Expected("a trace", dict[str, dict[str, dict[str, Any]]])
_QUERY = {"onlyIncludeErrors": "false", "detailed": "true", "skipCache": "true"}


def trace_id(response: Response) -> str | None:
    parts = response.headers.get("traceparent", "").split("-")
    return parts[1] if len(parts) == 4 and parts[1].isalnum() else None


def await_writes(session: HttpSession, trace: str, proposals: Sequence[Proposal], deadline: Deadline) -> list[Failure]:
    failures: list[Failure] = []
    pending, wait_seconds = list(proposals), 0.1
    while pending:
        deadline.sleep(wait_seconds)
        wait_seconds = min(2 * wait_seconds, 10)
        try:
            statuses = _ask(session, trace, pending, deadline)
        except MetahubError as error:
            unconfirmed = UnavailableError(f"the write was queued, but trace {trace} did not confirm it: {error}")
            return failures + [Failure(proposal, unconfirmed) for proposal in pending]
        asked, pending = pending, []
        for proposal in asked:
            status = statuses.get(proposal.urn, {}).get(proposal.aspect_name, {})
            stores = [status.get(store) or {} for store in _STORES]
            if failed := [store for store in stores if store.get("writeStatus") == "ERROR"]:
                failures.append(Failure(proposal, RejectedError(_reason(failed[0]))))
            elif not all(store.get("writeStatus") in _DONE for store in stores):
                pending.append(proposal)
    return failures


def _ask(session: HttpSession, trace: str, proposals: Sequence[Proposal], deadline: Deadline) -> Any:
    wanted = defaultdict(set)
    for proposal in proposals:
        wanted[proposal.urn].add(proposal.aspect_name)
    path = f"/openapi/v1/trace/write/{trace}"
    return session.request("POST", path, json=wanted, params=_QUERY, deadline=deadline, expect=_STATUSES).value


def _reason(store: dict[str, Any]) -> str:
    messages = [store.get("writeMessage"), *(error.get("message") for error in store.get("writeExceptions") or ())]
    return redact("the server could not store the write: " + "; ".join(filter(None, messages)))[:MAX_REASON_LENGTH]
