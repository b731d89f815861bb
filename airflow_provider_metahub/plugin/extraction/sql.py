"""The SQL that an attempt ran, its operator's own and what its journal has, as one script for each database."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.hooks.connection.databases import Place, address_of, place_of
from airflow_provider_metahub.hooks.connection.lookup import find_connection
from airflow_provider_metahub.lineage.capture.shapes import without_values
from airflow_provider_metahub.lineage.capture.sites import Site
from airflow_provider_metahub.lineage.capture.statements import MAX_STATEMENTS, Ran
from airflow_provider_metahub.lineage.proposals.dataset_names import DATABASES
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.plugin.extraction.checks import checks_of
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask, Extractor, as_declared
from airflow_provider_metahub.plugin.extraction.operator_sql import OwnSql, sql_of

_NOISE = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|[\s;]+", re.DOTALL)
_QUOTED = re.compile(r"'[^']*'")
# Looking for each of a hook's statements in the operator's text takes their number times its length.
_MAX_COMPARED_CHARACTERS = 200_000_000


class _Database(NamedTuple):
    """A hook and an engine that agree on this share their tables."""

    place: Place
    address: str | None
    login: str | None


def extract(task: EndedTask) -> Observed:
    return remembering()(task)


def remembering() -> Extractor:
    """One that looks each connection up once, for any number of tasks."""
    database = cache(_database_at)
    return lambda task: _Scripts(task, database).observed()


class _Scripts:
    def __init__(self, task: EndedTask, database: Callable[[Site], _Database]) -> None:
        self._task = task
        self._database = database
        self._gaps: list[str] = []

    def observed(self) -> Observed:
        task, log = self._task, self._task.journal.statements
        ran, scripts, sources = log.ran(), [], []
        own = sql_of(task.task_instance.task) if task.settings.enable_extractors else None
        if own:
            same, ran = _divided(own, ran)
            scripts.append(self._own_script(own, same, is_all=not ran))
            sources += ["the operator's SQL"] if scripts[0] else []
        sessions: dict[object, list[Ran]] = {}
        for one in ran:
            (platform, database, schema), *server = self._database(one.site)
            usual = None if schema in ("public", "dbo") else schema
            sessions.setdefault((platform, database, usual, *server, _stated_schema(one)), []).append(one)
        for session in sessions.values():
            scripts.append(self._session_script(session))
            sources += [one.source for one in session] if scripts[-1] else []
        if is_cut_off := log.is_cut_off and not (own and not ran):
            self._gaps.append(f"the task ran over {MAX_STATEMENTS:,} different statements, or over 10 MB of them")
        return Observed(
            scripts=tuple(filter(None, scripts)),
            is_cut_off=is_cut_off,
            sources=tuple(dict.fromkeys(sources)),
            gaps=tuple(self._gaps),
        )

    def _own_script(self, own: OwnSql, same: list[Ran], *, is_all: bool) -> Script | None:
        task_instance = self._task.task_instance
        script = self._script(own.site, [one.text for one in same] or own.statements, checks=checks_of(self._task))
        return script and replace(
            script,
            destination=own.destination,
            row_counts=tuple(one.rows for one in same),
            is_own=is_all,
            is_fixed=task_instance.map_index in (None, -1) and _is_fixed(own, as_declared(task_instance)),
            copied_to=own.copied_to and self._script(own.copied_to[0], [own.copied_to[1]]),
        )

    def _session_script(self, session: list[Ran]) -> Script | None:
        site = next((one.site for one in session if one.site.conn_id), session[0].site)
        script = self._script(site, [one.text for one in session])
        return script and replace(
            script,
            row_counts=tuple(one.rows for one in session),
            search_path=_stated_schema(session[0]),
            temporary=tuple(sorted(self._task.journal.frames)) if script.platform == "duckdb" else (),
        )

    def _script(self, site: Site, statements: list[str], checks: tuple[Any, ...] = ()) -> Script | None:
        settings, (place, address, _) = self._task.settings, self._database(site)
        rule = settings.dataset_naming.get(site.conn_id or "")
        if place.platform not in DATABASES and not (site.platform or (rule and rule.platform)):
            remedy = "[metahub] dataset_naming names its platform" if place.platform else "that is defined"
            self._gaps.append(f"SQL on connection {site.conn_id!r}, until {remedy}")
            return None
        may_ask = settings.ask_database and (self._task.succeeded or checks)
        return Script(
            statements=tuple(statements),
            platform=place.platform,
            conn_id=site.conn_id,
            database=place.database,
            schema=place.schema,
            address=None if site.conn_id else address,
            checks=checks,
            connect=(site.connect or _connector(site)) if may_ask else None,
        )


def _divided(own: OwnSql, ran: list[Ran]) -> tuple[list[Ran], list[Ran]]:
    """Those that make up the operator's SQL, and so tell how many rows each part of it changed; and all the others."""
    if not ran:
        return [], []
    rest = known = _essence(";\n".join(own.statements))
    if len(ran) * len(known) > _MAX_COMPARED_CHARACTERS:
        return [], [one for one in ran if one.site.conn_id != own.site.conn_id]
    essences = {one: _essence(one.text) for one in ran}
    same = [one for one in ran if essences[one] in known]
    for essence in sorted({essences[one] for one in same}, key=len, reverse=True):
        rest = rest.replace(essence, "")
    # Where hooks have not told of all of it, the operator's text is the better account.
    return [] if rest else same, [one for one in ran if essences[one] not in known]


def _essence(sql: str) -> str:
    """What stays the same when a hook splits a script and strips its comments, and when repeats are folded."""
    return _NOISE.sub("", without_values(sql))


def _is_fixed(own: OwnSql, declared: Any) -> bool:
    """Whether templates reach no further than its literals."""
    with suppress(AttributeError, KeyError, TypeError):
        if (before := sql_of(declared)) and before.site == own.site:
            return len({_QUOTED.sub("", ";".join(map(str.strip, one.statements))) for one in (before, own)}) == 1
    return False


def _stated_schema(ran: Ran) -> tuple[str, ...]:
    schema = dict(ran.site.overrides).get("schema")
    return (schema,) if schema and ran.source == "record_sql" else ()


def _database_at(site: Site) -> _Database:
    overrides = dict(site.overrides)
    with suppress(ConfigError):
        if site.conn_id:
            connection = find_connection(site.conn_id)
            place = place_of(connection, overrides, site.platform and canonical_platform(site.platform))
            return _Database(place, address_of(connection), connection.login or None)
    # Cloud operators work without a stored connection, on the machine's own credentials.
    place = Place(canonical_platform(site.platform or ""), overrides.get("database"), overrides.get("schema"))
    return _Database(place, site.address or site.conn_id, site.login)


def _connector(site: Site) -> Callable[[], Any] | None:
    """For SQL that came with no hook. One made from the connection alone would not know of the overrides."""
    conn_id = site.conn_id
    return (lambda: find_connection(conn_id).get_hook().get_conn()) if conn_id and not site.overrides else None
