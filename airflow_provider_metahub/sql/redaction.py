"""SQL without its values and comments, for people who may not see the data."""

import re
from collections.abc import Iterator
from itertools import takewhile

from airflow_provider_metahub.model.tables import canonical_platform
from airflow_provider_metahub.sql.bare_values import BEFORE_TABLE, Statement, keyword
from airflow_provider_metahub.sql.limits import MAX_BODY_DEPTH
from airflow_provider_metahub.sql.quoting import Quoting, Token, readings, tokenize

CUT_MARK = "\n... (cut)"

_STRING = "'?'"
# These may touch a quote. Any other word that does is a part of a value whose own quote ended the string.
_BESIDE_STRINGS = frozenset(
    """AND AS AT BETWEEN BY CASE COLLATE DATE DELIMITER DESC ELSE END ESCAPE FROM GROUP ILIKE IN INTERVAL IS JOIN LIKE
    LIMIT NOT ON OR ORDER SELECT THEN TIME TIMESTAMP TO UNION WHEN WHERE ZONE""".split()  # noqa: SIM905
)
_BEFORE_FRACTION = _BESIDE_STRINGS | {"number", ".", "DEFAULT", "RETURN", "HAVING", "DISTINCT"}
_SIZED_TYPE = re.compile(r"N?(?:VAR)?(?:CHAR|BINARY)2?|CHARACTER|VARYING|DECIMAL|NUMERIC|NUMBER|TIMESTAMP|DATETIME\d*")
_NAME_WITH_DIGITS_FIRST = re.compile(r"(?!0[xbo])\d+_?[a-z]{3}\w*|\d+_[a-z]\w*", re.IGNORECASE)
_SIGNED_URL = re.compile(r"://[^?@]*+[?@]")
_SQL_START = re.compile(
    r"\s*+(?:--[^\n]*+\s*+)*+(?:BEGIN|DECLARE|SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|CREATE|TRUNCATE|DROP|ALTER)\s",
    re.IGNORECASE,
)


def redact_sql(sql: str, platform: str, max_characters: int) -> str | None:
    """`sql` with `'?'` for each string, `0` for each number and no comments, or None if its quoting is in doubt.

    Only the first `max_characters` are read, and no more are returned. What is not whole ends with `CUT_MARK`.
    """
    is_cut = len(sql) > max_characters
    text = sql[: max(max_characters, 0)] if is_cut else sql.removesuffix(CUT_MARK)
    usual, *others = (_redacted(text, each, is_cut, 0) for each in readings(canonical_platform(platform), text))
    if usual is None:
        return None
    # A server that could not read the text did not run it, so such a reading says nothing.
    for other in others:
        if other is not None and other != usual:
            if not is_cut:
                return None
            usual = [ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], zip(usual, other, strict=False))]
    return _fitted(usual, len(text) < len(sql), max_characters)


def _fitted(pieces: list[str], is_cut: bool, max_characters: int) -> str:
    whole = "".join(pieces).strip()
    if not is_cut and len(whole) <= max_characters:
        return whole
    kept, room = [], max_characters - len(CUT_MARK)
    for piece in pieces:
        room -= len(piece)
        if room < 0 or piece == CUT_MARK:
            break
        kept.append(piece)
    return "".join(kept).strip() + CUT_MARK


def _redacted(text: str, quoting: Quoting, is_cut: bool, depth: int) -> list[str] | None:
    tokens, stop = tokenize(text, quoting)
    if is_cut and stop != "invalid":
        # The last of them may be the start of something else, as a word is of a URL.
        while tokens and not tokens.pop().gap and tokens and keyword(tokens[-1]) not in (",", ";"):
            pass
    pieces: list[str] = []
    for part, semicolon in _statements(tokens):
        statement = Statement(part, quoting)
        data_start = statement.data_start()
        if data_start is not None:
            statement = Statement(part[:data_start], quoting)
        if _has_stray_quote(statement):
            return None
        pieces += _pieces(statement, depth)
        if data_start is not None:
            has_more = stop != "end" or statement.tokens[-1] is not tokens[-1 - (keyword(tokens[-1]) == ";")]
            return [*pieces, CUT_MARK if has_more else semicolon]
        pieces.append(semicolon)
    return pieces if stop == "end" or (is_cut and stop == "unclosed") else None


def _statements(tokens: list[Token]) -> Iterator[tuple[list[Token], str]]:
    start = 0
    for index, token in enumerate(tokens):
        if token.text == ";":
            yield tokens[start:index], token.gap + ";"
            start = index + 1
    yield tokens[start:], ""


