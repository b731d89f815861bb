"""Finding the tables that a syntax tree names, and telling them from its CTEs."""

import re
from collections import ChainMap
from dataclasses import dataclass, field

from sqlglot import exp

from airflow_provider_metahub.sql.names import (
    Location,
    Name,
    UnreadableError,
    Word,
    checked_name,
    location_of,
    split_name,
)
from airflow_provider_metahub.sql.steps import Node

_FILE_FORMATS = frozenset({"parquet", "delta", "csv", "json", "orc", "avro", "text"})
_FILE_READERS = re.compile(r"read_?(files|parquet|csv|json|ndjson)(_auto)?|(parquet|delta|iceberg)_scan|s3|gcs|hdfs")
_DICTIONARY_CALLS = ("dictget", "dicthas", "dictisin")
_LOCAL_FILE = re.compile(r".*\.(csv|tsv|parquet|json|jsonl|ndjson|gz)", re.IGNORECASE)
_TABLE_HINTS = frozenset({"NOLOCK", "READUNCOMMITTED", "TABLOCK", "HOLDLOCK", "UPDLOCK", "ROWLOCK", "READPAST"})
# FOR UPDATE OF t and optimizer hints name aliases; the others, which are most of a tree, hold no table.
_SKIPPED = (exp.Identifier, exp.Column, exp.Literal, exp.TableAlias, exp.DataType, exp.Lock, exp.Hint)
_WRITERS = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into)


@dataclass
class References:
    tables: list[Node] = field(default_factory=list)
    # The CTE that a table node means, by the node's id.
    ctes: dict[int, Node] = field(default_factory=dict)
    # INSERT, UPDATE, DELETE, MERGE and INTO nodes.
    writers: list[Node] = field(default_factory=list)


def find_references(tree: Node, dialect: str) -> References:
    found = References()
    pending: list[tuple[Node, ChainMap[str, tuple[int, Node]], dict[int, int]]] = [(tree, ChainMap(), {})]
    while pending:
        node, visible, limits = pending.pop()
        clause = node.args.get("with_")
        if clause:
            ctes = {cte.alias.lower(): (index, cte) for index, cte in enumerate(clause.expressions)}
            visible = visible.new_child(ctes)
            for index, cte in enumerate(clause.expressions):
                sees_itself = clause.args.get("recursive") or _recurses_unmarked(cte, dialect)
                pending.append((cte, visible, {**limits, id(ctes): index + bool(sees_itself)}))
        _note(node, found, visible, limits)
        for child in node.iter_expressions():
            if child is not clause and not isinstance(child, _SKIPPED):
                pending.append((child, visible, limits))
    return found


def name_of(table: Node, dialect: str) -> Name | Location | None:
    """What a table node names: None for a function, a stage or a file on the database's server."""
    this = table.this
    if is_dictionary_call(table):
        return _dictionary(table.expressions[0])
    if isinstance(table, exp.TableFromRows):
        return split_name(this.name if this.is_string else "", dialect)
    if dialect == "duckdb" and not table.db and _LOCAL_FILE.fullmatch(table.name):
        return location_of(table.name, dialect)
    if isinstance(this, exp.Func) and (literal := this.find(exp.Literal, bfs=False)):
        if function_name(this) == "table_changes":
            return split_name(literal.name, dialect)
        if _FILE_READERS.fullmatch(function_name(this)):
            return location_of(literal.name, dialect)
    if isinstance(this, exp.Literal) or (table.db.lower() in _FILE_FORMATS and "/" in table.name):
        return location_of(table.name, dialect)
    if this is not None and (argument := _identifier_argument(this)) is not None:
        return split_name(argument.name if argument.is_string else "", dialect)
    if this is not None and this.key == "semanticview":
        return name_of(this.this, dialect)
    if isinstance(this, exp.Var | exp.Values | exp.Query) or table.args.get("rows_from"):
        return None
    if isinstance(this, exp.Func) and not _is_old_style_hint(this, dialect):
        return None
    parts = [table.args.get("catalog"), table.args.get("db"), *(this.flatten() if type(this) is exp.Dot else [this])]
    words = tuple(_word(part, dialect) for part in parts if part is not None)
    if dialect == "bigquery":
        words = tuple(Word(text, word.quoted) for word in words for text in word.text.split("."))
    is_dual = words[-1:] and words[-1].text.lower() == "dual" and dialect in ("oracle", "mysql", "snowflake")
    return None if is_dual else checked_name(words)


