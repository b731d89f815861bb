"""Reads recipes and action configs: YAML, JSON or TOML."""

import json
import os
import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from itertools import chain
from typing import Any

import yaml

from airflow_provider_metahub.config.variables import MAX_CONFIG_CHARACTERS
from airflow_provider_metahub.errors import ConfigError

MAX_CONFIG_BYTES = 4 * 1024 * 1024
# Counted with aliases unfolded, so that a few lines of nested aliases cannot exhaust memory later.
MAX_CONFIG_VALUES = 500_000
MAX_CONFIG_DEPTH = 64
MAX_NUMBER_DIGITS = 1000

_TOO_LARGE_NUMBER = 10**MAX_NUMBER_DIGITS
_LONG_NUMBER = f"a number has more than {MAX_NUMBER_DIGITS:,} digits; if it is text, put it in quotes"
# tomllib takes time and memory by the square of the number of parts in a dotted key.
_TOML_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_TOML_KEY = rf"(?m)(?:^[ \t]*+\[?\[?|[{{,])(?:{_TOML_KEY_PART}\.){{{MAX_CONFIG_DEPTH + 1}}}"

_NEEDS_QUOTES = "a value that starts with *, &, ! or {{ must be in quotes"
# PyYAML's own words for such a value, which go on to quote it. It is often a password.
_UNQUOTED = ("found undefined", "could not determine a constructor", "found unhashable key")


class _Loader(yaml.SafeLoader):
    """Avoids YAML's silent losses: a key given twice, and text that only looks like another type or an anchor."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._unfolded_sizes: dict[yaml.Node, int] = {}
        self._values = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """Count before anything is built, since PyYAML copies a mapping each time that `<<` merges it."""
        before = self._values
        node: Any = super().compose_node(parent, index)
        if node.end_mark is None:
            # An alias inside its own anchor, which unfolds for ever.
            raise RecursionError
        if isinstance(node, yaml.ScalarNode):
            is_key = isinstance(parent, yaml.MappingNode) and index is None
            self._values += not is_key
        else:
            self._values = before + self._unfolded_sizes.setdefault(node, 1 + self._values - before)
        if self._values > MAX_CONFIG_VALUES:
            raise ValueError(f"it holds more than {MAX_CONFIG_VALUES:,} values")
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """`0123`, `1.10`, `12:30`, `no` and dates stay text, which an option that wants a number or flag converts."""
        kind = node.tag.removeprefix("tag:yaml.org,2002:")
        if kind not in ("int", "float", "bool", "timestamp"):
            return super().construct_object(node, deep)
        misfit = yaml.MarkedYAMLError(problem=f"the value is not a valid !!{kind}", problem_mark=node.start_mark)
        if not isinstance(node, yaml.ScalarNode):
            raise misfit
        if kind == "timestamp":
            return node.value
        if len(node.value) > MAX_NUMBER_DIGITS:
            raise yaml.MarkedYAMLError(problem=_LONG_NUMBER, problem_mark=node.start_mark)
        try:
            value = super().construct_object(node, deep)
        except (ValueError, LookupError, OverflowError):
            raise misfit from None
        return value if str(value).lower() == node.value.lower() else node.value

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        node = super().compose_scalar_node(anchor)
        if anchor and not (node.value or node.style):
            raise yaml.MarkedYAMLError(problem=_NEEDS_QUOTES, problem_mark=node.start_mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen: set[Hashable] = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value:.200}' is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


def load_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Read a config file, leaving its `${VARIABLES}` as they are."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return parse_config(file.read(MAX_CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def parse_config(text: str | bytes, where: str) -> dict[str, Any]:
    """Parse YAML or JSON, or TOML if `where` ends in `.toml`. Errors quote no line, since it may hold a password."""
    if len(text) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{where} is larger than {MAX_CONFIG_BYTES // 1024**2} MiB")
    try:
        data = _parse_toml(text) if where.lower().endswith(".toml") else _parse_yaml(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConfigError(f"{where}{line}: {_explain(error)}") from None
    except (yaml.reader.ReaderError, UnicodeError):
        raise ConfigError(f"{where} is not UTF-8 text; save it as UTF-8") from None
    except (OverflowError, ValueError) as error:
        if isinstance(error, OverflowError) or str(error).startswith("chr()"):
            raise ConfigError(f"{where}: an escape names no character") from None
        problem = _LONG_NUMBER if "integer string conversion" in str(error) else error
        raise ConfigError(f"{where}: {problem!s:.300}") from None
    except RecursionError:
        raise ConfigError(f"{where} is nested deeper than {MAX_CONFIG_DEPTH} levels") from None
    if not isinstance(data, dict):
        raise ConfigError(f"{where} must hold a mapping of options" + (", but is empty" if data is None else ""))
    _check_size(data, where)
    return data


def _explain(error: yaml.MarkedYAMLError) -> str:
    problem = str(error.problem)
    if problem.startswith(_UNQUOTED):
        return _NEEDS_QUOTES
    return f"{error.context}, {problem}" if problem.startswith("but ") else problem


def _parse_yaml(text: str | bytes) -> Any:
    # PyYAML is not quite a superset of JSON: it refuses tabs and splits escaped emoji in two.
    with suppress(ValueError):
        return json.loads(text, object_pairs_hook=_without_repeats)
    return yaml.load(text, _Loader)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise yaml.MarkedYAMLError(problem=f"'{key:.200}' is given twice")
    return mapping


def _parse_toml(text: str | bytes) -> Any:
    import tomllib

    text = text if isinstance(text, str) else text.decode("utf-8-sig")
    if re.search(_DEEP_TOML_KEY, text):
        raise RecursionError
    return tomllib.loads(text)


def _check_size(data: dict[str, Any], where: str) -> None:
    level: list[Any] = [data]
    count = characters = 0
    for _ in range(MAX_CONFIG_DEPTH):
        groups = [value for value in level if type(value) in (dict, list, tuple, set)]
        count += sum(map(len, groups))
        if count > MAX_CONFIG_VALUES:
            raise ConfigError(f"{where} holds more than {MAX_CONFIG_VALUES:,} values")
        level = [value for group in groups for value in (group.values() if type(group) is dict else group)]
        keys = (key for group in groups if type(group) is dict for key in group)
        characters += sum(len(text) for text in chain(keys, level) if isinstance(text, str | bytes))
        if characters > MAX_CONFIG_CHARACTERS:
            raise ConfigError(f"{where} holds more than {MAX_CONFIG_CHARACTERS:,} characters, with aliases unfolded")
        if any(abs(value) >= _TOO_LARGE_NUMBER for value in level if type(value) is int):
            raise ConfigError(f"{where}: {_LONG_NUMBER}")
    if level:
        raise ConfigError(f"{where} is nested deeper than {MAX_CONFIG_DEPTH} levels")
