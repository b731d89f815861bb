"""What a script says of the columns of the tables that it writes."""

from typing import NamedTuple

from airflow_provider_metahub.sql.analysis.relations import Table

_FILLING = ("CREATE", "INSERT", "UPDATE")


class Shape(NamedTuple):
    """None stands for columns that cannot be listed. `filled` and `dropped` are in lower case."""

    filled: frozenset[str] | None
    created: tuple[str, ...] | None
    """All of the table's columns, if the script creates it."""
    may_exist: bool
    """It is created only if it is missing, or only in a branch."""
    is_altered: bool
    dropped: frozenset[str]


def shape_of(table: Table) -> Shape:
    written = [rows for _, rows in table.writes if rows.items]
    # Nothing is kept of a write whose values are all constants.
    is_listed = len(written) >= sum(effect in _FILLING for _, effect in table.effects)
    names = [*(field.name for rows in written for field in rows.fields), *table.added_columns]
    is_listed = is_listed and all(names) and not any(rows.stars for rows in written)
    filled = frozenset(name.lower() for name in names if name)
    return Shape(
        filled=filled if is_listed else None,
        created=tuple(table.known_columns or ()) or None if table.created else None,
        may_exist=table.may_exist or () not in table.branches,
        is_altered=table.is_altered and not table.created,
        dropped=frozenset(name.lower() for name in table.dropped_columns) - filled,
    )
