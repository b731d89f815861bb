"""Expands environment variables in a parsed config, by the rules of DataHub's recipes."""

import os
import re
from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.errors import ConfigError

#: Of all the text of a config, with its aliases unfolded and its variables replaced.
MAX_CONFIG_CHARACTERS = 8_000_000

_MAX_DEPTH = 64
_BRACE = re.compile(r"[{}]")
_REFERENCE = re.compile(r"\\\$|\$(?P<bare>[A-Za-z_]\w*)|\$\{", re.ASCII)
_BRACED = re.compile(r"(?P<name>\w+)(?:(?P<colon>:?)(?P<operator>[-=+?])(?P<word>.*))?", re.ASCII | re.DOTALL)


class _TooLongError(ConfigError):
    def __init__(self) -> None:
        super().__init__(f"the config holds more than {MAX_CONFIG_CHARACTERS:,} characters, with variables replaced")


def expand_variables(data: Any, environ: Mapping[str, str] = os.environ) -> Any:
    """Copy `data` with the variables in its string values replaced.

    A dollar sign is special only in a string that holds `${...}`, or that starts with a variable which is set,
    so `pa$word` stays as it is. `\\$` is a plain dollar sign. Substituted text is not expanded again.
    """
    characters = 0

    def copy(value: Any) -> Any:
        nonlocal characters
        if isinstance(value, Mapping):
            return {key: copy(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(copy, value))
        if not isinstance(value, str):
            return value
        expanded = _expand_value(value, environ)
        characters += max(len(value), len(expanded))
        if characters > MAX_CONFIG_CHARACTERS:
            raise _TooLongError
        return expanded

    return copy(data)


def _expand_value(text: str, environ: Mapping[str, str]) -> str:
    if text.startswith("${") or "}" in text.partition("${")[2]:
        return _expand(text, environ)
    try:
        return _expand(text, environ) if text.startswith("$") else text
    except _TooLongError:
        raise
    except ConfigError:
        return text


def _expand(text: str, environ: Mapping[str, str]) -> str:
    pieces, position, added = [], 0, 0
    while found := _REFERENCE.search(text, position):
        pieces.append(text[position : found.start()])
        position = found.end()
        if found["bare"]:
            if found["bare"] not in environ:
                # What follows a stray dollar sign may be the rest of a password, so it is not shown.
                raise ConfigError(r"a value holds both ${...} and a $NAME that is not set; write \$ for a dollar sign")
            pieces.append(environ[found["bare"]])
        elif found[0] == "${":
            end = _closing_brace(text, position)
            pieces.append(_substitute(text[position:end], environ))
            position = end + 1
        else:
            pieces.append("$")
        added += len(pieces[-1])
        if added > MAX_CONFIG_CHARACTERS:
            raise _TooLongError
    return "".join(pieces) + text[position:]


def _closing_brace(text: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.start()
        if depth > _MAX_DEPTH:
            raise ConfigError(f"a value nests ${{...}} deeper than {_MAX_DEPTH} levels")
    raise ConfigError(r"a value holds ${ without its closing brace; write \$ for a dollar sign")


def _substitute(expression: str, environ: Mapping[str, str]) -> str:
    parts = _BRACED.fullmatch(expression)
    if not parts:
        raise ConfigError(r"a value holds a ${...} that is not ${NAME} or ${NAME:-default}; write \$ for a dollar sign")
    value = environ.get(parts["name"])
    absent = value is None or (value == "" and parts["colon"] == ":")
    if parts["operator"] == "+":
        return "" if absent else _expand(parts["word"], environ)
    if not absent:
        return value or ""
    if parts["operator"] in ("-", "="):
        return _expand(parts["word"], environ)
    raise ConfigError(f"the environment variable {parts['name']} is not set")
