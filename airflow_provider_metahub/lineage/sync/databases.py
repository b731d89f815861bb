"""Asks the tasks' databases on behalf of many tasks at once, each thing once."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from airflow_provider_metahub.lineage.guards import within
from airflow_provider_metahub.lineage.live_database import ASKED, MAX_TABLES, LiveDatabase
from airflow_provider_metahub.lineage.proposals.script_lineage import ScriptReader
from airflow_provider_metahub.lineage.report import Script
from airflow_provider_metahub.sql.names import Place

log = logging.getLogger(__name__)

T = TypeVar("T")
_SECONDS = 10


class Database:
    """Once it has failed to answer, it is not asked again."""

    def __init__(self, reader: ScriptReader, script: Script) -> None:
        self._script, self._platform, self._name = script, reader.platform_of(script), reader.database_of(script)
        self._is_asked = bool(script.connect) and self._platform in ASKED
        self._search_path: list[str] | None = None
        self._unasked: dict[str, Place] = {}
        self._columns: dict[str, Mapping[str, str] | None] = {}

    def search_path(self) -> tuple[str, ...]:
        """Empty if it does not tell."""
        self._search_path = self._search_path or self.ask(LiveDatabase.search_path)
        return tuple(self._search_path or ())

    def want(self, places: Mapping[str, Place]) -> None:
        """Note tables, by URN, whose columns will be needed."""
        self._unasked |= {urn: place for urn, place in places.items() if urn not in self._columns}

    def columns(self, urns: Iterable[str]) -> dict[str, Mapping[str, str]]:
        """Of those that were wanted and exist."""
        unasked, self._unasked = list(self._unasked.items()), {}
        for start in range(0, len(unasked), MAX_TABLES):
            self._read_columns(dict(unasked[start : start + MAX_TABLES]))
        return {urn: columns for urn in urns if (columns := self._columns.get(urn))}

    def ask(self, question: Callable[[LiveDatabase], T]) -> T | None:
        def answer() -> T:
            with LiveDatabase(self._platform, self._name, self._script.connect, _SECONDS) as database:
                return question(database)

        try:
            return within(_SECONDS, "it", answer) if self._is_asked else None
        except Exception as error:  # noqa: BLE001 - each driver has errors of its own, whose text may hold a secret
            self._is_asked = False
            log.warning(
                "The database of connection %r does not answer (%s), so only the catalog tells of its tables",
                self._script.conn_id,
                type(error).__name__,
            )
            return None

    def _read_columns(self, places: Mapping[str, Place]) -> None:
        found = self.ask(lambda database: database.columns(places.values())) or {}
        self._columns |= {urn: found.get(place) for urn, place in places.items()}


class Databases:
    def __init__(self, reader: ScriptReader) -> None:
        self._reader = reader
        self._known: dict[object, Database] = {}

    def of(self, script: Script, session: str) -> Database:
        key = script.conn_id, script.address, script.platform, script.database, script.schema, session
        if key not in self._known:
            self._known[key] = Database(self._reader, script)
        return self._known[key]
