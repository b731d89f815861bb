"""The proposals of one report, each weighed against what the catalog holds."""

from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.lineage.report import Report
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.operations import Operations
from airflow_provider_metahub.transport import StoredAspect

Json = dict[str, Any]
Stored = Mapping[tuple[str, str], StoredAspect]
ACTOR = "urn:li:corpuser:airflow"
RUN_PREFIX = "airflow-"
VERSION_HEADER = "If-Version-Match"
# The server makes these with an entity's first write, so a guard on their absence would fail on our own earlier batch.
_SERVER_DEFAULTS = ("browsePathsV2", "dataPlatformInstance")


class Writes:
    """Collects proposals.

    `stored` is None where the catalog cannot be read. With `guarded`, each write holds only if its aspect is still as
    it was read. `late` marks a report from the outbox, which may be older than what an unreadable catalog holds.
    `results` has what the aspects will then be, for the next report of a batch to be weighed against.
    """

    def __init__(self, report: Report, stored: Stored | None, *, guarded: bool = False, late: bool = False) -> None:
        self.report = report
        self.blind = stored is None
        self.late = late
        self.states: list[Proposal] = []
        self.removals: list[Proposal] = []
        self.events: list[Proposal] = []
        self.results: dict[tuple[str, str], StoredAspect] = {}
        self.superseded = 0
        self.guarded = guarded
        self._stored = stored or {}
        # Of an aspect's system metadata, a server updates only these two.
        self._metadata: Json = {"lastObserved": report.time_ms, "runId": RUN_PREFIX + report.id}

    def value(self, urn: str, aspect: str) -> Json:
        """The stored aspect, empty if there is none."""
        stored = self._stored.get((urn, aspect))
        return stored.value if stored else {}

    def metadata(self, urn: str, aspect: str) -> Json:
        stored = self._stored.get((urn, aspect))
        return (stored.system_metadata or {}) if stored else {}

    def note(self, urn: str, aspect: str) -> str:
        """The stored run id, which ends with the note of our last write unless another writer has come since."""
        return str(self.metadata(urn, aspect).get("runId") or "")

    def own_note(self, urn: str, aspect: str) -> str | None:
        """The note with which an earlier try at this very report wrote the aspect, if it was the last to write it."""
        stored, own = self.note(urn, aspect), self._metadata["runId"]
        return stored.removeprefix(own) if stored.startswith(own) else None

    def has_newer(self, urn: str, aspect: str) -> bool:
        return int(self.metadata(urn, aspect).get("lastObserved") or 0) > self.report.time_ms

    def put(self, urn: str, aspect: str, value: Json) -> None:
        """Write an aspect unless the catalog has the same or a newer one."""
        if self.value(urn, aspect) != value:
            self.refresh(urn, aspect, value)

    def refresh(self, urn: str, aspect: str, value: Json, note: str = "") -> None:
        """Write an aspect unless the catalog has a newer one. Writing the same again records that it still held."""
        if self.has_newer(urn, aspect):
            self.superseded += 1
        elif self.blind and self.late:
            self.create(urn, aspect, value)
        else:
            self.replace(urn, aspect, value, note)

    def replace(self, urn: str, aspect: str, value: Json, note: str = "", *, guarded: bool = False) -> None:
        self._upsert(urn, aspect, value, self._noted(note), guarded=guarded or self.guarded)

    def amend(self, urn: str, aspect: str, value: Json) -> None:
        """Add to what another report wrote, which can then still tell its own write."""
        metadata = {name: self.metadata(urn, aspect).get(name, own) for name, own in self._metadata.items()}
        self._upsert(urn, aspect, value, metadata, guarded=self.guarded)

    def create(self, urn: str, aspect: str, value: Json) -> None:
        """Write an aspect only if the catalog has none."""
        headers = {"If-None-Match": "*"}
        self.states.append(
            Proposal.from_json(
                urn, aspect, value, change_type="CREATE", system_metadata=self._metadata, headers=headers
            )
        )

    def define(self, urn: str, aspect: str, value: Json) -> None:
        """Write, without having read it, an aspect that is ours alone and the same whenever it is written."""
        self._upsert(urn, aspect, value, self._metadata, guarded=False)

    def mention(self, urn: str, key_aspect: str, key: Json) -> None:
        """Make an entity exist, without restoring one that was soft-deleted."""
        if (urn, key_aspect) not in self.results:
            self._upsert(urn, key_aspect, key, self._metadata, guarded=False)

    def soft_delete(self, urn: str) -> None:
        count = len(self.states)
        self._upsert(urn, "status", {"removed": True}, self._metadata, guarded=False)
        self.removals += self.states[count:]

    def patch(
        self,
        urn: str,
        aspect: str,
        patch: Operations,
        *,
        keys: dict[str, list[str]] | None = None,
        note: str = "",
        result: Json | None = None,
    ) -> None:
        """With `keys` the patch is generic. Without, it must fit what was read."""
        if patch.items:
            value = patch.generic(keys) if keys else patch.items
            proposal = Proposal.from_json(urn, aspect, value, "PATCH", self._noted(note))
            self.states.append(proposal.replace(always_applies=True))
            if result:
                self.results[urn, aspect] = StoredAspect(result, self.metadata(urn, aspect))

    def event(self, urn: str, aspect: str, time_ms: int, message_id: str | None, value: Json) -> None:
        """Add a timeseries value. The server stores one per time and message id, however often it is sent."""
        value = present(timestampMillis=time_ms, messageId=message_id, **value)
        self.events.append(Proposal.from_json(urn, aspect, value, system_metadata=self._metadata))

    def _noted(self, note: str) -> Json:
        return self._metadata | {"runId": self._metadata["runId"] + note}

    def _upsert(self, urn: str, aspect: str, value: Json, metadata: Json, *, guarded: bool) -> None:
        # A run's write also records that the value still held. A sync has nothing to add to that.
        if self.report.source == "files" and self.value(urn, aspect) == value:
            return
        version = self._version(urn, aspect)
        headers = {VERSION_HEADER: str(version)} if guarded and version else None
        self.states.append(Proposal.from_json(urn, aspect, value, system_metadata=metadata, headers=headers))
        # Of a batch's values for one aspect only the last is sent, on the condition that the first would have had.
        self.results[urn, aspect] = StoredAspect(value, metadata | {"version": version})

    def _version(self, urn: str, aspect: str) -> object:
        if (urn, aspect) in self._stored:
            return self.metadata(urn, aspect).get("version")
        return None if self.blind or aspect in _SERVER_DEFAULTS else "-1"


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
