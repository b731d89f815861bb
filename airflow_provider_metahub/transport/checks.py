"""Whether a dataset is fit to be read, by its operations and assertions. Each check gives the reason why not."""

import logging
import time
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from airflow_provider_metahub.config import Config
from airflow_provider_metahub.errors import RejectedError
from airflow_provider_metahub.model.urns import validate_urn
from airflow_provider_metahub.transport.client import MetahubClient
from airflow_provider_metahub.transport.deadline import Deadline
from airflow_provider_metahub.transport.search import equal

log = logging.getLogger(__name__)

ASSERTIONS_PER_PAGE = 200
_LOSSES = {"DROP": "dropped", "TRUNCATE": "emptied"}

_PRIVILEGES = "query privileges($urn: String!) { dataset(urn: $urn) { privileges { canViewDatasetOperations } } }"
# The server sorts by the time of the change, so the first is the latest, in whatever order they were reported.
_LAST_CHANGE = """
query lastChange($urn: String!, $since: Long, $filter: FilterInput) {
  dataset(urn: $urn) {
    operations(limit: 1, startTimeMillis: $since, filter: $filter) {
      lastUpdatedTimestamp operationType customOperationType
    }
  }
}"""
_ASSERTIONS = """
query assertions($urn: String!, $start: Int, $count: Int, $since: Long) {
  dataset(urn: $urn) {
    assertions(start: $start, count: $count) {
      total
      assertions {
        urn
        runEvents(status: COMPLETE, startTimeMillis: $since, limit: 1) { runEvents { result { type } } }
      }
    }
  }
}"""

