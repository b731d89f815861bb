"""Parses a task's scripts within its budget, and has its database settle what the SQL leaves open."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from airflow_provider_metahub.lineage.budget import MAX_COLUMN_EDGES, MAX_PARSED_TABLES
from airflow_provider_metahub.lineage.guards import contained, within
from airflow_provider_metahub.lineage.live_database import ASKED, POSTGRES, WITH_SEARCH_PATH, LiveDatabase
from airflow_provider_metahub.lineage.proposals.script_lineage import Describe, ScriptReader
from airflow_provider_metahub.lineage.report import Column, Found, Script
from airflow_provider_metahub.sql.lineage import SqlLineage, answered, questions_of
from airflow_provider_metahub.transport import Deadline

_PARSE_SECONDS, _ASK_SECONDS = 5, 3
_MAX_CALLS = 50


class Read(NamedTuple):
    """`columns` lead to another connection."""

    script: Script
    is_cut_off: bool = False
    gaps: tuple[str, ...] = ()
    columns: tuple[Column, ...] = ()


class _Settled(NamedTuple):
    script: Script
    parsed: SqlLineage
    calls: tuple[tuple[str, ...], ...]
    failure: str | None = None


class Allowance:
    """How many tables and column edges the scripts of one task may still give."""

    def __init__(self) -> None:
        self._tables = self._columns = 0

    def take(self, found: Found) -> tuple[Found, bool, tuple[str, ...]]:
        """What is kept, whether tables were given up, and why something was."""
        self._tables += len({*found.inputs, *found.outputs, *found.effects})
        self._columns += len(found.columns)
        if self._tables > MAX_PARSED_TABLES:
            return Found(), True, (f"some SQL gives no lineage, since it names over {MAX_PARSED_TABLES:,} tables",)
        if self._columns > MAX_COLUMN_EDGES:
            return (
                replace(found, columns=(), wanted_schemas=()),
                False,
                (f"only {MAX_COLUMN_EDGES:,} column edges are kept",),
            )
        return found, False, ()


class ScriptReading:
    """`describe` gives the schemas that the catalog has, so that the database is not asked for those."""

    def __init__(self, reader: ScriptReader, deadline: Deadline, describe: Describe | None) -> None:
        self._reader, self._deadline, self._describe = reader, deadline, describe
        self._asking_ends: Deadline | None = None

    def read_all(self, scripts: Sequence[Script]) -> Iterator[Read]:
        # The parser gives up columns at about this time, and then needs as long again to find the tables.
        seconds = min(_PARSE_SECONDS, self._deadline.remaining * 0.4) / len(scripts)
        allowance = Allowance()
        for script in scripts:
            with contained("reading a task's SQL"):
                script, parsed, calls, failure = self._settled(script, seconds, wants_result=bool(script.copied_to))
                found, is_too_wide, gaps = allowance.take(replace(self._reader.found(script, parsed), calls=calls))
                receiver = script.copied_to and self._settled(script.copied_to, seconds, wants_result=True)
                copied = copied_columns(parsed, receiver.parsed) if receiver else ()
                # Without the search path, the names are a guess.
                is_guess = failure is not None and needs_search_path(self._reader, script, parsed)
                script = replace(script, found=found, parsed=parsed, connect=None, copied_to=None)
                yield Read(
                    script, parsed.is_cut_off or is_too_wide or is_guess, (*filter(None, [failure]), *gaps), copied
                )

    def _settled(self, script: Script, seconds: float, *, wants_result: bool) -> _Settled:
        parsed = self._reader.parse(script, script.statements, seconds)
        unasked = _Settled(script, parsed, jobs_called(self._reader, script, parsed, None))
        is_open = parsed.problems or needs_search_path(self._reader, script, parsed)
        if not (script.connect and is_open and self._reader.platform_of(script) in ASKED):
            return unasked
        self._asking_ends = self._asking_ends or Deadline(min(_ASK_SECONDS, self._deadline.remaining / 2))
        left = self._asking_ends.remaining
        try:
            return within(left, "it", lambda: self._asked(script, parsed, left, wants_result))
        except Exception as error:  # noqa: BLE001 - each driver has errors of its own, whose text may hold a secret
            cause = "in time" if not self._asking_ends.remaining else f"({type(error).__name__})"
            return unasked._replace(failure=f"the database did not tell its search path or its columns {cause}")

    def _asked(self, script: Script, parsed: SqlLineage, seconds: float, wants_result: bool) -> _Settled:
        platform, name = self._reader.platform_of(script), self._reader.database_of(script)
        with LiveDatabase(platform, name, script.connect, seconds) as database:
            if needs_search_path(self._reader, script, parsed):
                script = replace(script, search_path=tuple(database.search_path()))
                if script.search_path != (script.schema or "public",):
                    parsed = answered(parsed, script.search_path)
            has_use = parsed.outputs or wants_result or script.destination or len(script.search_path) > 1
            if has_use and lacks_columns(parsed) and (database.is_connected or not self._has_catalog_all(parsed)):
                places = questions_of(parsed).places
                columns = database.columns(places.values())
                parsed = answered(parsed, known={urn: columns[at] for urn, at in places.items() if at in columns})
            return _Settled(script, parsed, jobs_called(self._reader, script, parsed, database))

    def _has_catalog_all(self, parsed: SqlLineage) -> bool:
        schemas = self._describe(parsed.wanted_schemas) if self._describe else {}
        return bool(schemas) and not lacks_columns(parsed.with_schemas(schemas))


def jobs_called(
    reader: ScriptReader, script: Script, parsed: SqlLineage, database: LiveDatabase | None
) -> tuple[tuple[str, ...], ...]:
    """PostgreSQL's procedures are named with their signatures, which only the database has."""
    calls, platform, known = questions_of(parsed).calls[:_MAX_CALLS], reader.platform_of(script), []
    if calls and database and platform in POSTGRES:
        known = database.procedures(call.places[0].table for call in calls)
    found = []
    for call in calls:
        jobs = []
        for place in call.places:
            signatures = [one.arguments for one in known if one.is_called(place, call.arguments)]
            if not known and not (call.arguments and platform in POSTGRES):
                signatures = ["()" if platform == "snowflake" else ""]
            if len(signatures) > 1:
                break
            jobs += [reader.procedure(script, place, one) for one in signatures]
        found.append(tuple(jobs))
    return tuple(found)


def copied_columns(source: SqlLineage, receiver: SqlLineage) -> tuple[Column, ...]:
    """Rows are copied by position."""
    (names, *others), (filled, *_) = ([*questions_of(one).results] or [None] for one in (source, receiver))
    if not (names and filled) or len(set(names)) < len(names) or any(other != names for other in others):
        return ()
    columns = {edge.downstream_column: edge for edge in receiver.columns}
    ends = {name: columns.get(other) for name, other in zip(names, filled, strict=False)}
    return tuple(
        Column(edge.upstream, edge.upstream_column, end.upstream, end.upstream_column)
        for edge in source.columns
        if edge.downstream is None and (end := ends.get(edge.downstream_column))
    )


def needs_search_path(reader: ScriptReader, script: Script, parsed: SqlLineage) -> bool:
    has_one = reader.platform_of(script) in WITH_SEARCH_PATH
    return has_one and questions_of(parsed).needs_search_path and not reader.is_placed_by_rule(script)


def lacks_columns(parsed: SqlLineage) -> bool:
    return bool(parsed.wanted_schemas and parsed.problems)
