"""The fall-back for SQL that is too long, too deep or too slow to parse: a short statement with the same tables."""

import re
from collections.abc import Iterator

from airflow_provider_metahub.sql.platforms import ARRAY_PATH_DIALECTS

# What a template or a driver would have filled in.
_HOLE = r"\$?\{{1,2}+[^{};]*+\}{1,2}+|%(?:\(\w++\))?s|(?<!:):\w++|\?"
_PART = rf"""(?:(?:{_HOLE}|[\w$#@]++(?:-[\w$]++)*+)++|"[^"]*+"|`[^`]*+`|\[[^\[\]]{{1,128}}+\])"""
_has_hole = re.compile(_HOLE).search
_UNNAMED = "$name"
_SHORT_CHARS = 2_000
_BACKSLASH_DIALECTS = frozenset(
    {"bigquery", "clickhouse", "databricks", "hive", "mysql", "redshift", "snowflake", "spark"}
)
_FROM_ENDS = frozenset(
    {"WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "QUALIFY", "WINDOW", "UNION", "EXCEPT", "INTERSECT", "SELECT"}
    | {"SET", "WHEN", "RETURNING", "VIEW", "CONFLICT", "DUPLICATE", "FOR"}
)
_VERBS = frozenset({"INSERT", "REPLACE", "MERGE", "UPDATE", "DELETE", "CREATE", "SELECT"})
_NOT_TABLES = _VERBS | {"WITH", "VALUES", "LATERAL", "UNNEST", "TABLE"}
_BEFORE_TARGET = frozenset(
    {"INTO", "OVERWRITE", "TABLE", "FROM", "ONLY", "IGNORE", "OR", "REPLACE", "IF", "NOT", "EXISTS", "VIEW"}
    | {"TEMP", "TEMPORARY", "MATERIALIZED", "TRANSIENT", "UNLOGGED", "SECURE", "GLOBAL", "LOCAL", "VOLATILE"}
    | {"LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "MULTISET", "SET", "EXTERNAL", "DYNAMIC", "RECURSIVE"}
)


def outline(sql: str, dialect: str) -> Iterator[tuple[str, str]]:
    """Each statement's text and verb. One that has no outline and is not short gives an empty text."""
    tokens: list[str] = []
    start = 0
    for match in _lexer(dialect).finditer(sql + "\n;"):
        token = match["token"]
        if token == ";":
            if tokens:
                text = sql[start : match.start()]
                yield _outline_of(tokens, dialect) or (text if len(text) <= _SHORT_CHARS else "", "")
            tokens, start = [], match.end()
        elif token:
            tokens.append(_UNNAMED if _has_hole(token) and token[0] not in '"`[' else token)


def _lexer(dialect: str) -> re.Pattern[str]:
    string = r"'(?:[^'\\]++|\\.)*+'?" if dialect in _BACKSLASH_DIALECTS else r"'[^']*+'?"
    comment = r"(?:--|#)[^\n]*+" if dialect in ("mysql", "bigquery") else r"--[^\n]*+"
    numbers = r"\d[\d.]*+(?!\w)(?:,\s*+\d[\d.]*+(?!\w))*+"
    rows = rf"(?:,\s*+\((?:{string}|[\d\s,.+-]++|NULL\b)*+\)\s*+)++"
    skipped = rf"{rows}|{string}|{comment}|/\*.*?(?:\*/|\Z)|\$(?P<tag>\w*+)\$.*?(?:\$(?P=tag)\$|\Z)|{numbers}"
    return re.compile(rf"{skipped}|(?P<token>{_PART}(?:\.{{1,2}}{_PART})*+|[(),;])", re.DOTALL)


def _outline_of(tokens: list[str], dialect: str) -> tuple[str, str] | None:
    words = [token.upper() for token in tokens]
    verb = _main_verb(words)
    if verb is None:
        return None
    target = next((i for i in range(verb + 1, len(words)) if words[i] not in _BEFORE_TARGET), verb)
    positions = list(_table_positions(words))
    not_tables = _cte_names(words) | (_array_paths(words, positions) if dialect in ARRAY_PATH_DIALECTS else set())
    reads = [tokens[i] for i in positions if words[i] not in not_tables]
    if words[verb] in ("DELETE", "UPDATE"):
        # The target may be an alias from the FROM clause.
        aliased = (i for i in positions if words[target] in _alias_after(words, i))
        target = next(aliased, target)
        reads = [name for name in reads if name != tokens[target]]
    if tokens[target] in "()," and words[verb] != "SELECT":
        return None
    query = "SELECT *" + "".join(f"{', ' if i else ' FROM '}{name}" for i, name in enumerate(dict.fromkeys(reads)))
    if words[verb] == "SELECT":
        return query, "SELECT"
    if words[target] in ("ALL", "FIRST", "TOP", "DIRECTORY"):
        return None
    if words[verb] == "CREATE":
        is_table = {"TABLE", "VIEW"} & set(words[verb:target])
        return (f"{' '.join(tokens[verb : target + 1])} AS {query}", "CREATE") if is_table else None
    return f"INSERT INTO {tokens[target]} {query}", words[verb]


def _array_paths(words: list[str], positions: list[int]) -> set[str]:
    """The names that begin with an alias, unless it is the alias of a table in a schema of the same name."""
    aliases = {alias for i in positions for alias in _alias_after(words, i) if not words[i].startswith(f"{alias}.")}
    return {words[i] for i in positions if "." in words[i] and words[i].partition(".")[0] in aliases}


def _alias_after(words: list[str], index: int) -> list[str]:
    return [word for word in words[index + 1 : index + 3] if word != "AS"][:1]


def _main_verb(words: list[str]) -> int | None:
    if words[0] != "WITH":
        first = next((index for index, word in enumerate(words) if word != "("), 0)
        return first if words[first] in _VERBS else None
    depth = 0
    for index, word in enumerate(words):
        depth += (word == "(") - (word == ")")
        if not depth and word in _VERBS:
            return index
    return None


def _cte_names(words: list[str]) -> set[str]:
    names, openings, opened_at = set(), [], 0
    for index, word in enumerate(words[:-1]):
        if word == "(":
            openings.append(index)
        elif word == ")" and openings:
            opened_at = openings.pop()
        elif word == "AS" and index > 1 and words[index + 1] in ("(", "MATERIALIZED", "NOT"):
            name = opened_at - 1 if words[index - 1] == ")" else index - 1
            if words[name - 1] in ("WITH", "RECURSIVE", ","):
                names.add(words[name])
    return names


def _table_positions(words: list[str]) -> Iterator[int]:
    # For each open parenthesis: "from" inside a FROM clause, "query" elsewhere in a query, "" in an expression.
    places = ["query"]
    expected = False
    for index, (before, word, after) in enumerate(zip(["", *words], words, [*words[1:], ""], strict=False)):
        if expected and word not in _NOT_TABLES and word not in "()," and word != "ONLY" and after != "(":
            yield index
        if word == "(":
            places.append("from" if expected and before != "USING" else "")
            expected = places[-1] == "from"
            continue
        if word == ")" and len(places) > 1:
            places.pop()
        elif word in ("SELECT", "WITH", "VALUES") or (word in _FROM_ENDS and places[-1]):
            places[-1] = "query"
        starts = word in ("FROM", "JOIN", "USING") and bool(places[-1]) and (before, word) != ("DISTINCT", "FROM")
        if starts:
            places[-1] = "from"
        expected = starts or (word == "," and places[-1] == "from") or (expected and word == "ONLY")
