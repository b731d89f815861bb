"""Tokenising and parsing with sqlglot."""

from functools import cache
from itertools import pairwise
from typing import Any

from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from airflow_provider_metahub.sql.names import UnparsedError
from airflow_provider_metahub.sql.parsing.array_paths import unnest_array_paths
from airflow_provider_metahub.sql.parsing.file_lists import unite_file_lists
from airflow_provider_metahub.sql.parsing.method_receivers import restore_receivers
from airflow_provider_metahub.sql.parsing.table_operands import select_from_operands
from airflow_provider_metahub.sql.platforms import ARRAY_PATH_DIALECTS
from airflow_provider_metahub.sql.steps import Node

_PARAMETER_STARTS = {TokenType.MOD, TokenType.COLON, TokenType.PLACEHOLDER}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
_OPERANDS = {TokenType.VAR, TokenType.NUMBER, TokenType.IDENTIFIER, TokenType.R_PAREN}


class Grammar:
    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self._sqlglot = Dialect.get_or_raise(dialect)

    def tokenize(self, sql: str) -> tuple[list[Token], bool]:
        """The tokens, and whether they cover the whole text, which an unclosed quote or comment prevents."""
        tokenizer = _tokenizer_class(self.dialect)(dialect=self._sqlglot)
        try:
            return _with_placeholders(tokenizer.tokenize(sql)), True
        except TokenError:
            return _with_placeholders(tokenizer.tokens), False

    def parse(self, tokens: list[Token], sql: str) -> Node:
        # Without context, sqlglot's warnings quote none of the SQL, which may hold secrets.
        # It backtracks, at worst exponentially, so the nodes that it may try are limited.
        parser = self._sqlglot.parser(error_message_context=0, max_nodes=5_000 + 8 * len(tokens))
        try:
            tree = parser.parse(tokens, sql)[0]
        except ParseError as error:
            if isinstance(error.__cause__, RecursionError):
                raise error.__cause__ from None
            line = error.errors[0].get("line") if error.errors else None
            raise UnparsedError(f"it could not be parsed near line {line or tokens[0].line}") from None
        if tree is None or tree.key == "command":
            raise UnparsedError("its syntax is not supported")
        if self.dialect in ARRAY_PATH_DIALECTS and any(token.token_type == TokenType.DOT for token in tokens):
            unnest_array_paths(tree, self.dialect)
        if self.dialect in ("clickhouse", "sqlite") and any(token.token_type == TokenType.IN for token in tokens):
            select_from_operands(tree)
        if self.dialect == "duckdb" and any(token.token_type == TokenType.L_BRACKET for token in tokens):
            unite_file_lists(tree)
        if self.dialect in ("duckdb", "oracle", "tsql") and _has_method_call(tokens):
            restore_receivers(tree)
        tree.meta["source"] = sql
        return tree


@cache
def grammar_of(dialect: str) -> Grammar:
    return Grammar(dialect)


@cache
def _tokenizer_class(dialect: str) -> Any:
    base = Dialect.get_or_raise(dialect).tokenizer_class
    # sqlglot would turn all that follows a word like RENAME or END into one string.
    settings: dict[str, Any] = {"COMMANDS": set()}
    if dialect in ("", "trino"):
        # Athena quotes with backticks in its DDL.
        settings["IDENTIFIERS"] = ['"', "`"]
    return type("Tokenizer", (base,), settings)


def _has_method_call(tokens: list[Token]) -> bool:
    """On something other than a plain name."""
    kinds = [token.token_type for token in tokens]
    return any(kind == TokenType.DOT and before in _CLOSERS for before, kind in pairwise(kinds))


def _with_placeholders(tokens: list[Token]) -> list[Token]:
    """Turn `%s`, `%(name)s`, `?1` and `:1` into `?`, which every dialect reads, and `%%` into `%`."""
    if _PARAMETER_STARTS.isdisjoint([token.token_type for token in tokens]):
        return tokens
    result: list[Token] = []
    index = 0
    while index < len(tokens):
        token = tokens[index]
        length = _parameter_length(tokens, index) if token.token_type in _PARAMETER_STARTS else 0
        if length:
            last = tokens[index + length - 1]
            result.append(Token(TokenType.PLACEHOLDER, "?", token.line, token.col, token.start, last.end))
        elif not (token.token_type == TokenType.MOD and result and result[-1].token_type == TokenType.MOD):
            result.append(token)
        index += length or 1
    return result


def _parameter_length(tokens: list[Token], index: int) -> int:
    texts = [token.text for token in tokens[index + 1 : index + 5]]
    if not texts or tokens[index + 1].start != tokens[index].end + 1:
        return 0
    before = tokens[index - 1]
    if tokens[index].token_type != TokenType.MOD:
        return 2 if texts[0].isdigit() and before.token_type not in (*_OPERANDS, TokenType.L_BRACKET) else 0
    if texts[0] == "(" and texts[2:] == [")", "s"]:
        return 5
    is_modulo = index and before.end + 1 == tokens[index].start and before.token_type in _OPERANDS
    return 2 if texts[0] == "s" and not is_modulo else 0
