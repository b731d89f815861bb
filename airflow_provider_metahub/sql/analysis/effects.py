"""What a script does to the rows of each table."""

from collections.abc import Iterable

from sqlglot import exp

from airflow_provider_metahub.sql.analysis.relations import Table
from airflow_provider_metahub.sql.steps import Effect, Node

# A load often begins by deleting what it replaces, so of several effects the first of these names the whole.
_PRECEDENCE: tuple[Effect, ...] = ("CREATE", "INSERT", "UPDATE", "DELETE")


def effect_of(writer: Node) -> Effect:
    if isinstance(writer, exp.Merge):
        actions = {type(when.args["then"]) for when in writer.args["whens"].expressions}
        return "INSERT" if actions == {exp.Insert} else "UPDATE" if actions & {exp.Insert, exp.Update} else "DELETE"
    if isinstance(writer, exp.Delete):
        return "TRUNCATE" if empties(writer) else "DELETE"
    return "UPDATE" if isinstance(writer, exp.Update) else "INSERT"


def empties(writer: Node) -> bool:
    filters = ("where", "using", "limit", "tables")
    return isinstance(writer, exp.Delete) and not any(writer.args.get(key) for key in filters)


def net_effects(tables: Iterable[Table], last_unseen: int) -> dict[str, Effect | None]:
    """None for a table that is written and keeps its rows. `last_unseen` is the last statement that was not followed.

    What such a statement may have made untrue is left out: that a table is unchanged, empty or gone.
    """
    found: dict[str, Effect | None] = {}
    # Of the tables that had one name, the one that has it now comes last.
    for table in sorted((one for one in tables if not one.temporary), key=lambda one: not one.dropped):
        statement, effect = _net_effect(table, replaces=found.get(table.urn) == "DROP")
        found.pop(table.urn, None)
        is_told = effect in _PRECEDENCE or (statement > last_unseen if effect else not last_unseen)
        if is_told and not table.transient and (table.writes or table.dropped):
            found[table.urn] = effect
    return found


def changed_rows(tables: Iterable[Table], effects: dict[str, Effect | None]) -> dict[str, int]:
    """The rows that were written or, if none were, deleted. Only where the driver has counted every such statement."""
    found = {}
    for table in (one for one in tables if not (one.transient or one.dropped) and effects.get(one.urn) in _PRECEDENCE):
        kinds = _PRECEDENCE[-1:] if effects[table.urn] == "DELETE" else _PRECEDENCE[:-1]
        counts = [count for (_, effect), count in zip(table.effects, table.counts, strict=True) if effect in kinds]
        if counts and None not in counts:
            found[table.urn] = sum(filter(None, counts))
    return found


def _net_effect(table: Table, *, replaces: bool) -> tuple[int, Effect | None]:
    if table.effects and table.effects[-1][1] in ("TRUNCATE", "DROP"):
        return table.effects[-1]
    if table.dropped:
        return 0, None
    seen = {effect for _, effect in table.effects}
    if not seen and replaces and table.writes and not table.is_view:
        return table.writes[0][0], "TRUNCATE"
    return 0, next((effect for effect in _PRECEDENCE if effect in seen), None)
