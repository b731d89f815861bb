"""Files that survive a crash, and that several processes may share."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def default_folder(name: str) -> Path:
    """Beside Airflow's own files, for code that runs without Airflow too."""
    return Path(os.environ.get("AIRFLOW_HOME") or "~/airflow", "metahub", name)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[BinaryIO]:
    """The file, open for appending and locked; made if missing. Raises BlockingIOError rather than wait if told to."""
    path.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            try:
                # Whoever held the lock may have moved or removed the file.
                if not os.path.samestat(path.stat(), os.fstat(file.fileno())):
                    continue
            except FileNotFoundError:
                continue
            try:
                yield file
                return
            finally:
                file.flush()
                # Closing is not enough, since a child forked meanwhile holds the same lock.
                fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """A new file that takes the name only when it is whole and on the disk. Its folder is made if missing.

    It has the permissions `mode` from the start, whatever the umask.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            if mode:
                # Some mounted file systems give every file the same permissions, and refuse this.
                with suppress(OSError):
                    os.fchmod(file.fileno(), mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def append_lines(path: Path, lines: Iterable[bytes]) -> None:
    """When this returns, the lines survive a crash of the machine."""
    with locked(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.write(b"\n")  # A writer died in mid-line; that must not spoil this line too.
        file.writelines(line + b"\n" for line in lines)
        file.flush()
        os.fsync(file.fileno())
    if not size:
        _sync_folder(path.parent)


def sync(path: str | Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _sync_folder(folder: Path) -> None:
    # Some mounted file systems refuse this, and the file is in place all the same.
    with suppress(OSError):
        sync(folder)