# A template that renders to nothing leaves its option unset.
_UPPER = BeforeValidator(lambda value: value.upper() or None if isinstance(value, str) else value)
_OperationType = Literal["INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "CUSTOM", "UNKNOWN"]


class Check(Config):
    """A condition that each of some datasets has to meet. DataHub shows a write only after `index_lag`."""

    # Whether a write that does not show yet can turn a pass into a block.
    can_relapse: ClassVar[bool] = False

    urn: tuple[str, ...]
    time_delta: timedelta = Field(timedelta(days=1), gt=timedelta(0))
    index_lag: timedelta = Field(timedelta(seconds=10), ge=timedelta(0))

    @field_validator("urn", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("urn")
    @classmethod
    def _datasets_only(cls, urns: tuple[str, ...]) -> tuple[str, ...]:
        for urn in urns:
            if validate_urn(urn).entity_type != "dataset":
                raise ValueError(f"{urn} is not the URN of a dataset")
        return urns

    def obstacles(self, client: MetahubClient, deadline: Deadline | None = None, *, final: bool = False) -> list[str]:
        """One sentence for each dataset that does not meet the condition.

        A pass that may relapse is given only by a second look after the lag. So is a block, if that is `final`.
        """
        lag = Deadline(self.index_lag.total_seconds())
        found = self._look(client, deadline)
        if self.index_lag and (final if found else self.can_relapse):
            log.info("Looking again in %.0f s, when the catalog shows all that was written until now", lag.remaining)
            # The wait does not count against the time for reading.
            deadline = deadline and Deadline(deadline.remaining + lag.remaining, deadline.max_attempts)
            lag.sleep(lag.remaining)
            found = self._look(client, deadline)
        return found

    def _look(self, client: MetahubClient, deadline: Deadline | None) -> list[str]:
        window_ms = max(0, int((time.time() - self.time_delta.total_seconds()) * 1000))
        datasets = {urn: _Dataset(client, urn, deadline) for urn in self.urn}
        reasons = {
            urn: "is soft-deleted" if dataset.is_removed else self._obstacle(dataset, window_ms)
            for urn, dataset in datasets.items()
        }
        return [f"{urn} {reason}" for urn, reason in reasons.items() if reason]

    def _obstacle(self, dataset: "_Dataset", window_ms: int) -> str | None:
        raise NotImplementedError


class OperationCheck(Check):
    """The dataset was changed within `time_delta`, and was not left dropped or emptied."""

    partition: str | None = None
    source_type: Annotated[Literal["DATA_PROCESS", "DATA_PLATFORM"] | None, _UPPER] = None
    operation_type: Annotated[_OperationType | None, _UPPER] = None

    def _obstacle(self, dataset: "_Dataset", window_ms: int) -> str | None:
        types = {"sourceType": self.source_type, "operationType": self.operation_type}
        fields = {
            field: value for field, value in {**types, "partitionSpec.partition": self.partition}.items() if value
        }
        if (change := dataset.last_change(fields, window_ms)) and change.time_ms >= window_ms:
            # A later operation counts here whatever its type and source, but not if it is of another partition.
            place = {"partitionSpec.partition": self.partition} if self.partition else {}
            last = (dataset.last_change(place, window_ms) if fields != place else None) or change
            is_asked_for = self.operation_type == last.operation_type
            return f"was {last.loss} at {_shown(last.time_ms)}" if last.loss and not is_asked_for else None
        asked = ", ".join(f"{key} {value}" for key, value in {**types, "partition": self.partition}.items() if value)
        return f"has had no operation{asked and f' with {asked}'} since {_shown(window_ms)}"


class AssertionCheck(Check):
    """Of the assertions that ran since the last change, or within `time_delta`, one passed and none did not."""

    can_relapse = True

    check_last_assertion_time: bool = True

    def _obstacle(self, dataset: "_Dataset", window_ms: int) -> str | None:
        change = dataset.last_change({}) if self.check_last_assertion_time else None
        changed_ms = change.time_ms if change else None
        results = dict(dataset.latest_results(changed_ms or window_ms))
        if bad := [urn for urn, result in results.items() if result in ("FAILURE", "ERROR")]:
            named = (f"{name} ({results[urn]})" for urn, name in dataset.names_of(bad).items())
            return f"has assertions that did not pass: {', '.join(named)}"
        if "SUCCESS" in results.values():
            return None
        start = f"its last change at {_shown(changed_ms)}" if changed_ms else _shown(window_ms)
        return f"has had no successful assertion since {start}"


CHECKS: dict[str, type[Check]] = {"assertion": AssertionCheck, "operation": OperationCheck}


class _Change(NamedTuple):
    time_ms: int
    operation_type: str
    loss: str | None


class _Dataset:
    """With its siblings, which DataHub shows as one: a warehouse's table has the operations, and dbt's the tests."""

    def __init__(self, client: MetahubClient, urn: str, deadline: Deadline | None) -> None:
        self._client = client
        self._urn = urn
        self._deadline = deadline
        stored = client.get_versioned({urn: ("status", "siblings")}, deadline)
        own = {name: aspect.value for (_, name), aspect in stored.items()}
        self.is_removed = bool(own.get("status", {}).get("removed"))
        siblings = [one for one in own.get("siblings", {}).get("siblings", ()) if one != urn]
        states = client.get_versioned(dict.fromkeys(siblings, ("status",)), deadline)
        removed = {sibling for (sibling, _), status in states.items() if status.value.get("removed")}
        self._urns = [urn, *(one for one in siblings if one not in removed)]

    def last_change(self, fields: Mapping[str, str], since_ms: int | None = None) -> _Change | None:
        """Of the operations that have these fields and were reported since then."""
        changes = (self._last_change_of(urn, fields, since_ms) for urn in self._urns)
        return max(filter(None, changes), key=lambda change: change.time_ms, default=None)

    def latest_results(self, since_ms: int) -> Iterator[tuple[str, str | None]]:
        """The URN and the newest result of each assertion that has run since then."""
        for urn in self._urns:
            start, total = 0, 1
            while start < total:
                page = self._read(
                    urn, "assertions", _ASSERTIONS, start=start, count=ASSERTIONS_PER_PAGE, since=since_ms
                )
                for assertion in (page or {}).get("assertions", ()):
                    for run in (assertion["runEvents"] or {}).get("runEvents", ()):
                        yield assertion["urn"], (run["result"] or {}).get("type")
                # A page is short of the deleted assertions that it spans.
                start, total = start + ASSERTIONS_PER_PAGE, (page or {}).get("total", 0)

    def names_of(self, assertions: list[str]) -> dict[str, str]:
        stored = self._client.get_versioned(dict.fromkeys(assertions, ("assertionInfo",)), self._deadline)
        names = {urn: _name_in(info.value) for (urn, _), info in stored.items()}
        return {urn: f"{names[urn]!r} {urn}" if names.get(urn) else urn for urn in assertions}

    def _last_change_of(self, urn: str, fields: Mapping[str, str], since_ms: int | None) -> _Change | None:
        wanted = {"and": equal(fields)} if fields else None
        if found := self._read(urn, "operations", _LAST_CHANGE, since=since_ms, filter=wanted):
            kind, custom = found[0]["operationType"], found[0]["customOperationType"]
            return _Change(int(found[0]["lastUpdatedTimestamp"]), kind, _LOSSES.get(custom) or _LOSSES.get(kind))
        # A token that may not see operations gets none, and no error.
        if not (self._read(urn, "privileges", _PRIVILEGES) or {}).get("canViewDatasetOperations"):
            raise RejectedError(f"the token lacks VIEW_DATASET_OPERATIONS, so it cannot see when {urn} changed", 403)
        return None

    def _read(self, urn: str, field: str, query: str, **variables: Any) -> Any:
        dataset = self._client.graphql(query, {"urn": urn, **variables}, self._deadline)["dataset"]
        return dataset and dataset[field]


def _name_in(info: Mapping[str, Any]) -> str | None:
    """DataHub's dbt connector describes only a test that somebody has named."""
    parts = (info.get("customAssertion") or {}, info.get("datasetAssertion") or {})
    test = info.get("customProperties", {}).get("dbt_unique_id", "").split(".")[2:3]
    return next(filter(None, [info.get("description"), *(part.get("nativeType") for part in parts), *test]), None)


def _shown(time_ms: int) -> str:
    return datetime.fromtimestamp(time_ms / 1000, UTC).isoformat(timespec="seconds")
