"""The `file` source: metadata files and failed-records files, from a path, a folder or a URL."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from pydantic import AliasChoices, Field, field_validator

from airflow_provider_metahub.errors import ConfigError, InvalidRecordError, MetahubError, ObsoleteRecordError
from airflow_provider_metahub.ingestion.options import NotBuiltInError
from airflow_provider_metahub.ingestion.retired_fields import without_retired_fields
from airflow_provider_metahub.ingestion.source import Source, SourceConfig
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.files import read_records
from airflow_provider_metahub.transport.download import download, without_secrets


class FileSourceConfig(SourceConfig):
    # Files are always streamed and never counted first, which gives the same records.
    LACKING = {"read_mode": ("STREAM", "BATCH", "AUTO"), "count_all_before_starting": (True, False)}

    path: str = Field(min_length=1, validation_alias=AliasChoices("path", "filename"))
    file_extension: str | None = None
    aspect: str | None = None

    @field_validator("path", mode="before")
    @classmethod
    def _readable_here(cls, path: object) -> object:
        scheme, separator, _ = str(path).partition("://")
        if separator and scheme.lower() not in ("http", "https", "file"):
            raise NotBuiltInError(f"not built in: {scheme}:// paths")
        return str(path) if isinstance(path, Path) else path


class FileSource(Source[FileSourceConfig]):
    config_class = FileSourceConfig

    @classmethod
    def options_from(cls, connection: Any) -> dict[str, Any]:
        raise ConfigError("source.config: the file source takes no conn_id")

    def records(self) -> Iterator[Proposal]:
        if self._is_url:
            with download(self.config.path) as stream:
                yield from self._read(without_secrets(self.config.path), stream, 0, 0)
            return
        sizes = self._files()
        bytes_before, bytes_in_all = 0, sum(sizes.values())
        for path, size in sizes.items():
            try:
                with path.open("rb") as stream:
                    yield from self._read(str(path), stream, bytes_before, bytes_in_all)
            except OSError as error:
                self.report.fail(str(path), error.strerror)
            bytes_before += size

    def test_connection(self) -> None:
        if self._is_url:
            with download(self.config.path):
                return
        for path in self._files():
            path.open("rb").close()

    @property
    def _is_url(self) -> bool:
        return self.config.path.lower().startswith(("http://", "https://"))

    def _files(self) -> dict[Path, int]:
        """Each file with its size. A folder's come in name order, which for failed records is the order in time."""
        text, extension = self.config.path, self.config.file_extension
        root = Path(unquote(urlsplit(text).path) if text.lower().startswith("file://") else os.path.expanduser(text))
        endings = (".json", ".jsonl") if extension is None else (extension.lower().replace("*", ""),)
        try:
            paths = [root]
            if root.is_dir():
                named = (path for path in root.iterdir() if path.name.lower().endswith(endings))
                paths = sorted(path for path in named if not path.name.startswith(".") and not path.is_dir())
            if not paths:
                raise MetahubError(f"the folder {root.absolute()} holds no {' or '.join(endings)} file")
            return {path: path.stat().st_size for path in paths}
        except OSError as error:
            raise MetahubError(f"cannot read {Path(error.filename).absolute()}: {error.strerror}") from None

    def _read(self, name: str, stream: IO[bytes], bytes_before: int, bytes_in_all: int) -> Iterator[Proposal]:
        wanted = self.config.aspect
        try:
            for number, outcome in enumerate(read_records(stream), 1):
                if isinstance(outcome, list):
                    for proposal in outcome:
                        if not wanted or proposal.aspect_name == wanted:
                            yield proposal if proposal.fully_checked else self._updated(proposal, name)
                else:
                    note = self.report.warn if isinstance(outcome, ObsoleteRecordError) else self.report.reject
                    note(f"{name}, record {number}", outcome)
                # A pipe has neither a size nor a position.
                if not number % 100 and bytes_in_all and stream.seekable():
                    self.report.fraction_done = (bytes_before + stream.tell()) / bytes_in_all
        except InvalidRecordError as error:
            self.report.fail(name, error)
        self.report.counts["files_read"] += 1

    def _updated(self, proposal: Proposal, name: str) -> Proposal:
        current, warning = without_retired_fields(proposal)
        if warning:
            self.report.warn(name, warning)
        return current
