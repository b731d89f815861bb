"""Sorts proposals into the requests that can carry them, and writes those requests. No I/O."""

import codecs
import json
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.proposal import Proposal
from airflow_provider_metahub.transport.http import Expected
from airflow_provider_metahub.transport.settings import EmitMode, Endpoint

MAX_BATCH_RECORDS = 200
# The server's cap on one JSON string, which is how Rest.li carries an aspect.
MAX_ASPECT_BYTES = 16_000_000

_encode = msgspec.json.Encoder().encode
_RESTLI_REPLY = Expected("word of the write", value=Any)
# Deletes, and some servers' queued patches, have no body.
_OPENAPI_REPLY = Expected("word of the write", list[dict[str, Any]] | None)


class Route(Enum):
    RESTLI_BATCH = auto()
    RESTLI_SINGLE = auto()
    OPENAPI_UPSERT = auto()
    OPENAPI_PATCH = auto()
    DELETE = auto()


class Batch(NamedTuple):
    route: Route
    proposals: list[Proposal]


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None

    @property
    def reply(self) -> Expected:
        return _OPENAPI_REPLY if self.path.startswith("/openapi") else _RESTLI_REPLY


def size_of(proposal: Proposal) -> int:
    """Roughly the bytes that a proposal takes, in memory or in a request."""
    return len(proposal.value or b"") + len(proposal.urn) + 300


def plan(
    proposals: Iterable[Proposal],
    endpoint: Endpoint,
    max_bytes: int,
    batched: bool,
    max_records: int = MAX_BATCH_RECORDS,
) -> list[Batch]:
    """Few batches that, sent in turn, keep each entity's changes in order."""
    batches: list[Batch] = []
    sizes: list[int] = []
    latest_of_kind: dict[tuple[Route, str], int] = {}
    latest_of_urn: dict[str, int] = {}
    # The batch that last changed each aspect, and whether on a condition.
    latest_of_aspect: dict[tuple[str, str], tuple[int, bool]] = {}
    for proposal in proposals:
        route, size = _route(proposal, endpoint, batched), size_of(proposal)
        kind = (route, "" if route is Route.RESTLI_BATCH else proposal.entity_type)
        shares = batched and route not in (Route.RESTLI_SINGLE, Route.DELETE)
        index = latest_of_kind.get(kind, -1) if shares else -1
        place, is_conditional = (proposal.urn, proposal.aspect_name), proposal.is_conditional
        earlier, was_conditional = latest_of_aspect.get(place, (-1, False))
        if (
            index < latest_of_urn.get(proposal.urn, 0)
            # The server tests a condition against its database, and lets a skipped write into later ones of the batch.
            or (index == earlier and (is_conditional or was_conditional))
            or len(batches[index].proposals) >= max_records
            or sizes[index] + size > max_bytes
        ):
            index = latest_of_kind[kind] = len(batches)
            batches.append(Batch(route, []))
            sizes.append(0)
        batches[index].proposals.append(proposal)
        sizes[index] += size
        latest_of_urn[proposal.urn], latest_of_aspect[place] = index, (index, is_conditional)
    return batches


def _route(proposal: Proposal, endpoint: Endpoint, batched: bool) -> Route:
    if proposal.change_type == "DELETE":
        return Route.DELETE
    # OpenAPI batches know only these two; a CREATE sent there would overwrite.
    if endpoint is Endpoint.OPENAPI and proposal.change_type in ("UPSERT", "PATCH"):
        return Route.OPENAPI_UPSERT if proposal.change_type == "UPSERT" else Route.OPENAPI_PATCH
    # The server drops a bad item from a batch and still answers 200, so what we could not check goes alone.
    return Route.RESTLI_BATCH if batched and proposal.fully_checked else Route.RESTLI_SINGLE


def build_request(batch: Batch, endpoint: Endpoint, mode: EmitMode) -> Request:
    route, proposals = batch
    queued = "true" if mode in (EmitMode.ASYNC, EmitMode.ASYNC_WAIT) else "false"
    if route is Route.DELETE:
        return _delete(proposals[0], endpoint)
    if route is Route.RESTLI_SINGLE:
        body = _encode({"proposal": _restli(proposals[0]), "async": queued})
        return Request("POST", "/aspects?action=ingestProposal", body)
    if route is Route.RESTLI_BATCH:
        body = _encode({"proposals": [_restli(proposal) for proposal in proposals], "async": queued})
        return Request("POST", "/aspects?action=ingestProposalBatch", body)
    method = "POST" if route is Route.OPENAPI_UPSERT else "PATCH"
    return Request(method, f"/openapi/v3/entity/{proposals[0].entity_type}?async={queued}", _openapi(proposals, mode))


def path_segment(text: str) -> str:
    return quote(text, safe="")


def _delete(proposal: Proposal, endpoint: Endpoint) -> Request:
    entity = f"/openapi/v3/entity/{proposal.entity_type}/{path_segment(proposal.urn)}"
    if proposal.aspect_name != KEY_ASPECTS.get(proposal.entity_type):
        return Request("DELETE", f"{entity}/{path_segment(proposal.aspect_name)}", None)
    if endpoint is Endpoint.OPENAPI:
        return Request("DELETE", entity, None)
    return Request("POST", "/entities?action=delete", _encode({"urn": proposal.urn}))


def _restli(proposal: Proposal) -> dict[str, Any]:
    # Rest.li carries this field as one character a byte, so only ASCII arrives unharmed.
    value = proposal.value or b""
    if not value.isascii():
        value = value.decode().encode("ascii", "metahub-json-escape")
    return proposal.envelope({"value": value.decode(), "contentType": proposal.content_type})


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error("metahub-json-escape", _escape)


def _openapi(proposals: Sequence[Proposal], mode: EmitMode) -> bytes:
    extra = {"X-DataHub-Sync-Index-Update": "true"} if mode is EmitMode.SYNC_WAIT else {}
    entities = []
    for proposal in proposals:
        value = msgspec.Raw(proposal.value or b"")
        is_plain_patch = (proposal.value or b"").startswith(b"[")
        aspect = {"value": {"patch": value} if is_plain_patch else value, "headers": (proposal.headers or {}) | extra}
        if proposal.system_metadata is not None:
            aspect["systemMetadata"] = proposal.system_metadata
        entities.append({"urn": proposal.urn, proposal.aspect_name: aspect})
    return _encode(entities)
