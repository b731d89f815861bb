"""Where an outbox keeps its objects. A reader sees an object whole or not at all."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from airflow_provider_metahub._files import replacing


class Store(Protocol):
    def sizes(self) -> dict[str, int]:
        """The bytes of each object, by name."""

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""

    def write(self, name: str, content: bytes) -> None: ...

    def delete(self, name: str) -> None:
        """An object that is already gone is no error."""


class Folder:
    """A folder on this machine or on a mounted volume, made on first use.

    Its files are private. Where its group may write to it, as on a volume that several users share, they may read too.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def sizes(self) -> dict[str, int]:
        sizes = {}
        with suppress(FileNotFoundError), os.scandir(self.path) as files:
            for file in files:
                with suppress(FileNotFoundError):
                    sizes[file.name] = file.stat().st_size
        return sizes

    def read(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        _make(self.path)
        folder = self.path.stat()
        with replacing(self.path / name, 0o640 if folder.st_mode & stat.S_IWGRP else 0o600) as file:
            with suppress(OSError):
                os.fchown(file.fileno(), -1, folder.st_gid)
            file.write(content)

    def delete(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)


def _make(folder: Path) -> None:
    """A new folder is shared with the group of its parent if that is."""
    if folder.exists():
        return
    _make(folder.parent)
    parent = folder.parent.stat()
    folder.mkdir(0o700, exist_ok=True)
    if parent.st_mode & stat.S_IWGRP:
        with suppress(OSError):
            os.chown(folder, -1, parent.st_gid)
            folder.chmod(0o2770)


class Bucket:
    """A prefix in object storage, reached through an fsspec file system."""

    def __init__(self, filesystem: Any, prefix: str) -> None:
        self._filesystem = filesystem
        self._prefix = prefix.rstrip("/")

    def sizes(self) -> dict[str, int]:
        # Other machines write here, so a remembered listing is wrong.
        self._filesystem.invalidate_cache()
        try:
            objects = self._filesystem.ls(self._prefix, detail=True)
        except FileNotFoundError:
            return {}
        return {found["name"].rpartition("/")[2]: found["size"] for found in objects if found["type"] == "file"}

    def read(self, name: str) -> bytes:
        return bytes(self._filesystem.cat_file(f"{self._prefix}/{name}"))

    def write(self, name: str, content: bytes) -> None:
        self._filesystem.pipe_file(f"{self._prefix}/{name}", content)

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._filesystem.rm_file(f"{self._prefix}/{name}")
