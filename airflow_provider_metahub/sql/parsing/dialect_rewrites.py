"""Vendors' syntax that sqlglot does not read, dropped or put in words that it does."""

import re

from airflow_provider_metahub.sql.parsing.token_cursor import TokenCursor

_HINT = (
    r"(?:TABLOCKX?|ROWLOCK|PAGLOCK|UPDLOCK|XLOCK|HOLDLOCK|SERIALIZABLE|READPAST|NOLOCK|KEEPIDENTITY|KEEPDEFAULTS|,) "
)
_FILE_OPTION = r"(?:FIELDS|COLUMNS|LINES|TERMINATED|OPTIONALLY|ENCLOSED|ESCAPED|STARTING|BY|<string>) "
_NAME = r"\S+ (?:\. \S+ )*"
_PATH = r"\w+ (?:\. \w+ )+"
_WITH_OFFSET = r"(?:AS )?(?:\w+ )?WITH OFFSET "
# WINDOW is taken for the next clause unless another key comes before it.
_SPARK_RULES = {r" GROUP_BY ()WINDOW \( ": "NULL,"}
_POSTGRES_RULES = {
    # PL/pgSQL takes the variables before the values too.
    rf"^SELECT (INTO (?:STRICT )?{_NAME}(?:, {_NAME})*)(?!FROM |$)": "",
    r" (?:::|AS) ((?:ACLITEM|TID|XID|CID|INT2VECTOR|OIDVECTOR|PG_\w+) )(?=\[ \] )": "TEXT",
}
# Each pattern reads a statement's keywords, with a space after each; its group gives way to the text beside it.
_RULES = {
    "bigquery": {
        r"^SET (@ @ DATASET_ID )": "SCHEMA",
        r"^SET (@ @ DATASET_PROJECT_ID = )": "CATALOG",
        rf" (?:,|JOIN|FROM) ()(?={_PATH}{_WITH_OFFSET})": "UNNEST (",
        rf" UNNEST \( {_PATH}()(?={_WITH_OFFSET})": ")",
    },
    "clickhouse": {r" (?:FROM|JOIN|,) (DICTIONARY )\( ": "dictionary_table"},
    "databricks": _SPARK_RULES,
    "mysql": {
        r"^(REPLACE )": "INSERT",
        r"^(?:INSERT|UPDATE|DELETE) ((?:(?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE) )+)": "",
        rf" (INTO (?:OUT|DUMP)FILE (?:{_FILE_OPTION})+)": "",
        r"^DELETE (FROM )(?=(?:(?!JOIN |WHERE )[^ (]+ )+USING [^(])": "",
        r"^DELETE (?!FROM )(?:(?!FROM )[^ (]+ )+?(USING )": "FROM",
    },
    "oracle": {
        rf" (LOG ERRORS (?:INTO {_NAME})?(?:\( \S+ \) )?(?:REJECT LIMIT \S+ )?)$": "",
        r" ((?:SUB)?PARTITION \( \S+ \) )": "",
        r"^MERGE .*? (DELETE WHERE .*?)(?=WHEN NOT MATCHED |$)": "",
        r"^(?:INSERT|UPDATE|DELETE) .*? (RETURNING .*)": "",
        r" (BULK[ _]COLLECT[ _]INTO )": "INTO",
    },
    "postgres": {
        r" (OVERRIDING (?:SYSTEM|USER) VALUE )": "",
        r"^(TABLE )": "SELECT * FROM",
        r" INTO (STRICT )": "",
        **_POSTGRES_RULES,
    },
    "redshift": {r" (REMOVE DUPLICATES )$": "WHEN NOT MATCHED THEN INSERT ROW", **_POSTGRES_RULES},
    "spark": _SPARK_RULES,
    "sqlite": {r"^UPDATE (OR \S+ )": "", r" (INDEXED[ _]BY \S+ |NOT INDEXED )": ""},
    "teradata": {
        rf"^((?:LOCK(?:ING)? (?:ROW |(?:TABLE |VIEW |DATABASE )?{_NAME})(?:FOR|IN) \S+ (?:MODE )?)+)": "",
        r"^(INS )": "INSERT",
        r"^(UPD )": "UPDATE",
        r"^(DEL )": "DELETE",
        r"^DELETE .* (ALL )$": "",
    },
    "tsql": {
        r"\b(?:INSERT|UPDATE|DELETE|MERGE) (TOP \( [^()]*\) (?:PERCENT )?)": "",
        rf" (WITH \( (?:{_HINT})+\) )": "",
        rf"(?:^|\) )DELETE ()(?!FROM )(?={_NAME}(?:OUTPUT (?:(?!FROM )\S+ )*?)?(?:WHERE |$))": "FROM",
        rf"(?:^|\) )DELETE (FROM )(?={_NAME}FROM \( )": "",
        r" (\. (?:VALUE|QUERY|EXIST) \( <string> (?:, <string> )?\) )": "",
    },
}
_AFTER_OUTPUT = ("FROM", "WHERE", "SELECT", "VALUES", "DEFAULT", "OPTION", "OUTPUT")


def respelt(statement: TokenCursor) -> TokenCursor:
    dialect = statement.grammar.dialect
    text = None
    for pattern, replacement in _RULES.get(dialect, {}).items():
        text = text or _keywords(statement)
        if (changed := _replaced(statement, text, pattern, replacement)) is not statement:
            statement, text = changed, None
    return _without_output(_without_compound_assignments(statement)) if dialect == "tsql" else statement


def _keywords(statement: TokenCursor) -> str:
    # Some keywords, such as ORDER BY, hold a space.
    return "\0".join([*statement.words, ""]).replace(" ", "_").replace("\0", " ")


def _replaced(statement: TokenCursor, text: str, pattern: str, replacement: str) -> TokenCursor:
    pieces: list[TokenCursor | str] = []
    offset = position = 0
    for match in re.finditer(pattern, text):
        start = position + text.count(" ", offset, match.start(1))
        pieces += [statement.part(position, start), replacement]
        offset, position = match.end(1), start + match[1].count(" ")
    return statement.joined(*pieces, statement.part(position)) if pieces else statement


def _without_compound_assignments(statement: TokenCursor) -> TokenCursor:
    """`SET a += b` is `SET a = a + b`, as far as lineage goes."""
    pieces: list[TokenCursor | str] = []
    position = start = 0
    for index in statement.outer():
        if statement.at(index) in ("SET", ",", "SELECT"):
            start = index + 1
        elif statement.at(index) in ("+", "-", "*", "/", "%", "&", "|", "^") and statement.at(index + 1) == "=":
            pieces += [statement.part(position, index), "=", statement.part(start, index), "+"]
            position = start = index + 2
    return statement.joined(*pieces, statement.part(position)) if pieces else statement


def _without_output(statement: TokenCursor) -> TokenCursor:
    """`OUTPUT deleted.a INTO t` becomes an INSERT from a CTE that returns the changed rows."""
    start = statement.find("OUTPUT")
    if start is None or statement.at(0) not in ("INSERT", "UPDATE", "DELETE", "MERGE", "WITH"):
        return statement
    if not {"INSERTED", "DELETED"} & set(statement.words):
        return statement
    rest = statement.part(start + 1)
    clause = rest.part(0, rest.find(*_AFTER_OUTPUT))
    change = statement.joined(statement.part(0, start), rest.part(len(clause.words)))
    if (into := clause.find("INTO")) is None:
        return change
    values = clause.part(0, into)
    insert = (") INSERT INTO", clause.part(into + 1), "SELECT * FROM changed_rows")
    return statement.joined("WITH changed_rows AS (", change, "OUTPUT", values, *insert)
