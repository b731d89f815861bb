"""`parse_lineage` and its result."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.sql.analysis.results import ColumnEdge, Summary
from airflow_provider_metahub.sql.analysis.session import Called, Naming, Schemas, Session
from airflow_provider_metahub.sql.analysis.shapes import Shape, shape_of
from airflow_provider_metahub.sql.limits import MAX_SCRIPT_CHARS, Budget
from airflow_provider_metahub.sql.names import Place
from airflow_provider_metahub.sql.platforms import rules_of
from airflow_provider_metahub.sql.steps import Effect, Problem, Statement


@dataclass(frozen=True)
class Questions:
    """What only the database can tell, and what the script tells of it. `places` are those of the wanted schemas."""

    needs_search_path: bool = False
    places: Mapping[str, Place] = field(default_factory=dict)
    calls: Sequence[Called] = ()
    # The names of the columns of each query's result, as the edges have them. None if they cannot be listed.
    results: Sequence[list[str] | None] = ()
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    hides_tables: bool = False


@dataclass(frozen=True)
class SqlLineage:
    """What a script reads and writes. Every list is sorted, and problems never quote a value from the SQL."""

    inputs: list[str]
    outputs: list[str]
    columns: list[ColumnEdge]
    problems: list[str]
    # URNs whose schemas could improve this result. Some may be other spellings, which the catalog does not have.
    wanted_schemas: list[str]
    _script: _Script = field(repr=False, compare=False)
    # What happens to the rows of each table that is written or dropped; None if nothing does.
    effects: dict[str, Effect | None] = field(default_factory=dict)
    # Whether time or size ran out, so that another try may find more.
    is_cut_off: bool = False
    # How many rows changed in each table, as far as `row_counts` tell.
    rows: dict[str, int] = field(default_factory=dict)
    _open: Questions = field(default_factory=Questions, repr=False, compare=False)

    def with_schemas(self, schemas: Schemas) -> SqlLineage:
        """The lineage that `parse_lineage` gives with these schemas, without parsing again."""
        return self._script.follow(schemas)


def parse_lineage(
    sql: str | Sequence[str],
    platform: str,
    *,
    default_db: str | None = None,
    default_schema: str | Sequence[str] | None = None,
    platform_instance: str | None = None,
    env: str = "PROD",
    schemas: Schemas | None = None,
    lowercase: bool | None = None,
    timeout_seconds: float = 5.0,
    row_counts: Sequence[int | None] = (),
    temporary_tables: Collection[str] = (),
) -> SqlLineage:
    """The lineage of a script, or of several that run in one session.

    `schemas` maps dataset URNs to `{column: type}`, in the table's order; it is only asked for single keys.
    `default_schema` may be a search path. `temporary_tables` are those that the session has before the script.
    `row_counts` has what the driver reported for each script, which tells a write that changed nothing.
    SQL that cannot be followed raises nothing: it is reported in `problems`, and the rest is still read.
    """
    platform = canonical_platform(platform)
    path = (default_schema,) if isinstance(default_schema, str) else tuple(default_schema or [None])
    temporary = frozenset(name.lower() for name in temporary_tables)
    naming = Naming(platform, rules_of(platform), default_db, path, platform_instance, env, lowercase, temporary)
    texts = [text.removeprefix("\ufeff") for text in ([sql] if isinstance(sql, str) else sql)]
    if sum(map(len, texts)) > MAX_SCRIPT_CHARS:
        refusal = Problem(
            f"the script is longer than {MAX_SCRIPT_CHARS:,} characters, so it was not read", is_limit=True
        )
        statements = [Statement(1, (refusal,))]
    else:
        # sqlglot is slow to import, and most tasks run no SQL.
        from airflow_provider_metahub.sql.parsing.script import read_script

        statements = read_script(texts, naming.rules, timeout_seconds, row_counts)
    return _Script(statements, naming, timeout_seconds).follow({} if schemas is None else schemas)


def questions_of(lineage: SqlLineage) -> Questions:
    return lineage._open


def statements_of(lineage: SqlLineage) -> list[Statement]:
    return lineage._script.statements


def answered(lineage: SqlLineage, search_path: Sequence[str] = (), known: Schemas | None = None) -> SqlLineage:
    """With the database's word, which outranks any schemas that are given later."""
    script = lineage._script
    naming = replace(script.naming, search_path=tuple(search_path) or script.naming.search_path)
    return replace(script, naming=naming, known=known or script.known).follow({})


@dataclass(frozen=True)
class _Script:
    statements: list[Statement]
    naming: Naming
    timeout_seconds: float
    known: Schemas | None = None

    def follow(self, schemas: Schemas) -> SqlLineage:
        from airflow_provider_metahub.sql.analysis.effects import changed_rows, net_effects
        from airflow_provider_metahub.sql.analysis.runner import Runner

        schemas = {**schemas, **self.known} if self.known else schemas
        session, budget = Session(self.naming, schemas), Budget(self.timeout_seconds / 2)
        Runner(session, budget).play(self.statements)
        summary = Summary(session, budget)
        columns = sorted(summary.columns, key=lambda edge: (edge.downstream or "", edge.downstream_column, edge[:2]))
        inputs, outputs, wanted = map(sorted, (summary.inputs, summary.outputs, summary.wanted_schemas))
        effects, is_cut_off = net_effects(session.tables, session.last_unseen), session.is_cut_off or budget.spent
        places = {urn: session.places[urn] for urn in wanted if urn in session.places}
        shapes, hides = {table.urn: shape_of(table) for table in summary.written}, bool(session.last_unseen)
        questions = Questions(session.needs_search_path, places, session.calls, summary.result_columns, shapes, hides)
        rows, problems = changed_rows(session.tables, effects), session.problem_texts()
        return SqlLineage(inputs, outputs, columns, problems, wanted, self, effects, is_cut_off, rows, questions)
