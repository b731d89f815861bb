"""`parse_lineage` and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.sql.analysis.results import ColumnEdge, Summary
from airflow_provider_metahub.sql.analysis.session import Naming, Schemas, Session
from airflow_provider_metahub.sql.limits import MAX_SCRIPT_CHARS, Budget
from airflow_provider_metahub.sql.platforms import rules_of
from airflow_provider_metahub.sql.steps import Effect, Problem, Statement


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

    def with_schemas(self, schemas: Schemas) -> SqlLineage:
        """The lineage that `parse_lineage` gives with these schemas, without parsing again."""
        return self._script.follow(schemas)


def parse_lineage(
    sql: str | Sequence[str],
    platform: str,
    *,
    default_db: str | None = None,
    default_schema: str | None = None,
    platform_instance: str | None = None,
    env: str = "PROD",
    schemas: Schemas | None = None,
    lowercase: bool | None = None,
    timeout_seconds: float = 5.0,
    row_counts: Sequence[int | None] = (),
) -> SqlLineage:
    """The lineage of a script, or of several that run in one session.

    `schemas` maps dataset URNs to `{column: type}`, in the table's order; it is only asked for single keys.
    `row_counts` has what the driver reported for each script, which tells a write that changed nothing.
    SQL that cannot be followed raises nothing: it is reported in `problems`, and the rest is still read.
    """
    platform = canonical_platform(platform)
    naming = Naming(platform, rules_of(platform), default_db, default_schema, platform_instance, env, lowercase)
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


@dataclass(frozen=True)
class _Script:
    statements: list[Statement]
    naming: Naming
    timeout_seconds: float

    def follow(self, schemas: Schemas) -> SqlLineage:
        from airflow_provider_metahub.sql.analysis.effects import net_effects
        from airflow_provider_metahub.sql.analysis.runner import Runner

        session, budget = Session(self.naming, schemas), Budget(self.timeout_seconds / 2)
        Runner(session, budget).play(self.statements)
        summary = Summary(session, budget)
        columns = sorted(summary.columns, key=lambda edge: (edge.downstream or "", edge.downstream_column, edge[:2]))
        inputs, outputs, wanted = map(sorted, (summary.inputs, summary.outputs, summary.wanted_schemas))
        effects, is_cut_off = net_effects(session.tables, session.last_unseen), session.is_cut_off or budget.spent
        return SqlLineage(inputs, outputs, columns, session.problem_texts(), wanted, self, effects, is_cut_off)
