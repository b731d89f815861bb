"""Tells, quickly and without parsing, which statements differ only in their values."""

import re
from typing import Any

_DATA_STATEMENT = re.compile(r"(?:\s|\(|--[^\n]*+|/\*.*?\*/)*+(select|with|insert|update|delete|merge)\b", re.I | re.S)
_PLAIN_INSERT = re.compile(r"\s*+insert\s[^(']*+(?:\([^()']*+\)\s*+values\s*+|(?<=values)|(?<=values ))\(", re.I)
# A value, or a list of them. What comes before it keeps out the digits of a name and the apostrophe of a comment.
_ONE = r"(?:\d[\d.]*+(?![\w$])|'[^']*+(?:''[^']*+)*+'|NULL\b|%s|%\(\w++\)s|\?)"
_VALUES = re.compile(rf"(?<![\w$.#@]){_ONE}(?:, ?{_ONE})*+")
# Here what looks like a value may name a file or a table.
_NAMING_VALUE = (
    r"(?i)\b(?:from|join|into|update)\s+[\w.-]*\?|\bread_|_scan\b|set_config|table_changes|dictget"
    r"|\b(?:identifier|table|s3|gcs|hdfs|url|file)\s*\("
)
_QUOTED_NAME = re.compile(r'"[^"]*"|`[^`]*`|\[[^\]]*\]')
_CATALOG_QUERY = (
    r"""(?is)\s*(?:pragma|show|describe|desc)\b|\s*select\b.*?\b(?:from|join)[\s("`\[]+(?:\w+["`\]]?\.["`\[]?)?"""
    r"(?:pg_catalog|information_schema|sqlite_(?:temp_)?(?:master|schema)|pg_(?:class|type|namespace)|sys\.)"
)


class _InsertHead(str):
    """A plain insert, up to its first value."""

    __slots__ = ()


def verb_of(sql: str) -> str | None:
    """Of a query or a change of rows, in lower case."""
    return found[1].lower() if (found := _DATA_STATEMENT.match(sql)) else None


def shape_of(sql: str, earlier: str = "") -> str:
    """The same for statements that differ only in their values, if `can_fold` says so of it.

    `earlier` is a shape that this function gave. A loop of plain inserts repeats it, which needs no search.
    """
    if "elect" not in sql and "ELECT" not in sql and sql.find(";", 0, -1) < 0:
        if type(earlier) is _InsertHead and sql.startswith(earlier):
            return earlier
        if head := _PLAIN_INSERT.match(sql):
            return _InsertHead(head[0])
    return without_values(sql)


def without_values(sql: str) -> str:
    """Good enough to compare statements, and not to show one."""
    return _VALUES.sub("?", sql)


def can_fold(shape: str) -> bool:
    """Whether all statements of this shape have the same lineage."""
    is_data = all(map(verb_of, filter(str.strip, shape.split(";"))))
    names_by_value = re.search(_NAMING_VALUE, shape)
    return is_data and not names_by_value and not any("?" in name for name in _QUOTED_NAME.findall(shape))


def asks_about_tables(sql: str) -> bool:
    """Libraries do that before they read or write one."""
    return re.match(_CATALOG_QUERY, sql) is not None


def text_of(statement: Any) -> str | None:
    """Also of one that psycopg composes."""
    if isinstance(statement, str | bytes | bytearray):
        return statement if isinstance(statement, str) else statement.decode(errors="replace")
    kind = type(statement).__name__
    if kind == "Composed":
        return "".join(text_of(part) or "" for part in statement)
    if kind in ("Literal", "Placeholder"):
        return "NULL"
    if not type(statement).__module__.startswith("psycopg2"):
        return str(statement.as_string(None)) if hasattr(statement, "as_string") else None
    # psycopg2 renders only with an open connection.
    names = getattr(statement, "strings", None)
    return ".".join('"{}"'.format(name.replace('"', '""')) for name in names) if names else str(statement.string)
