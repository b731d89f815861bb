"""Finding the tables that a syntax tree names, and telling them from its CTEs."""

import re
from dataclasses import dataclass, field
from functools import cache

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
_DICTIONARY_CALLS = ("dictget", "dicthas", "dictisin", "joinget")
_LOCAL_FILE = re.compile(r".*\.(csv|tsv|parquet|json|jsonl|ndjson|gz)", re.IGNORECASE)
_TABLE_HINTS = frozenset({"NOLOCK", "READUNCOMMITTED", "TABLOCK", "HOLDLOCK", "UPDLOCK", "ROWLOCK", "READPAST"})
# FOR UPDATE OF t and optimizer hints name aliases; the others, which are most of a tree, hold no table.
_SKIPPED = (exp.Identifier, exp.Column, exp.Literal, exp.TableAlias, exp.DataType, exp.Lock, exp.Hint)
_WRITERS = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into)

# For each WITH around a node, from the innermost out: its CTEs by name, with their places, and how many it sees.
_Visible = tuple[tuple[dict[str, tuple[int, Node]], int], ...]


@dataclass
class References:
    tables: list[Node] = field(default_factory=list)
    # The CTE that a table node means, by the node's id.
    ctes: dict[int, Node] = field(default_factory=dict)
    # INSERT, UPDATE, DELETE, MERGE and INTO nodes.
    writers: list[Node] = field(default_factory=list)
    # The calls under LATERAL, APPLY and TABLE().
    functions: list[Node] = field(default_factory=list)


def find_references(tree: Node, dialect: str) -> References:
    found = References()
    pending: list[tuple[Node, _Visible]] = [(tree, ())]
    while pending:
        node, visible = pending.pop()
        if clause := node.args.get("with_"):
            ctes = {cte.alias.lower(): (index, cte) for index, cte in enumerate(clause.expressions)}
            for index, cte in enumerate(clause.expressions):
                sees_itself = clause.args.get("recursive") or _recurses_unmarked(cte, dialect)
                pending.append((cte, ((ctes, index + bool(sees_itself)), *visible)))
            visible = ((ctes, len(ctes)), *visible)
        if _role_of(node.__class__) == "noted":
            _note(node, found, visible)
        pending += [(one, visible) for one in node.iter_expressions() if _role_of(one.__class__) and one is not clause]
    return found


@cache
def _role_of(kind: type) -> str | None:
    noted = (exp.Table, exp.Anonymous, exp.TableFromRows, exp.Lateral, *_WRITERS)
    return None if issubclass(kind, _SKIPPED) else "noted" if issubclass(kind, noted) else "passed"


def name_of(table: Node, dialect: str) -> Name | Location | None:
    """What a table node names: None for a function, a stage or a file on the database's server."""
    this = table.this
    if type(this) is exp.Identifier and type(table) is exp.Table and "/" not in this.this and "." not in this.this:
        return _plain_name(table, dialect)
    if is_dictionary_call(table):
        return _dictionary(table.expressions[0])
    if isinstance(table, exp.TableFromRows):
        return split_name(this.name if this.is_string else "", dialect)
    if dialect == "duckdb" and not table.db and _LOCAL_FILE.fullmatch(table.name):
        return location_of(table.name, dialect)
    if isinstance(this, exp.Func) and (literal := this.find(exp.Literal, bfs=False)):
        if function_name(this) in ("table_changes", "dictionary_table"):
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
    return _plain_name(table, dialect)


def _plain_name(table: Node, dialect: str) -> Name | None:
    this = table.this
    parts = [table.args.get("catalog"), table.args.get("db"), *(this.flatten() if type(this) is exp.Dot else [this])]
    words = tuple(_word(part, dialect) for part in parts if part is not None)
    if type(this) is exp.Dot and this.this == "":
        words = (*words[:-1], Word(""), words[-1])
    if dialect == "bigquery":
        words = tuple(Word(text, word.quoted) for word in words for text in word.text.split("."))
    is_dual = words[-1:] and words[-1].text.lower() == "dual" and dialect in ("oracle", "mysql", "snowflake")
    return None if is_dual else checked_name(words, dialect)


def function_name(call: Node) -> str:
    return str(call.name.lower() if isinstance(call, exp.Anonymous) else call.key)


def is_dictionary_call(node: Node) -> bool:
    """ClickHouse's `dictGet(dictionary, 'attribute', key)` and its kin."""
    is_call = isinstance(node, exp.Anonymous) and len(node.expressions) > 1
    return is_call and function_name(node).startswith(_DICTIONARY_CALLS)


def word_of(identifier: Node) -> Word:
    return Word(identifier.name, bool(identifier.args.get("quoted") or identifier.is_string))


def _note(node: Node, found: References, visible: _Visible) -> None:
    if isinstance(node, exp.Table):
        name = "" if not visible or node.db or not isinstance(node.this, exp.Identifier) else node.name.lower()
        for ctes, limit in visible:
            if name in ctes and ctes[name][0] < limit:
                found.ctes[id(node)] = ctes[name][1]
                return
        if not _is_model(node):
            found.tables.append(node)
    elif is_dictionary_call(node) or _is_table_literal(node):
        found.tables.append(node)
    elif isinstance(node, _WRITERS) and not isinstance(node.parent, exp.When):
        found.writers.append(node)
    elif isinstance(node, exp.Lateral | exp.TableFromRows):
        found.functions.append(node.this)


def _dictionary(argument: Node) -> Name:
    if isinstance(argument, exp.Column):
        return checked_name(tuple(map(word_of, argument.parts)), "clickhouse")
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
    if type(part) is exp.Identifier and dialect != "tsql":
        return Word(part.this, bool(part.args.get("quoted")))
    if isinstance(part, str):
        return Word(part)
    if isinstance(part, exp.Parameter) and dialect == "tsql":
        return Word(f"@{part.name}")
    if not isinstance(part, exp.Identifier | exp.Anonymous):
        raise UnreadableError("a table's name is not written out")
    marker = "##" if part.args.get("global_") else "#" if part.args.get("temporary") else ""
    return Word(marker + part.name, bool(part.args.get("quoted")))
