"""The Rest.li API: proposals, snapshots and deletes."""

import msgspec

from airflow_provider_metahub.model.catalogue import TIMESERIES_ASPECTS
from airflow_provider_metahub.sandbox.changes import BadUrnError, Change, WriteError
from airflow_provider_metahub.sandbox.envelopes import Envelope, SystemMetadata, snapshot_changes
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, json_reply
from airflow_provider_metahub.sandbox.store import Json
from airflow_provider_metahub.sandbox.writer import Writer


class _Single(msgspec.Struct):
    proposal: Envelope
    asynchronous: str = msgspec.field(default="false", name="async")


class _Batch(msgspec.Struct):
    proposals: list[Envelope]
    asynchronous: str = msgspec.field(default="false", name="async")


class _Snapshot(msgspec.Struct, rename="camel"):
    urn: str
    aspects: list[dict[str, Json]]


class _Ingest(msgspec.Struct, rename="camel"):
    entity: dict[str, dict[str, _Snapshot]]
    system_metadata: SystemMetadata | None = None


class _Entity(msgspec.Struct, rename="camel"):
    urn: str
    aspect_name: str | None = None
    start_time_millis: int = -(2**63)
    end_time_millis: int = 2**63 - 1


class RestLi:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._store = writer.store

    def routes(self) -> list[Route]:
        return [
            ("POST", r"/aspects\?action=ingestProposalBatch", self._ingest_batch),
            ("POST", r"/aspects\?action=ingestProposal", self._ingest_proposal),
            ("POST", r"/entities\?action=ingest", self._ingest_snapshot),
            ("POST", r"/entities\?action=delete", self._delete),
        ]

    def _ingest_proposal(self, request: Request) -> Reply:
        body = request.parse(_Single)
        return self._ingest([body.proposal], body.asynchronous)

    def _ingest_batch(self, request: Request) -> Reply:
        body = request.parse(_Batch)
        return self._ingest(body.proposals, body.asynchronous)

    def _ingest(self, envelopes: list[Envelope], asynchronous: str) -> Reply:
        changes = [envelope.change() for envelope in envelopes]
        try:
            self._writer.take(self._survivors(changes), asynchronous=asynchronous.lower() == "true")
        except WriteError as error:
            raise HttpError(error.restli_status, str(error)) from error
        return json_reply({"value": "success"})

    def _survivors(self, changes: list[Change]) -> list[Change]:
        """DataHub drops a change with a bad URN and still answers 200. Any other fault fails the request."""
        good, bad = [], []
        for change in changes:
            try:
                self._writer.checker.admit(change)
                good.append(change)
            except BadUrnError as error:
                bad.append((change, error))
        for change, reason in bad:
            self._writer.drop(change, reason)
        return good

    def _ingest_snapshot(self, request: Request) -> Reply:
        body = request.parse(_Ingest)
        if len(snapshots := list(body.entity.get("value", {}).values())) != 1:
            raise HttpError(400, "entity.value must hold one snapshot")
        try:
            changes = snapshot_changes(snapshots[0].urn, snapshots[0].aspects, body.system_metadata)
            for change in changes:
                self._writer.checker.check(change)
            self._writer.write(changes, asynchronous=False)
        except WriteError as error:
            raise HttpError(error.restli_status, str(error)) from error
        return Reply()

    def _delete(self, request: Request) -> Reply:
        body = request.parse(_Entity)
        if body.aspect_name is None:
            rows, series_rows = self._writer.delete_entity(body.urn)
        elif body.aspect_name in TIMESERIES_ASPECTS:
            window = (body.start_time_millis, body.end_time_millis)
            with self._store.transaction():
                rows, series_rows = 0, self._store.remove_from_series(body.urn, body.aspect_name, *window)
        else:
            raise HttpError(400, f"{body.aspect_name} is not a timeseries aspect")
        return json_reply({"value": {"urn": body.urn, "rows": rows, "timeseriesRows": series_rows}})
