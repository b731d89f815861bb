"""What search, the graph and timeseries reads see. On DataHub that is an index, which follows the log of changes."""

from airflow_provider_metahub.model.catalogue import KEY_ASPECTS, TIMESERIES_ASPECTS
from airflow_provider_metahub.sandbox.store import LogEntry, Store, Stored, entity_type_of, now_ms


class Indexer:
    def __init__(self, store: Store, lag_seconds: float) -> None:
        self._store, self._lag_ms = store, lag_seconds * 1000
        self._index = Store(None) if lag_seconds else store
        self._position = 0

    def index(self) -> Store:
        """The store as it was `lag_seconds` ago."""
        if self._lag_ms:
            with self._index.transaction():
                until_ms = now_ms() - self._lag_ms
                for position, entry in self._store.log_from(self._position, -1):
                    if entry.time > until_ms:
                        break
                    self._apply(entry)
                    self._position = position + 1
        return self._index

    def _apply(self, entry: LogEntry) -> None:
        urn, index = entry.urn, self._index
        if entry.value is not None:
            put = index.put_in_series if entry.name in TIMESERIES_ASPECTS else index.put
            put(urn, entry.name, Stored(entry.value, entry.metadata or {}))
        elif entry.name != KEY_ASPECTS[entity_type_of(urn)]:
            index.remove(urn, entry.name)
        else:
            for name in (*index.aspects(urn), *index.series_names(urn)):
                index.remove(urn, name)
                index.remove_from_series(urn, name)
