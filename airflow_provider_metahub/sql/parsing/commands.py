"""Reading the statements that manage tables and the session."""

import re
from pathlib import PurePath

from airflow_provider_metahub.sql.names import Name, Word, split_name
from airflow_provider_metahub.sql.parsing.create import column_names, is_constraint, read_create, read_query
from airflow_provider_metahub.sql.parsing.token_cursor import STRING, TokenCursor
from airflow_provider_metahub.sql.platforms import Rules
from airflow_provider_metahub.sql.steps import (
    PROCEDURE_PROBLEM,
    Attach,
    Call,
    Change,
    Create,
    Declare,
    Drop,
    Effect,
    Problem,
    Rename,
    Run,
    Step,
    Swap,
    Transfer,
    Use,
)

_TABLE_KINDS = ("MATERIALIZED", "TEMPORARY", "EXTERNAL", "FOREIGN", "DYNAMIC", "ICEBERG", "SNAPSHOT")
_PARTITION_EFFECTS: dict[str, Effect] = {
    "ADD": "INSERT",
    "ATTACH": "INSERT",
    "DETACH": "DELETE",
    "DROP": "DELETE",
    "TRUNCATE": "DELETE",
}


def read_drop(statement: TokenCursor) -> list[Step]:
    kind = statement.peek()
    if not _take_table_kind(statement):
        return []
    return [
        Drop(item.name(), "temporary" if kind == "TEMPORARY" else "view" if kind == "VIEW" else None)
        for item in statement.items()
    ]


def read_truncate(statement: TokenCursor) -> list[Step]:
    _take_table_kind(statement)
    whole = statement.find("PARTITION", "WITH") is None
    return [Change(_only_name(item), "TRUNCATE" if whole else "DELETE") for item in statement.items()]


def read_refresh(statement: TokenCursor) -> list[Step]:
    if not statement.take("MATERIALIZED", "VIEW"):
        return []
    statement.take("CONCURRENTLY")
    return [Change(statement.name(), "UPDATE")]


def read_restore(statement: TokenCursor) -> list[Step]:
    return [Change(statement.name(), "UPDATE", reshaped=True)] if _take_table_kind(statement) else []


def read_exchange(statement: TokenCursor) -> list[Step]:
    if not statement.take("TABLES"):
        return []
    first, _, second = statement.name(), statement.take("AND"), statement.name()
    return [Swap(first, second)]


def read_rename(statement: TokenCursor) -> list[Step]:
    if not _take_table_kind(statement) and statement.peek(1) != "TO":
        return []
    pairs = [(item.name(), item.take_any("TO", "AS"), item.name()) for item in statement.items()]
    return [Rename(old, new) for old, _, new in pairs]


def read_alter(statement: TokenCursor) -> list[Step]:
    if statement.take("SESSION", "SET", "CURRENT_SCHEMA", "="):
        return [Use(schemas=(statement.word(),))]
    if statement.peek() == "VIEW" and statement.find("AS") and not statement.find("RENAME", "SET"):
        return read_create(statement)
    if not _take_table_kind(statement):
        return []
    name = _only_name(statement)
    if statement.take("ON", "CLUSTER"):
        statement.text()
    return _read_move(name, statement) or _read_reshape(name, statement)


def read_use(statement: TokenCursor, rules: Rules) -> list[Step]:
    if statement.peek(1) and statement.peek() in ("WAREHOUSE", "ROLE", "SECONDARY"):
        return []
    kind = statement.peek() if statement.peek(1) not in ("", ".") else ""
    statement.take_any(*{kind} & {"DATABASE", "SCHEMA", "CATALOG"})
    name = statement.name()
    if len(name) > 1:
        return [Use(name[-2], name[-1:])]
    if kind == "CATALOG" or (kind != "SCHEMA" and rules.use_names_database):
        return [Use(database=name[0])]
    return [Use(schemas=name)]


def read_set(statement: TokenCursor) -> list[Step]:
    statement.take_any("SESSION", "LOCAL")
    if statement.take("CATALOG"):
        return [Use(database=statement.word())]
    if not statement.take_any("SEARCH_PATH", "SCHEMA"):
        return []
    statement.take_any("TO", "=")
    schemas = [item.word() for item in statement.items() if item.peek() != "DEFAULT"]
    return [Use(schemas=tuple(word for word in schemas if word.text not in ("$user", "$", "pg_temp", "pg_catalog")))]


def read_set_config(statement: TokenCursor) -> list[Step]:
    texts = _strings(statement)
    if len(texts) < 2 or texts[0].lower() != "search_path":
        return []
    return read_set(statement.joined(f"search_path TO {texts[1]}"))


def read_reset(statement: TokenCursor) -> list[Step]:
    return [Use()] if statement.take_any("SEARCH_PATH", "ALL") else []


