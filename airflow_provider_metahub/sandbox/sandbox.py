"""The sandbox as a Python object."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar

from airflow_provider_metahub._closing import Closing
from airflow_provider_metahub.errors import ConfigError, UnavailableError
from airflow_provider_metahub.sandbox.application import Application
from airflow_provider_metahub.sandbox.events.feed import Feed
from airflow_provider_metahub.sandbox.faults import Faults
from airflow_provider_metahub.sandbox.messages import Request
from airflow_provider_metahub.sandbox.options import Options
from airflow_provider_metahub.sandbox.server import HOST, Server
from airflow_provider_metahub.sandbox.store import Json, Store
from airflow_provider_metahub.sandbox.writer import Dropped, Writer

if TYPE_CHECKING:
    from airflow_provider_metahub.sandbox.events.broker import Broker

T = TypeVar("T")


class Sandbox(Closing):
    """A DataHub stand-in on 127.0.0.1, served from threads of this process.

    The options are listed in docs/sandbox.md. With none, it takes a free port and keeps its data in memory.
    The reading methods go straight to the database, so they meet no fault and leave no trace in `requests`.
    """

    def __init__(self, *, tls: ssl.SSLContext | None = None, **options: Any) -> None:
        self._options = Options.parse(options, "Sandbox")
        self._tls = tls
        self._store = Store(self._options.database)
        self._writer = Writer(self._store, self._options)
        self._feed = Feed(self._store, self._options.older)
        self._broker: Broker | None = None
        self._application = Application(self._options, self._writer, self._feed)
        try:
            self._server = Server(self._options.port, self._application, tls)
        except OSError as error:
            self._store.close()
            raise ConfigError(f"the sandbox cannot listen on port {self._options.port}: {error.strerror}") from error

    def __enter__(self) -> Self:
        try:
            self.start()
        except UnavailableError:
            self.close()
            raise
        return self

    def start(self) -> None:
        """Accept connections, for the first time or after `stop`."""
        if self._options.kafka and not self._broker:
            from airflow_provider_metahub.sandbox.events.broker import Broker

            self._broker = Broker(self._options, self._writer, self._feed)
        self._server.start()

    def stop(self) -> None:
        """Cut every connection and refuse new ones. The port and the data are kept, and Kafka is still served."""
        self._server.close()
        self._server = Server(self.port, self._application, self._tls)

    def close(self) -> None:
        self._server.close()
        if broker := self._broker:
            self._broker = None
            broker.close()
        self._store.close()

    @property
    def port(self) -> int:
        return self._server.port

    @property
    def url(self) -> str:
        return f"{'https' if self._tls else 'http'}://{HOST}:{self.port}{self._options.base_path}"

    @property
    def registry_url(self) -> str:
        return f"{self.url}/schema-registry/api"

    @property
    def faults(self) -> Faults:
        return self._application.faults

    @property
    def requests(self) -> list[Request]:
        """Every request in order of arrival. Clear the list to start afresh."""
        return self._application.requests

    @property
    def dropped(self) -> list[Dropped]:
        """The changes that were not stored although their sender saw no error."""
        return list(self._writer.dropped)

    def add_token(self, *privileges: str) -> str:
        """The token of a new user who has only these privileges. `EDIT_ENTITY:dataJob` holds for one entity type."""
        return self._application.access.add_token(privileges)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Accept asynchronous writes, but apply them only when the block ends."""
        self._writer.pause(True)
        try:
            yield
        finally:
            self._writer.pause(False)

    def flush(self, timeout: float = 60) -> None:
        """Wait until the broker holds the events of every write so far."""
        self.wait_for(lambda: not self._broker or self._broker.is_published(), timeout)

    def expire_events(self) -> None:
        """Remove the events so far from the poll route, as the end of their retention would."""
        self._feed.expire()

    def aspect(self, urn: str, name: str) -> Json | None:
        stored = self._store.get(urn, name)
        return stored.value if stored else None

    def system_metadata(self, urn: str, name: str) -> Json | None:
        stored = self._store.get(urn, name)
        return stored.metadata if stored else None

    def history(self, urn: str, name: str) -> list[Json]:
        """Every value that the aspect has had, oldest first."""
        entries = (entry for _, entry in reversed(self._store.log_of(urn)) if entry.value != entry.previous)
        return [entry.value or {} for entry in entries if (entry.name, entry.change_type) == (name, "UPSERT")]

    def timeseries(self, urn: str, name: str) -> list[Json]:
        """The values of a timeseries aspect, oldest first."""
        return [stored.value for stored in reversed(self._store.series(urn, name))]

    def urns(self, entity_type: str | None = None) -> list[str]:
        """The sorted URNs of all entities or of one type, soft-deleted ones included."""
        return self._store.urns(entity_type)

    def dump(self) -> dict[str, dict[str, Any]]:
        """All that clients wrote, as `{urn: {aspect: value}}`; a timeseries is a list, oldest first."""
        with self._store.lock:
            return {
                urn: {name: stored.value for name, stored in self._store.aspects(urn).items() if not stored.generated}
                | {name: self.timeseries(urn, name) for name in self._store.series_names(urn)}
                for urn in self.urns()
            }

    def wait_for(self, condition: Callable[[], T | None], timeout: float = 60) -> T:
        """Call `condition` again and again until its result is true, and return that result."""
        until = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > until:
                raise TimeoutError(f"the condition was still false after {timeout:g} s")
            time.sleep(0.02)
        return result
