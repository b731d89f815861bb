"""The versioned changes of one transaction: applied in order in memory, with only the final state stored."""

from datetime import UTC, datetime

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.sandbox.changes import (
    Change,
    Checker,
    CrashError,
    ExistsError,
    PreconditionError,
    WriteError,
)
from airflow_provider_metahub.sandbox.defaults import default_aspects
from airflow_provider_metahub.sandbox.patching import PatchError, apply_patch
from airflow_provider_metahub.sandbox.relationships import LINEAGE_ASPECTS
from airflow_provider_metahub.sandbox.siblings import siblings_after
from airflow_provider_metahub.sandbox.store import Json, LogEntry, Store, Stored, entity_type_of, now_ms

ACTOR = "urn:li:corpuser:datahub"
_NO_RUN = "no-run-id-provided"


def system_metadata(sent: Json | None) -> Json:
    return {"lastObserved": now_ms(), "runId": _NO_RUN, "lastRunId": _NO_RUN, **(sent or {})}


class Batch:
    """Nothing reaches the store before `commit`, so a batch that raised is simply not committed."""

    def __init__(self, store: Store, checker: Checker) -> None:
        self._checker = checker
        self._store = store
        self._before: dict[tuple[str, str], Stored | None] = {}
        self._after: dict[tuple[str, str], Stored] = {}
        self._skipped: set[tuple[str, str]] = set()
        self._keys_sent: set[tuple[str, str]] = set()

    def apply(self, change: Change) -> None:
        """The key of an entity that exists is passed over. Conditions see the database, and not the batch."""
        key = (change.urn, change.name)
        if change.name == KEY_ASPECTS[entity_type_of(change.urn)] and self._store.exists(change.urn):
            change.outcome.status = "NO_OP"
            self._keys_sent.add(key)
            return
        if key not in self._before:
            self._before[key] = self._store.get(*key)
        current = self._after.get(key) or self._before[key]
        is_generic = change.change_type == "PATCH" and change.value.is_generic
        headers, metadata = (None, None) if is_generic else (change.headers, change.metadata)
        value = self._patched(change, current) if change.change_type == "PATCH" else change.value
        stored = _next_version(current, value, system_metadata(metadata))
        if self._is_skipped(change, self._before[key]):
            change.outcome.status = "NO_OP"
            # It is not stored, but later changes of the batch start from it.
            self._after[key] = stored
            self._skipped.add(key)
            return
        if unmet := _unmet_condition(headers or {}, self._before[key]):
            # DataHub quotes the record.
            raise PreconditionError(f"[AspectValidationException(item={value}, subType=PRECONDITION, msg={unmet})]")
        self._after[key] = stored
        self._skipped.discard(key)
        change.outcome.version = stored.metadata["version"]
        change.outcome.status = "NO_OP" if current and current.value == value else "ACTIVE_STATE"

    def commit(self) -> None:
        for key in self._keys_sent:
            # A dump shows what clients sent, even where the server had added the same before.
            if (stored := self._store.get(*key)) and stored.generated:
                self._store.put(*key, stored._replace(generated=False))
        self._after = {key: aspect for key, aspect in self._after.items() if key not in self._skipped}
        for urn, first in {urn: aspect for (urn, _), aspect in reversed(self._after.items())}.items():
            self.create_entity(urn, first.metadata)
        for key, aspect in self._after.items():
            self._save(*key, self._before[key], aspect)
        for key in self._after:
            for urn, siblings in siblings_after(self._store, *key).items():
                self.create_entity(urn, metadata := system_metadata(None))
                self._save(urn, "siblings", None, _next_version(None, siblings, metadata)._replace(generated=True))

    def create_entity(self, urn: str, metadata: Json) -> None:
        """Store the key and the default aspects of a new entity, but for those that the batch holds."""
        if not self._store.exists(urn):
            for name, value in default_aspects(urn).items():
                if (urn, name) not in self._after:
                    self._save(urn, name, None, _next_version(None, value, metadata)._replace(generated=True))

    def _is_skipped(self, change: Change, current: Stored | None) -> bool:
        if change.change_type == "CREATE" and current:
            reason = "Cannot perform CREATE since the aspect already exists."
        elif change.change_type == "CREATE_ENTITY" and self._store.exists(change.urn):
            reason = "Cannot perform CREATE_ENTITY since the entity key already exists."
        else:
            return False
        if (change.headers or {}).get("If-None-Match") == "*":
            return True
        raise ExistsError(reason)

    def _patched(self, change: Change, current: Stored | None) -> Json:
        try:
            value = apply_patch(change.name, current.value if current else None, change.value, self._checker.release)
        except PatchError as error:
            raise CrashError(str(error)) from error
        try:
            self._checker.check_value(change.name, value)
        except WriteError as error:
            # DataHub reads the texts of a patched value before it checks it, and wraps any error of a generic patch.
            is_crash = change.value.is_generic or "Expected `str`" in str(error)
            raise (CrashError(f"Error performing JSON PATCH: {error}") if is_crash else error) from None
        return value

    def _save(self, urn: str, name: str, before: Stored | None, after: Stored) -> None:
        self._store.put(urn, name, after)
        if before is None or before.value != after.value or name in LINEAGE_ASPECTS:
            previous = (before.value, before.metadata) if before else (None, None)
            self._store.append(LogEntry(now_ms(), urn, name, "mcl", "UPSERT", *after[:2], *previous))


def _next_version(current: Stored | None, value: Json, metadata: Json) -> Stored:
    stamp = {"time": now_ms(), "actor": ACTOR}
    if current is None:
        return Stored(value, {**metadata, "version": "1", "aspectCreated": stamp, "aspectModified": stamp})
    old = current.metadata
    run = {"lastObserved": metadata["lastObserved"], "runId": metadata["runId"], "lastRunId": old["runId"]}
    if current.value == value:
        return Stored(value, old | run)
    # The rest, `properties` among it, stays as the first write had it.
    return Stored(value, old | run | {"version": str(int(old["version"]) + 1), "aspectModified": stamp})


def _unmet_condition(headers: dict[str, str], current: Stored | None) -> str | None:
    version = current.metadata["version"] if current else "-1"
    if (expected := headers.get("If-Version-Match", version)) != version:
        return f"Expected version {expected}, actual version {version}"
    # Both headers compare with the time of the write, not with `lastObserved`.
    modified = current.metadata["aspectModified"]["time"] if current else -(2**63)
    if "If-Modified-Since" in headers and modified <= (since := _instant_ms(headers["If-Modified-Since"])):
        return f"Item last modified {modified} <= {since} (epoch ms)"
    if "If-Unmodified-Since" in headers and modified > (since := _instant_ms(headers["If-Unmodified-Since"])):
        return f"Item last modified {modified} > {since} (epoch ms)"
    return None


def _instant_ms(text: str) -> int:
    try:
        instant = datetime.fromisoformat(text)
    except ValueError as error:
        raise CrashError(f"DateTimeParseException: {text!r} is not an ISO instant") from error
    return round(instant.replace(tzinfo=instant.tzinfo or UTC).timestamp() * 1000)
