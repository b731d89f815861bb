"""Lets the tasks of one machine tell each other that a catalog is slow or down, so that only one waits for it."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

PAUSE_SECONDS = 60


class Pause:
    """An empty file, whose time is when a task last waited in vain. Without a usable folder, every task waits."""

    def __init__(self, folder: Path, catalog: str) -> None:
        self._path = folder / hashlib.sha256(catalog.encode()).hexdigest()[:16]

    def holds(self) -> bool:
        """Once the time is over, the first to ask may try the catalog, and the others go on sparing it."""
        with suppress(OSError):
            if abs(time.time() - self._path.stat().st_mtime) < PAUSE_SECONDS:
                return True
            self._path.touch()
        return False

    def begin(self) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()

    def end(self) -> None:
        with suppress(OSError):
            self._path.unlink()
