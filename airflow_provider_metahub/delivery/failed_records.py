"""The file that keeps what a run could not deliver, in a form that the `file` source reads back."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path

from airflow_provider_metahub._files import default_folder, sync
from airflow_provider_metahub.model.files import RECORDS_HEADER


class FailedRecords:
    """Created on the first failure, under a name of its own, and readable by its owner alone."""

    def __init__(self, folder: str | None, run_id: str) -> None:
        self._folder = Path(os.path.expanduser(folder or default_folder("failed"))).absolute()
        self._run = re.sub(r"[^\w-]", "_", run_id, flags=re.ASCII)[:100]
        self.path: str | None = None

    def add(self, line: bytes) -> None:
        """The line is with the operating system on return, so it outlives a killed process."""
        with open(self.path or self._create(), "ab") as file:
            file.write(line)

    def close(self) -> None:
        if self.path:
            sync(self.path)

    def _create(self) -> str:
        from tempfile import mkstemp

        self._folder.mkdir(parents=True, exist_ok=True)
        # A folder is replayed in name order, so the time comes first: an older value must not replace a newer one.
        prefix = f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}-{self._run}-"
        descriptor, self.path = mkstemp(".jsonl", prefix, self._folder)
        with open(descriptor, "wb") as file:
            file.write(RECORDS_HEADER)
        return self.path
