"""What became of the records given to a sink."""

from dataclasses import asdict, dataclass, field
from typing import Any

# Past this, entries are only counted; the failed-records file still names every record.
MAX_LISTED = 10_000


@dataclass
class SinkReport:
    """Each failure and warning has a `workunit_id`; a failure also has `urn`, `aspect` and `error`.

    With `queued`, a record counts as written once it is in DataHub's queue, which may yet lose it. A record
    that `skip_unchanged` left out counts as unchanged, and not as written.
    """

    total_records_written: int = 0
    total_records_failed: int = 0
    pending_requests: int = 0
    async_batches_prepared: int = 0
    failures: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    failed_records_file: str | None = None
    queued: bool = False
    total_records_unchanged: int = 0

    def add_failure(self, workunit_id: str, urn: str | None, aspect: str | None, error: str) -> None:
        if len(self.failures) < MAX_LISTED:
            self.failures.append({"workunit_id": workunit_id, "urn": urn, "aspect": aspect, "error": error})

    def add_warning(self, workunit_id: str, warning: str) -> None:
        if len(self.warnings) < MAX_LISTED:
            self.warnings.append({"workunit_id": workunit_id, "warning": warning})

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
