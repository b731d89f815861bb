"""How much work one script may cost."""

import time

MAX_SCRIPT_CHARS = 10_000_000
MAX_PARSED_CHARS = 500_000
MAX_COLUMNS = 10_000
MAX_COLUMN_EDGES = 10_000
MAX_PROBLEMS = 100
MAX_BODY_DEPTH = 5


class LimitError(Exception):
    """Following columns would cost too much; tables can still be found."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    @property
    def spent(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if self.spent:
            raise LimitError("the time limit was reached")