def _has_stray_quote(statement: Statement) -> bool:
    """Whether a value seems to have left its quotes, as in `'O'Brien'` and `''secret''`."""
    tokens = statement.tokens
    for index, token in enumerate(tokens):
        if token.text == '""' and token.kind == "double" and statement.quoting.double_quotes == "name":
            return True
        if token.kind != "string" and (token.kind != "double" or statement.quoting.double_quotes == "name"):
            continue
        before, after, is_empty = statement.at(index - 1), statement.at(index + 1), token.text in ("''", '""')
        if index and not token.gap and tokens[index - 1].kind in ("word", "number") and before not in _BESIDE_STRINGS:
            return True
        if not after:
            continue
        is_text = tokens[index + 1].kind in ("word", "number", "url")
        if not tokens[index + 1].gap:
            if (is_text and after not in _BESIDE_STRINGS) or (
                is_empty and after not in (",", ")", "]", "}", "::", "|")
            ):
                return True
        elif is_empty and is_text and after not in _BESIDE_STRINGS and _is_enclosed(statement, index):
            return True
    return False


def _is_enclosed(statement: Statement, index: int) -> bool:
    """Whether only words lie between this empty string and another."""
    index += 1
    while statement.at(index) not in ("", ",", "string", "double", "=", "(", *_BESIDE_STRINGS):
        index += 1
    return bool(statement.at(index)) and statement.tokens[index].text in ("''", '""')


def _pieces(statement: Statement, depth: int) -> Iterator[str]:
    bare, kept = statement.bare_values(), set(_structural_numbers(statement))
    for index, (kind, text, gap) in enumerate(statement.tokens):
        if kind == "string" and depth < MAX_BODY_DEPTH and (body := _body(statement, index, depth)):
            yield gap + body
        elif index in bare:
            yield "" if index - 1 in bare else (gap or " " * (text == "/")) + _STRING
        elif kind in ("string", "url") or (kind in ("name", "double") and _SIGNED_URL.search(text)):
            yield gap + _STRING
        else:
            yield gap + ("0" if kind == "number" and index not in kept else text)


def _structural_numbers(statement: Statement) -> Iterator[int]:
    """The places of digits that are no data: in a name, in the size of a type, or a column's position."""
    at, tokens, in_positions = statement.at, statement.tokens, False
    for index, word in enumerate(statement.words):
        if word in ("(", ")", "LIMIT", "SELECT", "BY", "VALUES", "["):
            in_positions = word == "BY" and at(index - 1) in ("GROUP", "ORDER")
        if word in BEFORE_TABLE and statement.quoting.dialect == "bigquery":
            yield from _project_name(statement, index + 1)
        if word != "number":
            continue
        text, before = tokens[index].text, at(index - 1)
        opening = index - 3 if before == "," and at(index - 2) == "number" else index - 1
        is_size = len(text) <= 5 and at(opening) == "(" and bool(_SIZED_TYPE.fullmatch(at(opening - 1)))
        is_size = is_size and at(opening - 1) not in ("CHAR", "NCHAR", "TIMESTAMP", "DATETIME")
        is_position = len(text) <= 2 and in_positions and before in ("BY", ",")
        is_qualified = before == "." and not tokens[index].gap and at(index - 2) not in _BEFORE_FRACTION
        is_table = (before in BEFORE_TABLE or at(index + 1) == ".") and _NAME_WITH_DIGITS_FIRST.fullmatch(text)
        if is_size or is_position or is_qualified or is_table:
            yield index


def _project_name(statement: Statement, start: int) -> range:
    """BigQuery needs no quotes around `my-project-123` in `my-project-123.sales.orders`."""
    end = start + 1
    while statement.at(end) == "-" and not statement.tokens[end].gap:
        end += 2
    return range(start, end) if statement.at(start) != "number" and statement.at(end) == "." else range(0)


def _body(statement: Statement, index: int, depth: int) -> str | None:
    """A string that the statement runs as SQL, with the values inside it replaced."""
    before, words = statement.at(index - 1), statement.words
    is_run = before in ("DO", "IMMEDIATE", "EXECUTE", "SP_EXECUTESQL") or (before == "AS" and words[0] == "CREATE")
    is_run |= before in ("(", "PLPGSQL") and statement.at(index - 2) in ("UNLOAD", "EXEC", "EXECUTE", "LANGUAGE")
    if not is_run or statement.at(index + 1) in ("|", "+", "string") or statement.language not in ("SQL", "PLPGSQL"):
        return None
    text = statement.tokens[index].text
    match = re.match(r"""\$\w*\$|[nN]?('''|\"\"\"|'|")""", text)
    if match is None:
        return None
    quote = match[1] or match[0]
    inner = text[match.end() : -len(quote)]
    if match[1] and "\\" in inner:
        return None
    inner = inner.replace(quote * 2, quote) if len(quote) == 1 else inner
    # A backslash could be read in two ways, and this is only one of them.
    if not _SQL_START.match(inner) or "\\'" in inner:
        return None
    pieces = _redacted(inner, statement.quoting, False, depth + 1)
    if pieces is None:
        return None
    body = "".join(pieces) + inner[len(inner.rstrip()) :]
    if quote.startswith("'"):
        body = body.replace("'", "\\'" if statement.quoting.double_quotes == "string" else "''")
    return match[0] + body + quote
