"""What one pattern of a filter matches: DataHub's exact values, lists and maps, plus the `$` operators."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from airflow_provider_metahub.config.regexes import compile_regex
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.envelope import parse_object
from airflow_provider_metahub.events.types import check_name

log = logging.getLogger(__name__)

Test = Callable[[Any], bool]
MAX_DEPTH = 32
# Our config reader keeps these words as text, where the official one makes booleans of them.
_FLAGS = {"yes": True, "on": True, "no": False, "off": False}


def compile_pattern(pattern: Any, depth: int = 0) -> Test:
    """A test for a field's value, which is None when the field is absent."""
    if depth > MAX_DEPTH:
        raise ConfigError(f"A filter may nest at most {MAX_DEPTH} levels deep")
    if isinstance(pattern, Mapping):
        return _map(pattern, depth + 1)
    if isinstance(pattern, list | tuple):
        return _one_of(pattern, depth + 1)
    if isinstance(pattern, str) and (flag := _FLAGS.get(pattern.lower())) is not None:
        return lambda value: value is flag or bool(pattern == value)
    return lambda value: bool(pattern == value)


def is_operator(key: object) -> bool:
    return isinstance(key, str) and key.startswith("$")


def _map(pattern: Mapping[Any, Any], depth: int) -> Test:
    tests = [_operator(key, argument, depth) for key, argument in pattern.items() if is_operator(key)]
    fields = {key: compile_pattern(inner, depth) for key, inner in pattern.items() if not is_operator(key)}
    if fields or not tests:
        tests.append(lambda value: _has_fields(_parsed(value), fields))
    return lambda value: all(test(value) for test in tests)


def _has_fields(value: Any, fields: Mapping[Any, Test]) -> bool:
    return isinstance(value, dict) and all(test(value.get(key)) for key, test in fields.items())


def _parsed(value: Any) -> Any:
    return parse_object(value) if isinstance(value, str) else value


def _one_of(choices: Sequence[Any], depth: int) -> Test:
    texts = frozenset(choice for choice in choices if isinstance(choice, str))
    others = [choice for choice in choices if not isinstance(choice, str)]
    tests = [compile_pattern(c, depth) for c in others if isinstance(c, Mapping) and any(map(is_operator, c))]
    if len(tests) < len(others):
        log.warning("A list in a filter matches only strings and operators; its other items never match")
    return lambda value: (isinstance(value, str) and value in texts) or any(test(value) for test in tests)


def _operator(name: str, argument: Any, depth: int) -> Test:
    check_name(name, _OPERATORS, "filter operator")
    return _OPERATORS[name](argument, depth)


def _regex(argument: Any, depth: int) -> Test:
    try:
        search = compile_regex(argument, searches=True).search
    except ValueError as error:
        raise ConfigError(f"$regex {error}") from None
    return lambda value: isinstance(value, str) and search(value) is not None


def _not(argument: Any, depth: int) -> Test:
    test = compile_pattern(argument, depth)
    return lambda value: not test(value)


def _exists(argument: Any, depth: int) -> Test:
    if not isinstance(argument, bool):
        raise ConfigError(f"$exists takes true or false, not {argument!r}")
    return lambda value: (value is not None) == argument


def _any(argument: Any, depth: int) -> Test:
    test = compile_pattern(argument, depth)
    return lambda value: isinstance(items := _parsed(value), list) and any(map(test, items))


_OPERATORS: dict[str, Callable[[Any, int], Test]] = {"$regex": _regex, "$not": _not, "$exists": _exists, "$any": _any}
