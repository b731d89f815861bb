"""Which branches, loops and handlers of a procedural script a statement is in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, pairwise

from airflow_provider_metahub.sql.parsing.splitting import defines_procedure, is_control_flow
from airflow_provider_metahub.sql.parsing.token_cursor import TokenCursor
from airflow_provider_metahub.sql.steps import Branch

_TRANSACTIONS = {
    "TRAN",
    "TRANSACTION",
    "WORK",
    "DISTRIBUTED",
    "ISOLATION",
    "READ",
    "DEFERRED",
    "IMMEDIATE",
    "EXCLUSIVE",
}
_BEFORE_IF = {"", "BEGIN", "THEN", "ELSE", "LOOP", "DO", "REPEAT", ":", "ATOMIC", "AS"}
_ALTERNATIVES = {"ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION"}
_EXITS = {"RETURN", "LEAVE", "GOTO"}
_EXISTENCE_TESTS = {"OBJECT_ID", "TO_REGCLASS", "INFORMATION_SCHEMA", "SYS", "SYSOBJECTS", "PG_TABLES", "PG_CLASS"}


class Branches:
    def __init__(self, dialect: str) -> None:
        self._is_tsql = dialect == "tsql"
        # A number for each open block that may not run, and 0 for one that always does.
        self._open: list[int] = []
        self._numbers = count(1)
        # The next block, or else the next statement, may not run.
        self._is_guarded = False
        # What follows a RETURN in a branch is a branch too.
        self._since_return = 0
        # The words of a condition that something exists: of the next guard, and of each block by its number.
        self._next_test: set[str] = set()
        self._tests: dict[int, set[str]] = {}

    @contextmanager
    def body(self) -> Iterator[None]:
        """For SQL within a string, whose blocks end with it."""
        outer, self._open = self._open, [*self._open, *self._take_guard(), 0]
        try:
            yield
        finally:
            self._open = outer

    def enter(self, statement: TokenCursor, inner: TokenCursor | None) -> None:
        """Follow the words of a statement up to the one that they guard."""
        if not (is_control_flow(statement) or statement.at(0) in ("END", "UNTIL")):
            return
        head = statement.part(0, len(statement.words) - (len(inner.words) if inner and inner is not statement else 0))
        self._is_guarded |= defines_procedure(statement)
        for index in head.outer():
            before, word, after = head.at(index - 1), head.at(index), statement.at(index + 1)
            if before == "END" and word != "END" and not (self._is_tsql and word == "BEGIN"):
                continue
            if word == "HANDLER":
                self._is_guarded = True
            elif word == "END":
                self._open = self._open[:-1]
            elif word == "BEGIN" and after not in _TRANSACTIONS and (after or self._is_tsql):
                self._open += self._take_guard() or [next(self._numbers) if after == "CATCH" else 0]
            elif word == "CASE" or (not self._is_tsql and word in ("LOOP", "DO", "REPEAT")):
                self._open.append(next(self._numbers))
            elif self._is_tsql:
                if index == 0 and word in ("ELSE", "WHILE", "IF"):
                    is_only_guard = word == "IF" and not self._is_guarded
                    self._is_guarded, self._next_test = True, _existence_test(head) if is_only_guard else set()
            elif word == "IF" and before in _BEFORE_IF:
                self._open.append(next(self._numbers))
                self._tests[self._open[-1]] = _existence_test(head)
            elif word in _ALTERNATIVES and self._open:
                self._open[-1] = next(self._numbers)

    def of_statement(self, statement: TokenCursor | None) -> Branch:
        """`IF OBJECT_ID('t') IS NOT NULL DROP TABLE t` leaves the same as a plain DROP, and so is in no branch."""
        dropped = _words(statement)[-1] if statement and statement.at(0) == "DROP" else ""
        numbers = [self._since_return, *self._open, *self._take_guard()]
        if statement and statement.at(0) in _EXITS and any(numbers[1:]):
            self._since_return = next(self._numbers)
        return tuple(number for number in numbers if number and dropped not in self._tests.get(number, ()))

    def _take_guard(self) -> list[int]:
        if not self._is_guarded:
            return []
        number = next(self._numbers)
        self._tests[number], self._next_test, self._is_guarded = self._next_test, set(), False
        return [number]


def _existence_test(condition: TokenCursor) -> set[str]:
    """The words of a condition that holds if something exists, and none of any other."""
    if _EXISTENCE_TESTS.isdisjoint(condition.words):
        return set()
    words = _words(condition)
    return set() if {("IS", "NULL"), ("NOT", "EXISTS")} & set(pairwise(words)) else set(words)


def _words(part: TokenCursor) -> list[str]:
    """Those within strings and quoted names too."""
    return re.findall(r"\w+", part.source().upper())
