"""A run of tokens, read by keyword. Vendors' DDL options are endless, so DDL is skimmed rather than parsed."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot.tokenizer_core import Token, TokenType

from airflow_provider_metahub.sql.names import Name, UnreadableError, Word, split_name
from airflow_provider_metahub.sql.parsing.grammar import Grammar
from airflow_provider_metahub.sql.steps import Node

STRING = "<string>"
_QUOTED = "<quoted>"
_MASKS = {kind: STRING for kind in TokenType if kind.name.endswith("STRING")} | {TokenType.IDENTIFIER: _QUOTED}
_NAME_ENDS = ("(", ")", ",", "=", "")


class TokenCursor:
    def __init__(self, tokens: list[Token], sql: str, grammar: Grammar, words: list[str] | None = None) -> None:
        self.tokens = tokens
        self.words = [_MASKS.get(one.token_type) or one.text.upper() for one in tokens] if words is None else words
        self.sql = sql
        self.grammar = grammar
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        return self.at(self.position + ahead)

    def at(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""

    def take(self, *words: str) -> bool:
        """Move past these words if they come next."""
        found = tuple(self.words[self.position : self.position + len(words)]) == words
        self.position += len(words) if found else 0
        return found

    def take_any(self, *words: str) -> bool:
        return any(self.take(word) for word in words)

    def outer(self) -> Iterator[int]:
        """The positions from here on that are outside parentheses, the outermost parentheses included."""
        depth = 0
        for index in range(self.position, len(self.words)):
            depth -= self.words[index] == ")"
            if depth <= 0:
                yield index
            depth += self.words[index] == "("

    def find(self, *words: str) -> int | None:
        depth, own = 0, self.words
        for index in range(self.position, len(own)):
            depth -= (word := own[index]) == ")"
            if depth <= 0 and word in words:
                return index
            depth += word == "("
        return None

    def skip_past(self, *words: str) -> bool:
        index = self.find(*words)
        self.position = self.position if index is None else index + 1
        return index is not None

    def part(self, start: int, end: int | None = None) -> TokenCursor:
        return TokenCursor(self.tokens[start:end], self.sql, self.grammar, self.words[start:end])

    def joined(self, *pieces: TokenCursor | str) -> TokenCursor:
        """A cursor over parts of this one and of new words, which are placed where the part before them ends."""
        tokens: list[Token] = []
        for piece in pieces:
            if isinstance(piece, TokenCursor):
                tokens += piece.tokens
                continue
            at = (tokens or self.tokens)[-1 if tokens else 0]
            new = self.grammar.tokenize(piece)[0]
            tokens += [Token(each.token_type, each.text, at.line, at.col, at.start, at.end) for each in new]
        return TokenCursor(tokens, self.sql, self.grammar)

    def group(self) -> TokenCursor:
        """Move past the parentheses that come next, and return what they hold."""
        start = self.position + 1
        if self.peek() != "(" or not self.skip_past(")"):
            raise UnreadableError("its parentheses do not match")
        return self.part(start, self.position - 1)

    def items(self) -> list[TokenCursor]:
        """The rest, split at commas."""
        commas = [index for index in self.outer() if self.words[index] == ","]
        bounds = zip([self.position - 1, *commas], [*commas, len(self.words)], strict=True)
        return [self.part(start + 1, end) for start, end in bounds if end > start + 1]

    def text(self) -> str:
        """Move past one token, and return it without quotes."""
        if not self.peek():
            raise UnreadableError("it ends too early")
        self.position += 1
        return str(self.tokens[self.position - 1].text)

    def word(self) -> Word:
        quoted = self.peek() in (_QUOTED, STRING)
        return Word(self.text(), quoted)

    def name(self) -> Name:
        if self.peek() == "IDENTIFIER" and self.peek(1) == "(":
            self.position += 1
            argument = self.group()
            return split_name(argument.text() if argument.words == [STRING] else "", self.grammar.dialect)
        start = self.position
        self.text()
        while self.peek() not in _NAME_ENDS and self._continues_name():
            self.position += 1
        return split_name("".join(map(self._source, self.tokens[start : self.position])), self.grammar.dialect)

    def parse(self) -> Node:
        """The syntax tree of the rest."""
        if not self.peek():
            raise UnreadableError("it ends too early")
        return self.grammar.parse(self.tokens[self.position :], self.sql)

    def source(self) -> str:
        return self.sql[self.tokens[0].start : self.tokens[-1].end + 1]

    def _source(self, token: Token) -> str:
        return self.sql[token.start : token.end + 1]

    def _continues_name(self) -> bool:
        if "." in (self.peek(), self.peek(-1)):
            return True
        touches = self.tokens[self.position].start == self.tokens[self.position - 1].end + 1
        return touches and _QUOTED not in (self.peek(), self.peek(-1))
