"""Follows a queued write until the server has stored it, or no longer has it in its queue."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from airflow_provider_metahub.errors import MetahubError
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.http import Expected, HttpSession, Response

# The reply's own `success` means only "no error yet", and is true while a write is pending.
_STORED = {"ACTIVE_STATE", "HISTORIC_STATE", "NO_OP"}
_STATUSES = Expected("a trace", dict[str, dict[str, dict[str, Any]]])
_QUERY = {"onlyIncludeErrors": "false", "detailed": "true", "skipCache": "true"}


def unconfirmed(
    session: HttpSession, response: Response, proposals: Sequence[Proposal], deadline: Deadline
) -> list[Proposal]:
    """Those of a request's writes that its trace does not show as stored, in order.

    That proves nothing against them: a trace reports errors for writes that are then stored, and for the neighbours of
    a bad one. Its word on the search index is no more reliable, and is not read.
    """
    parts = response.headers.get("traceparent", "").split("-")
    statuses = dict.fromkeys(((one.urn, one.aspect_name) for one in proposals), "PENDING")
    wait_seconds = 0.1
    while len(parts) == 4 and parts[1].isalnum() and "PENDING" in statuses.values():
        deadline.sleep(wait_seconds)
        wait_seconds = min(2 * wait_seconds, 5)
        pending = [place for place, status in statuses.items() if status == "PENDING"]
        try:
            found = _ask(session, parts[1], pending, deadline)
        except MetahubError:
            break
        for urn, name in pending:
            statuses[urn, name] = (found.get(urn, {}).get(name, {}).get("primaryStorage") or {}).get("writeStatus", "")
    return [one for one in proposals if statuses[one.urn, one.aspect_name] not in _STORED]


def _ask(session: HttpSession, trace: str, places: list[tuple[str, str]], deadline: Deadline) -> Any:
    wanted = defaultdict(list)
    for urn, name in places:
        wanted[urn].append(name)
    path = f"/openapi/v1/trace/write/{trace}"
    return session.request("POST", path, json=wanted, params=_QUERY, deadline=deadline, expect=_STATUSES).value
