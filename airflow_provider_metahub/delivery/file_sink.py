"""The `file` and `console` sinks."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

import msgspec

from airflow_provider_metahub._files import replacing
from airflow_provider_metahub.config.printable import printable_json
from airflow_provider_metahub.delivery.context import PipelineContext
from airflow_provider_metahub.delivery.sink import Done, Sink, SinkConfig
from airflow_provider_metahub.errors import ConfigError, DeliveryError
from airflow_provider_metahub.model.files import encode_line
from airflow_provider_metahub.model.proposal import Proposal


class FileSinkConfig(SinkConfig):
    filename: str
    legacy_nested_json_string: bool = False


class FileSink(Sink):
    """Writes a metadata file, one record a line.

    The file takes its name when the sink closes, so a killed run leaves an earlier file of that name whole.
    """

    config_class = FileSinkConfig

    def __init__(self, config: FileSinkConfig, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self.config = config
        named = Path(os.path.expanduser(config.filename))
        if named.is_dir():
            raise ConfigError(f"sink.config: cannot write {config.filename}: it is a folder")
        is_stream = named.exists() and not named.is_file()
        self._started, self._open_file = False, ExitStack()
        try:
            self._file = self._open_file.enter_context(named.open("wb") if is_stream else replacing(named.resolve()))
        except OSError as error:
            raise ConfigError(f"sink.config: cannot write {config.filename}: {error.strerror}") from None

    def _submit(self, proposal: Proposal, done: Done) -> None:
        if self.config.legacy_nested_json_string and proposal.value is not None:
            nested = {"value": proposal.value.decode(), "contentType": proposal.content_type}
            text = msgspec.json.encode(proposal.envelope(nested))
        else:
            text = encode_line(proposal)[:-1]
        try:
            self._file.write((b",\n" if self._started else b"[\n") + text)
        except OSError as error:
            raise self._unwritable(error) from None
        self._started = True
        done(None)

    def flush(self) -> None:
        try:
            self._file.flush()
        except OSError as error:
            raise self._unwritable(error) from None

    def _close(self) -> None:
        try:
            with self._open_file:
                self._file.write(b"\n]\n" if self._started else b"[]\n")
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> DeliveryError:
        return DeliveryError(f"cannot write {self.config.filename}: {error.strerror}")


class ConsoleSink(Sink):
    """Writes each record to standard output as one line of JSON."""

    config_class = SinkConfig

    def _submit(self, proposal: Proposal, done: Done) -> None:
        sys.stdout.write(printable_json(encode_line(proposal).decode()))
        done(None)
