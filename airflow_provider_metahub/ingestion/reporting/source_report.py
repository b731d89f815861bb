"""What a source has to say about its run."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from airflow_provider_metahub.config import redact
from airflow_provider_metahub.errors import InvalidRecordError

log = logging.getLogger(__name__)

MAX_LISTED = 1000


@dataclass
class Findings:
    """Problems of one severity. All are counted; the first `MAX_LISTED` are kept."""

    total: int = 0
    listed: list[dict[str, str]] = field(default_factory=list)

    def add(self, where: str, problem: object) -> None:
        self.total += 1
        if self.total > MAX_LISTED:
            return
        finding = {"where": redact(where), "message": redact(str(problem))}
        self.listed.append(finding)
        log.debug("%(where)s: %(message)s", finding)

    def __len__(self) -> int:
        return self.total


@dataclass
class SourceReport:
    """Counts and problems of the reading side of a run. Secrets are removed from every message."""

    events_produced: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    failures: Findings = field(default_factory=Findings)
    warnings: Findings = field(default_factory=Findings)
    fraction_done: float | None = None
    #: Set by the pipeline: reports a malformed record among the undelivered ones, and saves it with them.
    keep_record: Callable[[str, InvalidRecordError], None] | None = field(default=None, repr=False)

    def reject(self, where: str, error: InvalidRecordError) -> None:
        """A record is malformed. As after `fail`, the run goes on and ends as failed."""
        self.events_produced += 1
        (self.keep_record if self.keep_record and error.record else self.fail)(where, error)

    def fail(self, where: str, problem: object) -> None:
        """Something could not be read. The run goes on, ends as failed, and removes nothing as stale."""
        self.failures.add(where, problem)

    def warn(self, where: str, problem: object) -> None:
        """Something was left out or guessed, but no entity is missing because of it."""
        self.warnings.add(where, problem)

    def as_dict(self) -> dict[str, Any]:
        return {
            "events_produced": self.events_produced,
            **self.counts,
            "total_failures": len(self.failures),
            "total_warnings": len(self.warnings),
            "failures": self.failures.listed,
            "warnings": self.warnings.listed,
        }
