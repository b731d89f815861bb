"""Where a platform's strings, names and comments begin and end.

sqlglot's tokenizers accept any character and know one setting of each server. This one stops at the first doubt.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

from airflow_provider_metahub.sql.platforms import Rules, rules_of


@dataclass(frozen=True)
class Quoting:
    dialect: str = ""
    backslash_escapes: bool = False
    nested_comments: bool = False
    line_comments: tuple[str, ...] = ("--",)
    # With "either", the text between double quotes is a name or a string, as its place or a setting decides.
    double_quotes: Literal["name", "string", "either"] = "name"


class Token(NamedTuple):
    # One of word, name, double, string, number, url, placeholder and symbol.
    kind: str
    text: str
    # The white space before it.
    gap: str


class Tokens(NamedTuple):
    tokens: list[Token]
    # Why there are no more: the text ended, a quote or comment is still open, or what follows is no SQL.
    stop: Literal["end", "unclosed", "invalid"]


_MYSQL = Quoting(backslash_escapes=True, line_comments=("--", "#"), double_quotes="string")
_SPARK = Quoting(backslash_escapes=True, nested_comments=True, double_quotes="string")
_NESTING = Quoting(nested_comments=True)
_QUOTINGS = {
    "bigquery": _MYSQL,
    "clickhouse": Quoting(backslash_escapes=True, nested_comments=True, line_comments=("--", "#", "//")),
    "databricks": _SPARK,
    "doris": _MYSQL,
    "dremio": Quoting(line_comments=("--", "//")),
    "duckdb": _NESTING,
    "hive": _SPARK,
    "mysql": _MYSQL,
    "postgres": _NESTING,
    "redshift": replace(_NESTING, backslash_escapes=True),
    "snowflake": Quoting(backslash_escapes=True, line_comments=("--", "//")),
    "spark": _SPARK,
    "sqlite": Quoting(double_quotes="either"),
    "starrocks": _MYSQL,
    "tsql": _NESTING,
}
_MYSQL_DIALECTS = ("mysql", "doris", "starrocks")
_SPARK_DIALECTS = ("spark", "databricks", "hive")
# NO_BACKSLASH_ESCAPES, standard_conforming_strings and escapedStringLiterals turn the default round.
_BACKSLASH_IS_A_SETTING = (*_MYSQL_DIALECTS, *_SPARK_DIALECTS, "postgres", "redshift")
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_OPENS = re.compile(r"""['"`]|/\*|\$\w*\$""")
_NAME = r"[^\W\d][\w$]*+"


def readings(platform: str, sql: str) -> list[Quoting]:
    """The ways in which a server of this platform may read `sql`, with that of its default settings first."""
    rules = rules_of(platform)
    if rules == Rules():
        others = [replace(_QUOTINGS[name], dialect=name) for name in ("postgres", "mysql", "bigquery", "snowflake")]
        return [replace(each, double_quotes="either") for each in (Quoting(), *others)]
    usual = replace(_QUOTINGS.get(rules.dialect, Quoting()), dialect=rules.dialect)
    if rules.dialect == "tsql" and "QUOTED_IDENTIFIER" in sql.upper():
        usual = replace(usual, double_quotes="either")
    found = [usual]
    if rules.dialect in _BACKSLASH_IS_A_SETTING and "\\" in sql:
        found.append(replace(usual, backslash_escapes=not usual.backslash_escapes))
    # Whether comments nest differs between releases, and between platforms that share a dialect.
    if sql.count("/*") > 1:
        found += [replace(each, nested_comments=not each.nested_comments) for each in found]
    return found


def tokenize(sql: str, quoting: Quoting) -> Tokens:
    """The tokens of `sql` without its comments."""
    pattern, tokens, gap, position = _pattern(quoting), list[Token](), "", 0
    while position < len(sql):
        match = pattern.match(sql, position)
        if match is None:
            return Tokens(tokens, "invalid")
        kind, text, position = str(match.lastgroup), match[0], match.end()
        if kind == "block":
            position = _comment_end(sql, position, quoting.nested_comments)
            text = sql[match.start() : position]
        if kind == "unclosed" or position < 0:
            return Tokens(tokens, "unclosed")
        if kind == "space":
            gap += text
        elif kind in ("line", "block"):
            if _may_hold_code(text, quoting):
                return Tokens(tokens, "invalid")
            gap += "\0"
        else:
            tokens.append(
                Token("symbol" if kind == "separator" else kind, text, _closed_up(gap) if "\0" in gap else gap)
            )
            gap = ""
    return Tokens(tokens, "end")


def _comment_end(sql: str, start: int, nested: bool) -> int:
    if not nested:
        end = sql.find("*/", start)
        return end + 2 if end >= 0 else -1
    depth = 1
    for edge in _COMMENT_EDGE.finditer(sql, start):
        depth += 1 if edge[0] == "/*" else -1
        if not depth:
            return edge.end()
    return -1


def _may_hold_code(comment: str, quoting: Quoting) -> bool:
    """Whether a server may see a quote open in this comment, and so take what follows it for a string."""
    if comment.startswith("/*"):
        return comment.startswith(("/*!", "/*M!", "/*+")) and any(comment.count(quote) % 2 for quote in "'\"")
    # To MySQL, `--1` is two signs. To some servers, a carriage return ends a line.
    is_signs = quoting.dialect in _MYSQL_DIALECTS and comment.startswith("--") and comment.lstrip("-")[:1].strip()
    return bool(_OPENS.search(comment if is_signs else comment.partition("\r")[2]))


def _closed_up(gap: str) -> str:
    """White space without the lines that held only a comment."""
    lines = gap.split("\n")[1:]
    if not lines:
        return " "
    return "\n".join(["", *(line for line in lines[:-1] if "\0" not in line), lines[-1].partition("\0")[0]])


def _quoted(quote: str, backslash_escapes: bool) -> str:
    inside = rf"[^{quote}\\]++|\\." if backslash_escapes else f"[^{quote}]++"
    return f"{quote}(?:{inside}|{quote}{quote})*+{quote}"


@cache
def _pattern(quoting: Quoting) -> re.Pattern[str]:
    dialect, escapes = quoting.dialect, quoting.backslash_escapes
    escapes_in_names = dialect in ("bigquery", "clickhouse")
    double = _quoted('"', escapes and (escapes_in_names or quoting.double_quotes != "name"))
    prefix = "(?:[nxb]|[ugn]x|g|u&|rb?|br|_[a-z0-9]++)?"
    # Forms that one platform has and the others refuse are read everywhere.
    strings = [
        r"n?q'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<edge>[^\s\[{(<]).*?(?P=edge))'",
        r"(?-i:(?P<tag>\$\w*+\$).*?(?P=tag))",
        "e" + _quoted("'", True),
    ]
    plain = _quoted("'", escapes) + ("(?:x[bcn]?[vf]?\\b)?" if dialect == "teradata" else "")
    plain += f"|{double}" if quoting.double_quotes == "string" else ""
    if dialect == "bigquery":
        triple = "|".join(rf"{quote * 3}(?:[^\\]|\\.)*?{quote * 3}" for quote in "'\"")
        plain = f"{triple}|(?!'''|\"\"\")(?:{plain})"
    if dialect in _SPARK_DIALECTS:
        strings.append("r'[^']*+'|r\"[^\"]*+\"")
    brackets = r"|\[(?:[^\]]++|\]\])*+\]" if dialect in ("tsql", "sqlite") else ""
    rest_of_line = r"(?:\\\r?\n|[^\n])*+" if dialect in _SPARK_DIALECTS else r"[^\n]*+"
    kinds = {
        "space": r"[\s\ufeff]++",
        # Long SQL is mostly lists, and these start nothing else.
        "separator": "[(),;]",
        "line": f"(?:{'|'.join(quoting.line_comments)}){rest_of_line}",
        "block": r"/\*",
        "string": "|".join([*strings, f"{prefix}(?:{plain})"]),
        "double": '(?!""")' * (dialect == "bigquery") + f"(?:u&)?{double}",
        "name": _quoted("`", escapes_in_names) + brackets,
        "unclosed": rf"""(?:n?q|e|{prefix})['"]|`|\$\w*+\$""" + (r"|\[" if brackets else ""),
        "url": r"""[a-z][a-z0-9+]{0,30}://(?:[^\s'";)]++|[;)]++(?=\S))*+(?!['"])""",
        "placeholder": r"%(?:\(\w++\))?s\b|\?\d{0,3}\b|(?<![\w'\"\[\]):]):\d{1,3}\b(?![.\]}])"
        + ("" if dialect == "tsql" else r"|\$\d{1,4}\b"),
        "number": r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
        r"|(?:\d\w*+(?:\.(?!\.|[a-df-z_`\"]|e[^-+\d])\w*+)?|(?<![\w`\"\]).])\.\d\w*+)(?:(?<=e)[-+]\d++)?"
        r"(?:\.\d\w*+)*+",
        "word": _NAME + (r"(?:#[\w$]*+)*+" if dialect in ("oracle", "tsql") else ""),
        # A comment that ends without having begun was nested, so what came before it was no SQL either.
        "symbol": r"(?!\*/(?!\*))(?:=>|::|[-+*/%=<>!~^&|?@#$:.{}\[\]])",
    }
    return re.compile("|".join(f"(?P<{kind}>{text})" for kind, text in kinds.items()), re.IGNORECASE | re.DOTALL)