def read_declare(statement: TokenCursor) -> list[Step]:
    if statement.peek() == "@" and "TABLE" in statement.words[:5]:
        name = statement.name()
        statement.skip_past("TABLE")
        return [Create(name, column_names(statement.group()), temporary=True)]
    if "CURSOR" in statement.words[:5] and statement.skip_past("FOR", "IS") and statement.peek() in ("SELECT", "WITH"):
        return [Run(read_query(statement.part(statement.position)), procedural=True)]
    statement.position = int(statement.at(0) == "DECLARE")
    statement.take("OR", "REPLACE")
    statement.take("VARIABLE")
    return [Declare(tuple(item.text() for item in statement.items()))]


def read_call(statement: TokenCursor) -> list[Step]:
    name = statement.name()
    arguments = statement.group() if statement.peek() == "(" else statement
    return [Call(name, len(arguments.items())), Problem(PROCEDURE_PROBLEM)]


def read_attach(statement: TokenCursor) -> list[Step]:
    if statement.grammar.dialect != "duckdb" or not (texts := _strings(statement)):
        return []
    stem = PurePath(texts[0]).stem
    is_file = "TYPE" not in statement.words and not re.search(r"[:=]", texts[0].rpartition("://")[2])
    alias = statement.text() if statement.skip_past("AS") else stem
    problems = [] if is_file or texts[0] == ":memory:" else [Problem("the tables of an attached server are left out")]
    return [Attach(alias, stem if is_file else None), *problems]


def read_sp_rename(statement: TokenCursor) -> list[Step]:
    texts = _strings(statement)
    if len(texts) < 2 or [text.upper() for text in texts[2:]] not in ([], ["OBJECT"]):
        return []
    old = split_name(texts[0], "tsql")
    return [Rename(old, (*old[:-1], Word(texts[1], quoted=True)))]


def _strings(statement: TokenCursor) -> list[str]:
    return [token.text for token, word in zip(statement.tokens, statement.words, strict=True) if word == STRING]


def _take_table_kind(statement: TokenCursor) -> bool:
    statement.take_any(*_TABLE_KINDS)
    found = statement.take_any("TABLE", "VIEW")
    statement.take("IF", "EXISTS")
    return found


def _only_name(statement: TokenCursor) -> Name:
    statement.take("ONLY")
    return statement.name()


def _read_move(name: Name, statement: TokenCursor) -> list[Step]:
    dialect = statement.grammar.dialect
    renames = statement.take("RENAME", "TO") or statement.take("RENAME", "AS")
    if renames or (dialect == "mysql" and statement.find("TO") is None and statement.take("RENAME")):
        new = statement.name()
        # These resolve the new name against the session; the others keep the table where it is.
        follows_session = dialect in ("snowflake", "mysql", "trino", "presto", "hive")
        return [Rename(name, new if follows_session else (*name[: -len(new)], *new))]
    if statement.take("SET", "SCHEMA"):
        return [Rename(name, (*name[:-2], statement.word(), name[-1]))]
    if statement.take("SWAP", "WITH"):
        return [Swap(name, statement.name())]
    if statement.take("APPEND", "FROM") or (statement.take("EXCHANGE") and statement.skip_past("TABLE")):
        return [Transfer(statement.name(), name)]
    if dialect == "clickhouse" and statement.peek(1) == "PARTITION" and statement.skip_past("FROM"):
        return [Transfer(statement.name(), name)]
    if statement.take("SWITCH") and statement.skip_past("TO"):
        return [Transfer(name, statement.name())]
    return []


def _read_reshape(name: Name, statement: TokenCursor) -> list[Step]:
    """Changes of owner, comment, constraint and the like leave the data as it is."""
    actions = statement.items()
    if statement.peek() in ("DELETE", "UPDATE"):
        return [Change(name, "DELETE" if statement.peek() == "DELETE" else "UPDATE")]
    if statement.peek(1) == "PARTITION" or statement.peek(3) == "PARTITION" or statement.peek(4) == "PARTITION":
        return [Change(name, _PARTITION_EFFECTS.get(statement.peek()))]
    # T-SQL lists several columns after one ADD or DROP.
    if statement.grammar.dialect in ("tsql", "snowflake") and len(actions) > 1 and statement.peek() in ("ADD", "DROP"):
        return [Change(name, reshaped=True)]
    return [step for action in actions if (step := _read_action(name, action))]


def _read_action(name: Name, action: TokenCursor) -> Change | None:
    verb = action.peek()
    if not action.take_any("ADD", "DROP", "RENAME", "CHANGE") or is_constraint(action) or _is_index(action):
        return None
    action.take_any("COLUMN", "COLUMNS")
    action.take("IF", "NOT", "EXISTS")
    action.take("IF", "EXISTS")
    if action.peek() == "(" or action.find("FIRST", "AFTER") is not None:
        return Change(name, reshaped=True)
    column = action.word()
    if verb in ("ADD", "DROP"):
        return Change(name, column=(None, column) if verb == "ADD" else (column, None))
    action.take("TO")
    return Change(name, column=(column, action.word()))


def _is_index(action: TokenCursor) -> bool:
    return action.peek() in ("INDEX", "KEY", "CLUSTERING") and action.at(0) != "ADD" and bool(action.peek(1))
