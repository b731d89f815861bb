"""Which table a name means at each point of a script."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from airflow_provider_metahub.model.tables import is_bigquery_shard, table_urn
from airflow_provider_metahub.model.urns import make_dataset_urn
from airflow_provider_metahub.sql.analysis.relations import Relation, Table
from airflow_provider_metahub.sql.limits import MAX_PROBLEMS
from airflow_provider_metahub.sql.names import Location, Name, Place, Word
from airflow_provider_metahub.sql.platforms import Rules, stored_spelling
from airflow_provider_metahub.sql.steps import Attach, Branch, Call, Use

Schemas = Mapping[str, Mapping[str, object]]

_MEMORY = "memory"
_SYSTEM_PREFIXES = {"postgres": ("pg_",), "redshift": ("pg_", "stl_", "stv_", "svcs_", "svl_", "svv_", "sys_")}
_TEMPORARY_SCHEMAS = frozenset({"pg_temp", "temp", "_session", "session", "global_temp"})


@dataclass(frozen=True)
class Naming:
    platform: str
    rules: Rules
    database: str | None
    search_path: tuple[str | None, ...]
    platform_instance: str | None
    env: str
    lowercase: bool | None
    # Tables that the session has before the script begins, and that end with it. In lower case.
    temporary: frozenset[str] = frozenset()


class Called(NamedTuple):
    """A procedure, at each place where its name may be found."""

    places: list[Place]
    arguments: int


class Session:
    def __init__(self, naming: Naming, schemas: Schemas) -> None:
        self.rules = naming.rules
        self.statement = 0
        self.branch: Branch = ()
        # Whether any query so far has made a struct, whose fields then have to be followed.
        self.has_structs = False
        self.tables: list[Table] = []
        self.results: list[tuple[int, Relation]] = []
        self._problems: set[tuple[int, str]] = set()
        self.last_unseen = 0
        self.is_cut_off = False
        self.variables: set[str] = set()
        # URNs that the schemas lack, and those among them that would settle which table a name means.
        self.undescribed: set[str] = set()
        self.doubtful: set[str] = set()
        self.places: dict[str, Place] = {}
        self.calls: list[Called] = []
        # Whether a name was placed by the search path with which the session began.
        self.needs_search_path = False
        self._urns_at: dict[tuple[Name, str | None], list[str]] = {}
        self._has_temporary = False
        self._attached: dict[str, str] = {}
        self._naming = naming
        self._schemas = schemas
        self._database = naming.database
        self._search_path = naming.search_path
        self._current: dict[str, Table] = {}

    def report(self, message: str, statement: int | None = None) -> None:
        self._problems.add((statement or self.statement, message))

    @property
    def problem_count(self) -> int:
        return len(self._problems)

    def problem_texts(self) -> list[str]:
        texts = [f"Statement {number}: {message}." for number, message in sorted(self._problems)[:MAX_PROBLEMS]]
        hidden = len(self._problems) - len(texts)
        return [*texts, f"{hidden:,} more problems are not listed."] if hidden else texts

    def column_name(self, word: Word) -> str:
        return stored_spelling(word.text, word.quoted, self.rules.column_case)

    def use(self, step: Use) -> None:
        self._urns_at.clear()
        if step.database:
            self._database = self._spelt(step.database)
        if step.database and not step.schemas and self.rules.dialect == "bigquery":
            return
        default = (None,) if step.database else self._naming.search_path
        self._search_path = tuple(map(self._spelt, step.schemas)) or default

    def attach(self, step: Attach) -> None:
        self._urns_at.clear()
        self._attached[step.alias.lower()] = step.database or _MEMORY

    def call(self, step: Call) -> None:
        schemas = self._search_path if len(step.name) == 1 else (None,)
        self.calls.append(Called([self._place(step.name, schema) for schema in schemas], step.arguments))
        self._note_bare(step.name)

    def table(self, name: Name, *, is_written: bool = False) -> Table:
        """The table that the name means now."""
        if self._has_temporary and (temporary := self._current.get(self._temporary_key(name))):
            return temporary
        is_given = len(name) == 1 and name[0].text.lower() in self._naming.temporary
        if is_given or _is_marked_temporary(name) or self._is_in_memory(name):
            table = self.create(name, temporary=True)
            table.write(self.statement, Relation.unknown(f"temporary table {table.label} was filled elsewhere"))
            return table
        self._note_bare(name)
        path = self._search_path if len(name) == 1 else (None,)
        places = [self._urns(name, schema) for schema in path]
        for schema, urns in zip(path, places, strict=True):
            if known := self._current.get(self._key(name, schema)):
                return known
            if any(self._schemas.get(urn) for urn in urns):
                return self._add(name, schema)
        prefixes = _SYSTEM_PREFIXES.get(self.rules.dialect, ())
        if len(name) == 1 and not is_written and self._spelt(name[0]).startswith(prefixes):
            # People call tables of their own `sys_...`, too.
            self.doubtful.update(urn for urns in places for urn in urns if name[0].text.lower().startswith("sys_"))
            return self._current.get(self._key(name, "pg_catalog")) or self._add(name, "pg_catalog")
        if len(places) > 1:
            self.report(f"{name[-1].text} was taken to be in the first schema of the search path")
            self.doubtful.update(urn for urns in places for urn in urns)
        return self._add(name, path[0])

    def create(self, name: Name, *, temporary: bool = False) -> Table:
        """A new table, in place of any other of that name."""
        in_temp = self.rules.dialect in ("sqlite", "duckdb") and len(name) > 1 and name[-2].text.lower() == "temp"
        temporary = temporary or in_temp or _is_marked_temporary(name) or self._is_in_memory(name)
        schema = self._search_path[0] if len(name) == 1 else None
        key = self._temporary_key(name) if temporary else self._key(name, schema)
        if (replaced := self._current.get(key)) and self.always_follows(replaced):
            self.drop(replaced)
        if temporary:
            table = self._current[key] = Table("", _label(name), temporary=True)
            self.tables.append(table)
            self._has_temporary = True
        else:
            self._note_bare(name)
            table = self._add(name, schema)
        table.created, table.key = True, key
        table.branches.add(self.branch)
        if replaced and not replaced.dropped:
            # Either may be the one that later statements find.
            table.version.previous, table.alternative = replaced.version, replaced
        return table

    def always_follows(self, table: Table) -> bool:
        """Whether this statement runs whenever the script has written the table."""
        return all(branch[: len(self.branch)] == self.branch for branch in table.branches)

    def drop(self, table: Table) -> None:
        self._current.pop(table.key, None)
        table.dropped = True
        if table.alternative and self.always_follows(table.alternative):
            self.drop(table.alternative)

    def move(self, table: Table, name: Name) -> None:
        """Give a table a new name, under which all that happened to it is reported."""
        self._current.pop(table.key, None)
        place = self.create(name, temporary=table.temporary)
        self.tables.pop()
        table.urn, table.label, table.key, table.spellings = place.urn, place.label, place.key, place.spellings
        self._current[table.key] = table

    def file(self, location: Location) -> Table:
        urn = make_dataset_urn(location.platform, location.path, env=self._naming.env)
        self.tables.append(Table(urn, location.path))
        return self.tables[-1]

    def _add(self, name: Name, schema: str | None) -> Table:
        urns = self._urns(name, schema)
        table = Table(urns[0], _label(name), key=self._key(name, schema))
        table.is_shard = self._naming.platform == "bigquery" and is_bigquery_shard(name[-1].text)
        for urn in urns:
            if columns := self._schemas.get(urn):
                table.urn = urn
                table.describe(columns)
                break
        else:
            self.undescribed.update(urns)
            self.doubtful.update(urns if len(urns) > 1 else ())
        self._current[table.key] = table
        self.tables.append(table)
        return table

    def _urns(self, name: Name, default_schema: str | None) -> list[str]:
        """The URN of a name, then the other spellings under which a catalog may hold the same table."""
        if known := self._urns_at.get(asked := (name, default_schema)):
            return known
        naming = self._naming
        database, schema, table = place = self._place(name, default_schema)
        spellings = [(table, naming.lowercase)]
        if naming.platform == "bigquery" and is_bigquery_shard(table):
            base = table_urn("bigquery", None, None, table).split(",")[1]
            spellings.append((f"{base}_yyyymmdd", naming.lowercase))
        if naming.lowercase is None and self.rules.table_case in ("insensitive", "sensitive"):
            spellings.append((table, True))
        parts = (naming.platform, database, schema)
        urns = [
            table_urn(*parts, text, platform_instance=naming.platform_instance, env=naming.env, lowercase=lowercase)
            for text, lowercase in spellings
        ]
        self.places.setdefault(urns[0], place)
        return self._urns_at.setdefault(asked, list(dict.fromkeys(urns)))

    def _place(self, name: Name, default_schema: str | None) -> Place:
        database, schema, table = ["", "", *map(self._spelt, self._three_parts(name))][-3:]
        if len(name) == 1:
            schema = default_schema or ""
        elif not database and self.rules.dialect == "duckdb" and schema.lower() in (*self._attached, self._database):
            database, schema = schema, ""
        database = database or self._database or ""
        return Place(self._attached.get(database.lower(), database) or None, schema or None, table)

    def _note_bare(self, name: Name) -> None:
        self.needs_search_path |= len(name) == 1 and self._search_path is self._naming.search_path

    def _is_in_memory(self, name: Name) -> bool:
        return self.rules.dialect == "duckdb" and self._place(name, None).database == _MEMORY

    def _three_parts(self, name: Name) -> Name:
        """BigQuery's fourth part belongs to the table, as in INFORMATION_SCHEMA.X."""
        if len(name) <= 3:
            return name
        return (*name[:2], Word(_label(name[2:]), name[-1].quoted))

    def _spelt(self, word: Word) -> str:
        return stored_spelling(word.text, word.quoted, self.rules.table_case)

    def _key(self, name: Name, schema: str | None) -> str:
        """Tables that share a URN, as BigQuery's shards do, are still two tables."""
        key = f"{self._urns(name, schema)[0]} {self._spelt(name[-1])}"
        return key.lower() if self.rules.table_case == "insensitive" or self.rules.dialect == "redshift" else key

    def _temporary_key(self, name: Name) -> str:
        in_own_schema = len(name) == 1 or name[-2].text.lower() in _TEMPORARY_SCHEMAS
        if _is_marked_temporary(name) or (in_own_schema and not self.rules.temporary_in_schema):
            return f"temporary {name[-1].text.lower()}"
        return f"temporary {self._key(name, self._search_path[0])}"


def _is_marked_temporary(name: Name) -> bool:
    return name[-1].text.startswith(("#", "@")) or (len(name) > 1 and name[-2].text.lower() in ("pg_temp", "_session"))


def _label(name: Name) -> str:
    return ".".join(word.text for word in name)
