"""Finds out whether `re` could take so long over a short text that the process seems frozen."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from airflow_provider_metahub.config.regex_automaton import Automaton, TooComplexError

MAX_WAYS, TEXT_LENGTH = 100_000_000, 128
_TEXTS_KEPT = 6

_EXPONENTIAL = (
    "can backtrack without end, because a repeated part matches the same text in more than one way; "
    r"rewrite it so that there is one, such as \w+ for (\w+_?)+, or (\w+\.)* for (\w+\.?)*"
)
_POLYNOMIAL = (
    f"can backtrack through more than {MAX_WAYS:,} ways to match a short text, because too many of its parts "
    "can match the same characters; use fewer, or narrow them, such as [^.]*[.] for .*[.]"
)
_TOO_COMPLEX = "is too complex to check for backtracking; split it into several patterns, or use smaller counts"


@lru_cache
def find_fault(pattern: re.Pattern[str], searches: bool) -> str | None:
    """What is wrong with the pattern and how to mend it, to follow its name in a sentence."""
    try:
        automaton = Automaton(pattern, searches)
        if is_exponential(automaton):
            return _EXPONENTIAL
        return _POLYNOMIAL if _Ways(automaton).are_too_many() else None
    except (TooComplexError, RecursionError):
        return _TOO_COMPLEX


def is_exponential(automaton: Automaton) -> bool:
    """Whether one text leads from a state back to it along two paths, from all of which the match can still fail."""

    def unsure_targets(state: int) -> list[int]:
        return [target for _, target in automaton.moves[state] if target not in automaton.sure]

    loops = _components(set(range(len(automaton.moves))) - automaton.sure, unsure_targets)
    return any(_has_two_rounds(automaton, loop) for loop in loops)


def _has_two_rounds(automaton: Automaton, loop: set[int]) -> bool:
    """Follows two paths at once, and looks for a place where they part and from which they meet again."""
    inside = {
        state: [(mask, target, ways) for (mask, target), ways in automaton.moves[state].items() if target in loop]
        for state in loop
    }
    automaton.spend(sum(len(moves) ** 2 for moves in inside.values()) // 8)
    parted = {
        (target, other_target)
        for state in loop
        for index, (mask, target, ways) in enumerate(inside[state])
        for other_mask, other_target, _ in inside[state][index + (ways == 1) :]
        if mask & other_mask
    }
    pending = list(parted)
    for one, other in pending:
        if one == other:
            return True
        automaton.spend(2 + len(inside[one]) * len(inside[other]) // 4)
        pairs = {(left, right) for mask, left, _ in inside[one] for its, right, _ in inside[other] if mask & its}
        pending += pairs - parted
        parted |= pairs
    return False


class _Text(NamedTuple):
    work: int
    length: int
    #: How many paths over the text end in each state.
    paths: dict[int, int]


class _Ways:
    """Counts the paths that are open at once. It refuses only a pattern for which it has found a bad text."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self._letters = automaton.letters()
        self._widths = [moves.total() for moves in automaton.moves]
        self._by_letter = cache(self._moves_by_letter)
        self._parts = list(_components(range(len(automaton.moves)), self._targets))
        loops = [part for part in self._parts if any(part.intersection(self._targets(state)) for state in part)]
        self._loop_of = {state: number for number, loop in enumerate(loops) for state in loop}
        self._loops = len(loops)

    def are_too_many(self) -> bool:
        return self._ceiling() > MAX_WAYS and (self._finds_bad_text(paced=False) or self._finds_bad_text(paced=True))

    def _targets(self, state: int) -> list[int]:
        return [target for _, target in self._automaton.moves[state]]

    def _moves_by_letter(self, state: int) -> list[list[tuple[int, int]]]:
        moves = self._automaton.moves[state].items()
        self._automaton.spend(len(moves) * len(self._letters) // 4)
        return [[(target, ways) for (mask, target), ways in moves if mask & letter] for letter in self._letters]

    def _ceiling(self) -> int:
        """As if each loop could be left after any character. That is enough to clear most patterns."""
        ways_from: dict[int, int] = {}
        for part in self._parts:
            most = max(
                self._widths[state] + sum(ways * ways_from.get(target, 0) for target, ways in moves)
                for state in part
                for moves in self._by_letter(state)
            )
            ways_from |= {state: most * (TEXT_LENGTH if state in self._loop_of else 1) for state in part}
        return ways_from[0]

    def _finds_bad_text(self, paced: bool) -> bool:
        """Grows the worst texts a letter at a time. Letters that only lead to a new state do not count as length.

        Left alone it hurries to the last loop, so a `paced` search gives each loop its share of the text.
        """
        texts, records = [_Text(self._widths[0], 0, {0: 1})], dict[int, tuple[int, int]]()
        while texts:
            if any(text.work > MAX_WAYS for text in texts):
                return True
            longer = (new for text in texts if text.length < TEXT_LENGTH for new in self._extended(text))
            best: dict[int, _Text] = {}
            known = set(records)
            self._automaton.spend(len(known) // 16)
            for text in (text for text in longer if not (paced and self._is_ahead(text))):
                for state, count in text.paths.items():
                    if (count, text.work) > records.get(state, (0, 0)):
                        records[state], best[state] = (count, text.work), text
            first = {id(text): text for state, text in best.items() if state not in known}
            others = {id(text): text for text in best.values() if id(text) not in first}
            texts = [text._replace(length=text.length - (not paced)) for text in first.values()]
            texts += sorted(others.values(), key=lambda text: -text.work)[:_TEXTS_KEPT]
        return False

    def _is_ahead(self, text: _Text) -> bool:
        entered = {self._loop_of[state] for state in text.paths if state in self._loop_of}
        return len(entered) > 2 + text.length * self._loops / TEXT_LENGTH

    def _extended(self, text: _Text) -> Iterator[_Text]:
        tables = [self._by_letter(state) for state in text.paths]
        for moves_of_each in zip(*tables, strict=True):
            paths: Counter[int] = Counter()
            for count, moves in zip(text.paths.values(), moves_of_each, strict=True):
                for target, ways in moves:
                    paths[target] = 1 if target in self._automaton.sure else paths.get(target, 0) + count * ways
            self._automaton.spend(2 + len(tables) // 2 + len(paths))
            yield _Text(sum(count * self._widths[state] for state, count in paths.items()), text.length + 1, paths)


def _components(nodes: Iterable[int], targets: Callable[[int], list[int]]) -> Iterator[set[int]]:
    """The sets of nodes that all reach each other, each after those that it leads to. Tarjan's, without recursion."""
    lowest: dict[int, float] = {}
    open_nodes: list[int] = []
    calls = [(-1, 0, iter(nodes))]
    while calls:
        node, index, rest = calls[-1]
        if (new := next((target for target in rest if target not in lowest), None)) is not None:
            lowest[new] = len(open_nodes)
            calls.append((new, len(open_nodes), iter(targets(new))))
            open_nodes.append(new)
            continue
        calls.pop()
        if calls:
            lowest[node] = min([index, *(lowest[target] for target in targets(node))])
            if lowest[node] == index:
                yield (component := set(open_nodes[index:]))
                del open_nodes[index:]
                lowest |= dict.fromkeys(component, float("inf"))
