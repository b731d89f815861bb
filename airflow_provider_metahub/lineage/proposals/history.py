"""Which of a task's successful runs still count.

A run that did not touch a table is no proof that the task has stopped doing so. So what a run saw stands until the
task's definition changes, or its newest run is far ahead. The result is the same in whatever order runs are added.
"""

import re
from typing import NamedTuple

_NOTE = re.compile(r"-history-(\d+)\.(\d+)\.(\w*)-(\d+)\.(\d+)$")


class Stamp(NamedTuple):
    """One attempt. A run that was cut off has no `definition`, and so outdates nothing."""

    run_time_ms: int = 0
    attempt: int = 0
    definition: str = ""

    @property
    def place(self) -> tuple[int, int]:
        return self.run_time_ms, self.attempt


class History(NamedTuple):
    newest: Stamp = Stamp()
    # The place of the newest run with another definition than that of `newest`.
    outdated: tuple[int, int] = (0, 0)

    @classmethod
    def from_note(cls, text: str) -> "History | None":
        if not (found := _NOTE.search(text)):
            return None
        return cls(Stamp(int(found[1]), int(found[2]), found[3]), (int(found[4]), int(found[5])))

    @property
    def note(self) -> str:
        return "-history-{}.{}.{}-{}.{}".format(*self.newest, *self.outdated)

    def with_run(self, stamp: Stamp) -> "History":
        if not stamp.definition:
            return self
        older, newer = sorted((self.newest, stamp))
        return History(
            newer, self.outdated if older.definition == newer.definition else max(self.outdated, older.place)
        )

    def counts(self, stamp: Stamp, silence_ms: float) -> bool:
        is_recent = self.newest.run_time_ms - stamp.run_time_ms < silence_ms
        return stamp.place >= self.newest.place or (stamp.place > self.outdated and is_recent)
