"""A regular expression as an automaton that has one path for each way in which `re` may try to match."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

# Only the parser of `re` knows exactly what a pattern means. It has no type stubs.
_parser, _compiler = import_module("re._parser"), import_module("re._compiler")

# A set of characters is a bit mask over a sample, which has some of each kind and those that the pattern names.
_SAMPLE = "".join(map(chr, range(128))) + "éÉ\u0663\u2003€"
_ANY = -1
_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
# A count is written out up to these sizes. More required copies add nothing, and more optional ones act as a loop.
_MAX_REQUIRED, _MAX_OPTIONAL = 64, 32
_MAX_EFFORT = 2_000_000
_AT_START, _AFTER_WORD, _AFTER_OTHER = range(3)


class TooComplexError(Exception):
    """The analysis has used up its steps."""


@dataclass(eq=False)
class _Node:
    """Reads one of `reads`, or else goes on to each of `following` without reading."""

    following: list["_Node"] = field(default_factory=list)
    reads: int | None = None
    #: What may be read next: at the start, after a word character, and after another.
    allows: tuple[int, int, int] = (_ANY, _ANY, _ANY)
    may_fail: bool = False
    is_loop: bool = False


_Place = tuple[_Node, int]


class Automaton:
    """State 0 is the start. `moves[state]` counts the ways to read one of a set of characters and reach a state.

    From a state in `sure` the match cannot fail, so `re` never goes back to a choice that it made before.
    """

    def __init__(self, pattern: re.Pattern[str], searches: bool) -> None:
        tree = _parser.parse(pattern.pattern, pattern.flags)
        self._effort = 0
        self._sample = "".join(sorted({*_SAMPLE, *_named_characters(tree)}))
        self._masks: dict[tuple[str, int], int] = {}
        self._groups = dict(_groups(tree))
        self._word = 0
        self._end = _Node()
        self._reach = cache(self._reach_from)
        self._is_sure = cache(self._cannot_fail)
        start = self._sequence(tree, pattern.flags, self._end, False)
        if searches:
            start = _Node([start])
            start.following.append(_Node([start], reads=_ANY))
        self.moves: list[Counter[tuple[int, int]]] = []
        self.sure: set[int] = set()
        self._number_states(start)

    def spend(self, steps: int) -> None:
        self._effort += steps
        if self._effort > _MAX_EFFORT:
            raise TooComplexError

    def letters(self) -> list[int]:
        """One character for each group of them that the pattern cannot tell apart."""
        masks = {mask for moves in self.moves for mask, _ in moves}
        self.spend(len(masks) * len(self._sample) // 4)
        bits = (1 << index for index in range(len(self._sample)))
        return list({tuple(bool(mask & bit) for mask in masks): bit for bit in bits}.values())

    def _number_states(self, start: _Node) -> None:
        places = [(start, _AT_START)]
        numbers = {places[0]: 0}
        for node, before in places:
            if self._is_sure(node, frozenset()):
                self.sure.add(len(self.moves))
            moves: Counter[tuple[int, int]] = Counter()
            for (mask, place), ways in self._reach(node, before, frozenset()).items():
                if place not in numbers:
                    numbers[place] = len(places)
                    places.append(place)
                moves[mask, numbers[place]] += ways
            self.spend(len(moves))
            self.moves.append(moves)

    def _reach_from(self, node: _Node, before: int, entered: frozenset[_Node]) -> Counter[tuple[int, _Place]]:
        """The next reads. A way that ends without one is work too, and so is kept as a read of nothing."""
        dead_end = (0, (self._end, _AFTER_OTHER))
        if node.reads is not None:
            kinds = ((node.reads & self._word, _AFTER_WORD), (node.reads & ~self._word, _AFTER_OTHER))
            return Counter([(mask, (node.following[0], kind)) for mask, kind in kinds if mask] or [dead_end])
        if not (node.following and node.allows[before]):
            return Counter([dead_end])
        found: Counter[tuple[int, _Place]] = Counter()
        for following, inside in _onward(node, entered):
            reached = self._reach(following, before, inside)
            self.spend(5 + len(reached))
            for (mask, place), ways in reached.items():
                allowed = mask & node.allows[before]
                found[(allowed, place) if allowed else dead_end] += ways
        return found

    def _cannot_fail(self, node: _Node, entered: frozenset[_Node]) -> bool:
        self.spend(5)
        if node.reads is not None or node.may_fail:
            return False
        return node is self._end or any(self._is_sure(*step) for step in _onward(node, entered))

    def _sequence(self, items: Any, flags: int, then: _Node, repeated: bool, atomic: bool = False) -> _Node:
        """Built from the end. In an `atomic` sequence, a repeat after which nothing can fail gives nothing back."""
        self.spend(10)
        for code, argument in reversed(list(items)):
            self.spend(10)
            kind = "POSSESSIVE_REPEAT" if atomic and code.name == "MAX_REPEAT" else code.name
            if kind in _CHARACTER:
                then = _Node([then], reads=self._mask((code, argument), flags))
            elif kind.endswith("_REPEAT"):
                then = self._repeat(argument, flags, then, repeated, kind == "POSSESSIVE_REPEAT")
            elif kind == "SUBPATTERN":
                _, added, removed, body = argument
                then = self._sequence(body, _compiler._combine_flags(flags, added, removed), then, repeated, atomic)
            elif kind == "BRANCH":
                then = _Node([self._sequence(body, flags, then, repeated, atomic) for body in argument[1]])
            else:
                then = self._special(kind, argument, flags, then, repeated)
            atomic = atomic and kind.endswith("_REPEAT") and argument[0] == 0
        return then

    def _repeat(self, argument: Any, flags: int, then: _Node, repeated: bool, possessive: bool) -> _Node:
        least, most, body = argument
        leave = then
        if possessive and (mask := self._single(body, flags)) is not None:
            leave = _Node([then], allows=(~mask, ~mask, ~mask))
        elif possessive and not repeated:
            return self._aside(self._repeat(argument, flags, self._end, True, False), then, least > 0)
        repeated = repeated or most > 1
        if most - least > _MAX_OPTIONAL:
            then = _Node([leave], is_loop=True)
            then.following.append(self._sequence(body, flags, then, repeated, possessive))
        else:
            for _ in range(most - least):
                then = _Node([leave, self._sequence(body, flags, then, repeated, possessive)])
        if least > _MAX_REQUIRED:
            # The copies that are left out can fail, whatever follows them.
            then = _Node([then], may_fail=True)
        for _ in range(min(least, _MAX_REQUIRED)):
            then = self._sequence(body, flags, then, repeated, possessive)
        return then

    def _special(self, kind: str, argument: Any, flags: int, then: _Node, repeated: bool) -> _Node:
        if kind == "AT":
            return _Node([then], allows=self._anchor(argument.name, flags), may_fail=True)
        if kind in ("ASSERT", "ASSERT_NOT"):
            direction, body = argument
            if direction > 0 and (mask := self._single(body, flags)) is not None:
                mask = mask if kind == "ASSERT" else ~mask
                return _Node([then], allows=(mask, mask, mask), may_fail=True)
            return self._aside(self._sequence(body, flags, self._end, False), then, True)
        if kind == "ATOMIC_GROUP":
            if repeated:
                return self._sequence(argument, flags, then, True, atomic=True)
            return self._aside(self._sequence(argument, flags, self._end, False), then, True)
        if kind == "GROUPREF":
            # It reads one given text in one way, for which one character of the group stands.
            body, mask = self._groups[argument], 0
            for item in _walk(body):
                self.spend(10)
                mask |= self._mask(item, flags) if item[0].name in _CHARACTER else 0
            return _Node([_Node([then], reads=mask), *([] if body.getwidth()[0] else [then])], may_fail=True)
        if kind == "GROUPREF_EXISTS":
            return _Node([self._sequence(body or (), flags, then, repeated) for body in argument[1:]], may_fail=True)
        return _Node([then], allows=(0, 0, 0) if kind == "FAILURE" else (_ANY, _ANY, _ANY), may_fail=True)

    def _aside(self, body: _Node, then: _Node, may_fail: bool) -> _Node:
        """`body` is matched on its own: however many ways it has, one goes on."""
        return _Node([_Node([body], may_fail=True), then], may_fail=may_fail)

    def _anchor(self, name: str, flags: int) -> tuple[int, int, int]:
        if name.startswith("AT_BEGINNING"):
            return _ANY, 0, _ANY if name == "AT_BEGINNING" and flags & re.MULTILINE else 0
        if name.startswith("AT_END"):
            line_break = 1 << ord("\n") if name == "AT_END" and flags & re.MULTILINE else 0
            return line_break, line_break, line_break
        word = self._word = self._mask(_parser.parse(r"\w")[0], flags)
        return (word, ~word, word) if name == "AT_BOUNDARY" else (~word, word, ~word)

    def _single(self, body: Any, flags: int) -> int | None:
        return self._mask(body[0], flags) if len(body) == 1 and body[0][0].name in _CHARACTER else None

    def _mask(self, item: Any, flags: int) -> int:
        """Asks `re` itself, which knows what each flag does to a character."""
        key = (repr(item), flags)
        if key not in self._masks:
            self.spend(len(self._sample))
            one = _compiler.compile(_parser.SubPattern(_parser.State(), [item]), flags)
            self._masks[key] = sum(1 << found.start() for found in one.finditer(self._sample))
        return self._masks[key]


def _onward(node: _Node, entered: frozenset[_Node]) -> list[tuple[_Node, frozenset[_Node]]]:
    """`re` leaves a loop after a round that read nothing. `entered` holds the loops whose round is still empty."""
    if not node.is_loop:
        return [(following, entered) for following in node.following]
    leave, body = node.following
    return [(leave, entered - {node})] if node in entered else [(leave, entered), (body, entered | {node})]


def _walk(part: Any) -> Iterator[Any]:
    """Each operation of a parsed pattern, and each member of its character sets."""
    if isinstance(part, tuple) and hasattr(part[0], "name") and len(part) == 2:
        yield part
    if isinstance(part, tuple | list | _parser.SubPattern):
        for inner in part:
            yield from _walk(inner)


def _groups(tree: Any) -> Iterator[tuple[int, Any]]:
    return ((argument[0], argument[3]) for code, argument in _walk(tree) if code.name == "SUBPATTERN")


def _named_characters(tree: Any) -> Iterator[str]:
    for code, argument in _walk(tree):
        if code.name in ("LITERAL", "NOT_LITERAL"):
            yield chr(argument)
        elif code.name == "RANGE":
            yield from map(chr, (*argument, sum(argument) // 2))
