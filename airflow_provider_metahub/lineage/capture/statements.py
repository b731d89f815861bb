"""The statements that a task ran, in their order and with repeats folded, so that a loop takes no memory."""

import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from airflow_provider_metahub.lineage.capture.shapes import asks_about_tables, can_fold, shape_of, text_of
from airflow_provider_metahub.lineage.capture.sites import Site

MAX_STATEMENTS, MAX_CHARACTERS = 10_000, 10_000_000


class Ran(NamedTuple):
    site: Site
    source: str
    text: str
    rows: int | None


class Statement:
    """All the runs of one shape at one site. `text` is that of the first."""

    __slots__ = ("channel", "is_counted", "rows", "runs", "source", "text")

    def __init__(self, channel: "Channel", source: str, text: str) -> None:
        self.channel, self.source, self.text = channel, source, text
        self.runs = self.rows = 0
        self.is_counted = True


class StatementLog:
    """Keeps each new statement, and the way that led to it with its circles cut out.

    So any two neighbours here were neighbours in the task, and a table that each round makes and drops stays transient.
    """

    def __init__(self) -> None:
        self.is_cut_off = False
        self._lock = threading.Lock()
        self._channels: dict[Site, Channel] = {}
        self._kept: list[Statement] = []
        self._way: dict[Statement, None] = {}
        self._last: Statement | None = None
        self._characters = self._distinct = 0

    def channel(self, site: Site) -> "Channel":
        return self._channels.get(site) or self._channels.setdefault(site, Channel(self, site))

    def ran(self) -> list[Ran]:
        """A statement whose every run was rolled back is left out, unless a temporary table may have held its rows."""
        with self._lock:
            statements = [*self._kept, *self._way]
        if not any("temp" in one.text[:40].lower() and one.text.lstrip()[:6].lower() == "create" for one in statements):
            statements = [one for one in statements if one.runs]
        return list(_with_rows(statements))

    def count(self, statement: Statement, rows: int) -> None:
        """`rows` is negative where the driver does not know."""
        with self._lock:
            statement.runs += 1
            if rows >= 0:
                statement.rows += rows
            else:
                statement.is_counted = False
            if statement is not self._last:
                self._last = statement
                if statement in self._way:
                    while self._way.popitem()[0] is not statement:
                        pass
                self._way[statement] = None

    def admit(self, statement: Statement) -> bool:
        with self._lock:
            if self._distinct >= MAX_STATEMENTS or self._characters + len(statement.text) > MAX_CHARACTERS:
                self.is_cut_off = True
                return False
            size = sum(len(one.text) for one in self._way)
            if len(self._kept) + len(self._way) <= MAX_STATEMENTS and self._characters + size <= MAX_CHARACTERS / 2:
                self._kept += self._way
                self._characters += size
            self._kept.append(statement)
            self._way, self._last = {}, statement
            self._distinct += 1
            self._characters += len(statement.text)
            return True


class Channel:
    """The way into the log for one site."""

    def __init__(self, log: StatementLog, site: Site) -> None:
        self.site = site
        self._log = log
        self._by_shape: dict[str, Statement] = {}
        self._by_text: dict[str, Statement] = {}
        self._shape = ""

    def add(self, sql: Any, rows: int, source: str) -> Statement | None:
        """Note one that succeeded. This runs for each of a task's statements, so a repeat takes the shortest way."""
        text = sql if type(sql) is str else text_of(sql) or ""
        if (statement := self._by_text.get(text)) is None:
            shape = self._shape = shape_of(text, self._shape)
            statement = self._by_shape.get(shape) or self._new(text, source)
        # A hook reports what its cursor has already counted.
        if statement is None or (source == "hooks" and statement.source == "cursors"):
            return None
        self._log.count(statement, rows)
        return statement

    def _new(self, text: str, source: str) -> Statement | None:
        if not text.strip() or (source not in ("hooks", "record_sql") and asks_about_tables(text)):
            return None
        if not self._log.admit(statement := Statement(self, source, text)):
            return None
        self._by_text[text] = statement
        if can_fold(shape := shape_of(text)):
            self._by_shape[shape] = statement
        return statement


def _with_rows(statements: list[Statement]) -> Iterator[Ran]:
    """The rows of a statement that is kept twice are shared, so that neither seems to have changed none."""
    later, given = Counter(statements), Counter[Statement]()
    for one in statements:
        later[one] -= 1
        share = max(0, one.rows - given[one] - later[one])
        given[one] += share
        yield Ran(one.channel.site, one.source, one.text, share if one.is_counted else None)
