"""Builds what SHOW CREATE VIEW prints from information_schema, which saves a query for each view."""

import re
from collections.abc import Mapping
from typing import Any

_NAME = r"`(?:[^`]|``)*+`"
# Texts are matched only so that names inside them are passed over.
_QUALIFIED = re.compile(
    rf"'(?:[^'\\]|\\.)*+'|(?P<table>\b(?:from|join|straight_join) \(*+)?(?P<first>{_NAME})(?P<rest>(?:\.{_NAME})*+)",
    re.DOTALL,
)


def create_statement(view: Mapping[str, Any], columns: list[str]) -> str:
    """`view` is a row of information_schema.VIEWS. Only MariaDB's has the algorithm."""
    is_mariadb = "algorithm" in view
    user, _, host = view["definer"].rpartition("@")
    definer = f"{_quoted(user)}@{_quoted(host)}" if host else _quoted(user)
    algorithm = f" ALGORITHM={view['algorithm']}" if is_mariadb else ""
    check = "" if view["check_option"] == "NONE" else f" WITH {view['check_option']} CHECK OPTION"
    query, database, name = view["view_definition"], _quoted(view["table_schema"]), _quoted(view["table_name"])
    # MariaDB writes a view's column list into the aliases, and MySQL keeps it apart.
    if not is_mariadb and not _has_aliases(query, columns):
        name += f" ({','.join(map(_quoted, columns))})"
    # MariaDB leaves the view's database out only if it uses no other.
    if not is_mariadb or {_database_of(found) for found in _QUALIFIED.finditer(query)} <= {database, None}:
        query = _QUALIFIED.sub(
            lambda found: _unqualified(found) if _database_of(found) == database else found[0], query
        )
    return f"CREATE{algorithm} DEFINER={definer} SQL SECURITY {view['security_type']} VIEW {name} AS {query}{check}"


def _has_aliases(query: str, columns: list[str]) -> bool:
    aliases = iter(re.findall(f" AS ({_NAME})", query))
    return all(_quoted(column) in aliases for column in columns)


def _database_of(found: re.Match[str]) -> str | None:
    is_qualified = len(re.findall(_NAME, found["rest"] or "")) == (1 if found["table"] else 2)
    return found["first"] if is_qualified else None


def _unqualified(found: re.Match[str]) -> str:
    return f"{found['table'] or ''}{found['rest'][1:]}"


def _quoted(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))
