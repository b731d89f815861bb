"""What a misspelt name was meant to be."""

from collections.abc import Iterable


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The words to append to a message about `name`, or none if no known name is close. Case does not count."""
    from difflib import get_close_matches

    spellings = {each.lower(): each for each in known}
    similar = get_close_matches(name.strip().lower(), spellings, n=1, cutoff=0.7)
    return f" (did you mean {spellings[similar[0]]!r}?)" if similar else ""
