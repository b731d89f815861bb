"""What a script does, reduced to the few kinds of step that matter to lineage."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from airflow_provider_metahub.sql.names import Location, Name, Word

# A node of sqlglot's syntax tree. Its base class changed name between the versions that we support.
Node: TypeAlias = Any
# The blocks that a statement is in and that may not run, from the outermost in, each by a number.
Branch = tuple[int, ...]
PROCEDURE_PROBLEM = "it runs a procedure or dynamic SQL, whose tables cannot be seen"
# What happens to the rows of a table.
Effect = Literal["CREATE", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "DROP"]


@dataclass(frozen=True)
class Run:
    """A query, INSERT, UPDATE, DELETE or MERGE."""

    tree: Node
    # In a procedural body, a query fills variables, with or without INTO.
    procedural: bool = False
    # Where the tree only stands in for the statement, and so does not tell.
    effect: Effect | None = None


@dataclass(frozen=True)
class Create:
    name: Name
    columns: tuple[Word, ...] = ()
    query: Node | None = None
    like: Name | None = None
    clone: Name | None = None
    temporary: bool = False
    if_missing: bool = False
    # MySQL matches the query to declared columns by name; the others go by position.
    by_name: bool = False
    is_view: bool = False
    with_data: bool = True


@dataclass(frozen=True)
class Transfer:
    """A bulk load, export or move. None stands for something that the catalog has no name for."""

    source: Name | Location | Run | None
    target: Name | Location | None
    columns: tuple[Word, ...] = ()
    # An external table is only laid over its files.
    effect: Effect | None = "INSERT"


@dataclass(frozen=True)
class Change:
    """The table changes, with nothing flowing into it."""

    name: Name
    effect: Effect | None = None
    # Its columns change in a way that is not followed.
    reshaped: bool = False
    # A column's old and new name: no old one if it is added, no new one if it is dropped.
    column: tuple[Word | None, Word | None] = (None, None)


@dataclass(frozen=True)
class Drop:
    name: Name
    # Such a DROP leaves any other table of that name alone.
    only: Literal["temporary", "view"] | None = None


@dataclass(frozen=True)
class Rename:
    old: Name
    new: Name


@dataclass(frozen=True)
class Swap:
    first: Name
    second: Name


@dataclass(frozen=True)
class Use:
    """No schemas means the connection's default, or the platform's after a change of database."""

    database: Word | None = None
    schemas: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Call:
    name: Name
    arguments: int


@dataclass(frozen=True)
class Attach:
    """DuckDB's name for another database. None stands for one that is not a file of its own."""

    alias: str
    database: str | None


@dataclass(frozen=True)
class Declare:
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Problem:
    message: str
    # Tables may be missing for it: because they cannot be seen, or because a limit was reached.
    hides_tables: bool = True
    is_limit: bool = False


Step = Run | Create | Transfer | Change | Drop | Rename | Swap | Use | Call | Attach | Declare | Problem


class Statement(NamedTuple):
    number: int
    steps: tuple[Step, ...]
    # Why columns are not followed, if they are not.
    tables_only: str = ""
    # As the driver reported it, if this was the only statement of its call.
    row_count: int | None = None
    branch: Branch = ()
