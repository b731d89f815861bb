"""Compiles every regular expression that a user gives us. A match cannot be interrupted, so a slow one is refused."""

import re

_REPEATED_GROUP = re.compile(r"\)[*+{]")


def compile_regex(expression: object, flags: int = 0, *, searches: bool = False) -> re.Pattern[str]:
    """A pattern for `match`, or for `search` if `searches`. A ValueError says what is wrong and how to mend it."""
    try:
        pattern: re.Pattern[str] = re.compile(expression, flags)  # type: ignore[call-overload]
    except (re.error, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{expression!r:.200} is not a regular expression: {error}") from None
    if not isinstance(pattern.pattern, str):
        raise ValueError(f"{expression!r:.200} is not a regular expression: it must be text")
    if not _is_plain(pattern):
        from airflow_provider_metahub.config.backtracking import find_fault

        if fault := find_fault(pattern, searches):
            raise ValueError(f"{pattern.pattern!r:.200} {fault}")
    return pattern


def _is_plain(pattern: re.Pattern[str]) -> bool:
    """Whether it has too few choices to be slow, even if every sign that looks like a choice is one."""
    text = pattern.pattern
    if pattern.flags & re.VERBOSE or _REPEATED_GROUP.search(text):
        return False
    repeats = sum(map(text.count, "*+{"))
    forks = text.count("?") + (text.count("|") if "(" in text else 0)
    return 4 * repeats + forks <= 12