def function_name(call: Node) -> str:
    return str(call.name.lower() if isinstance(call, exp.Anonymous) else call.key)


def is_dictionary_call(node: Node) -> bool:
    """ClickHouse's `dictGet(dictionary, 'attribute', key)` and its kin."""
    is_call = isinstance(node, exp.Anonymous) and len(node.expressions) > 1
    return is_call and function_name(node).startswith(_DICTIONARY_CALLS)


def word_of(identifier: Node) -> Word:
    return Word(identifier.name, bool(identifier.args.get("quoted") or identifier.is_string))


def _note(node: Node, found: References, visible: ChainMap[str, tuple[int, Node]], limits: dict[int, int]) -> None:
    if isinstance(node, exp.Table):
        name = "" if node.db or not isinstance(node.this, exp.Identifier) else node.name.lower()
        for ctes in visible.maps:
            if name in ctes and ctes[name][0] < limits.get(id(ctes), len(ctes) + 1):
                found.ctes[id(node)] = ctes[name][1]
                return
        if not _is_model(node):
            found.tables.append(node)
    elif is_dictionary_call(node) or _is_table_literal(node):
        found.tables.append(node)
    elif isinstance(node, _WRITERS) and not isinstance(node.parent, exp.When):
        found.writers.append(node)


def _dictionary(argument: Node) -> Name:
    if isinstance(argument, exp.Column):
        return checked_name(tuple(map(word_of, argument.parts)))
    return split_name(argument.name if argument.is_string else "", "clickhouse")


def _is_table_literal(node: Node) -> bool:
    """Snowflake's `TABLE('db.s.t')` or `TABLE($name)`."""
    return isinstance(node, exp.TableFromRows) and isinstance(node.this, exp.Literal | exp.Parameter | exp.Placeholder)


def _is_model(table: Node) -> bool:
    """The first argument of BigQuery's `ML.PREDICT(MODEL m, ...)` and its kin."""
    is_first = isinstance(table.parent, exp.Func) and table.arg_key == "this"
    return is_first and table.parent.parent.text("db").upper() in ("ML", "AI")


def _recurses_unmarked(cte: Node, dialect: str) -> bool:
    """These need no RECURSIVE keyword."""
    if dialect not in ("tsql", "oracle", "sqlite", "snowflake") or not isinstance(cte.this, exp.Union):
        return False
    return all(table.name.lower() != cte.alias.lower() or table.db for table in cte.this.this.find_all(exp.Table))


def _identifier_argument(node: Node) -> Node | None:
    if node.key == "dynamicidentifier":
        return node.this
    is_call = isinstance(node, exp.Anonymous) and node.name.upper() == "IDENTIFIER" and node.expressions
    return node.expressions[0] if is_call else None


def _is_old_style_hint(call: Node, dialect: str) -> bool:
    """T-SQL's `t (NOLOCK)` parses as a call."""
    arguments = call.expressions if dialect == "tsql" and isinstance(call, exp.Anonymous) else []
    return bool(arguments) and all(argument.name.upper() in _TABLE_HINTS for argument in arguments)


def _word(part: Node, dialect: str) -> Word:
    if isinstance(part, str):
        return Word(part)
    if isinstance(part, exp.Parameter) and dialect == "tsql":
        return Word(f"@{part.name}")
    if not isinstance(part, exp.Identifier | exp.Anonymous):
        raise UnreadableError("a table's name is not written out")
    marker = "##" if part.args.get("global_") else "#" if part.args.get("temporary") else ""
    return Word(marker + part.name, bool(part.args.get("quoted")))
