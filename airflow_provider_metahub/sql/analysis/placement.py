"""Which column of a table each written value lands in."""

from collections.abc import Sequence

from airflow_provider_metahub.sql.analysis.relations import Field, Relation, Star, Table, gap


def into_listed(rows: Relation, columns: Sequence[str]) -> Relation:
    if not rows.all_origins():
        return Relation()
    if not rows.stars and len(rows.items) != len(columns):
        return Relation.unknown(f"{len(rows.items)} values are given for {len(columns)} columns")
    return Relation(rows.renamed(columns).items[: len(columns)])


def into_all(rows: Relation, table: Table, *, may_be_short: bool = False, fixed: Sequence[str] = ()) -> Relation:
    """By position. `fixed` are partition columns that the statement sets to constants."""
    if not rows.all_origins():
        return Relation()
    columns = table.known_columns
    if columns is None:
        return Relation.unknown(f"values cannot be matched to columns without the schema of {table.label}")
    skipped = {name.lower() for name in fixed}
    columns = [name for name in columns if name.lower() not in skipped]
    return into_listed(rows, columns[: len(rows.items)] if may_be_short and not rows.stars else columns)


def into_same_names(rows: Relation, table: Table) -> Relation:
    columns = table.known_columns
    if columns is None:
        return rows
    return Relation(field._replace(name=name) for name in columns if (field := rows.find(name)))


def into_new(rows: Relation, table: Table) -> Relation:
    """The query names the columns. A name that the database makes up can only come from the catalog."""
    described = table.known_columns or []
    same_shape = not rows.stars and len(described) == len(rows.items)
    return Relation(
        item
        if isinstance(item, Star) or item.name is not None
        else Field(described[index], item.origins)
        if same_shape
        else Field(None, gap(f"column {index + 1} of {table.label} has no name") if item.origins else item.origins)
        for index, item in enumerate(rows.items)
    )
