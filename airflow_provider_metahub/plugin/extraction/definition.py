"""A digest of what a task is told to do. While it stays the same, a run that skips a table does not remove its edge."""

import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from airflow_provider_metahub.plugin.extraction.iolets import references

_MAX_PARTS, _MAX_DEPTH = 20_000, 12
# The quote ends a name, as it is written into the digest.
_WORDS = ("bash_command", "dbt", "duckdb", "get_conn'", "subprocess")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
# A mapped task has its arguments in these.
_OTHER_FIELDS = ("python_callable", "hook_params", "partial_kwargs", "expand_input", "op_kwargs_expand_input")


class Definition(NamedTuple):
    """`code` leaves the params out. `words` are those of a few that hint at what the task does, and that it has."""

    digest: str
    code: str
    words: frozenset[str]
    params: frozenset[str]
    names_conf: bool

    def follows(self, conf: Mapping[str, Any] | None) -> bool:
        """Whether a run with this conf may render the task's templates otherwise than one without."""
        return bool(conf and (self.names_conf or self.params.intersection(conf)))


def definition_of(task: Any) -> Definition:
    """Of the task as its DAG file has it, before templates are rendered."""
    kind = getattr(task, "operator_class", type(task))
    conn_ids = [name for name in getattr(task, "__dict__", ()) if name.endswith("conn_id")]
    fields = {name: getattr(task, name, None) for name in (*task.template_fields, *conn_ids, *_OTHER_FIELDS)}
    if mapped := fields["partial_kwargs"]:
        fields["partial_kwargs"] = {name: mapped[name] for name in mapped if name in fields or name.endswith("conn_id")}
    datasets = [references(task.inlets), references(task.outlets)]
    # Airflow puts a run's conf into the params, and Python code may take one as a reason to skip a write.
    templates = repr(datasets if fields["python_callable"] else [datasets, fields])
    params = task.params.dump() if hasattr(task.params, "dump") else task.params
    named = {name: params[name] for name in params if _names_param(templates, name)}
    code, values = (_text(one) for one in ([kind, fields, *datasets], named))
    lower, digests = code.lower(), [hashlib.sha256(text).hexdigest() for text in (code + values, code)]
    words = frozenset(one for one in _WORDS if one.encode() in lower)
    return Definition(digests[0][:16], digests[1][:8], words, frozenset(named), ".conf" in templates)


def _text(value: Any) -> bytes:
    return "\0".join(islice(_Describer().parts(value, _MAX_DEPTH), _MAX_PARTS)).encode(errors="replace")


def _names_param(templates: str, name: str) -> bool:
    return re.search(rf"\bparams\W{{1,3}}(?:get\W{{1,3}})?{re.escape(name)}\b", templates) is not None


class _Describer:
    """Leaves out what differs between two readings of one DAG file: addresses, module names, line numbers and times."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def parts(self, value: Any, depth: int) -> Iterator[str]:
        if value is None or isinstance(value, str | bytes | int | float):
            yield repr(value)
            return
        yield value.__name__ if isinstance(value, type) else type(value).__name__
        for inner in self._contents(value) if depth else ():
            yield from self.parts(inner, depth - 1)

    def _contents(self, value: Any) -> Iterator[Any]:
        if isinstance(value, list | tuple):
            yield from value
        elif isinstance(value, set | frozenset):
            yield from sorted(repr(item) for item in value if isinstance(item, str | int))
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names)
        elif isinstance(value, partial):
            yield from (value.func, value.args, value.keywords)
        elif isinstance(value, FunctionType | type):
            if id(value) not in self._seen:
                self._seen.add(id(value))
                yield from users_methods(value) if isinstance(value, type) else _of_function(value)
        # The first test of a type against `Mapping` asks each of Airflow's hundreds of mappings.
        elif isinstance(value, dict) or (hasattr(type(value), "keys") and isinstance(value, Mapping)):
            for key in sorted((key for key in value if isinstance(key, str | int)), key=str):
                yield from (key, value[key])
        elif type(value).__name__.endswith("ExpandInput"):
            yield value.value


@lru_cache(256)
def users_methods(kind: type) -> list[FunctionType]:
    members = (member for base in kind.__mro__ if not _is_installed(base) for member in vars(base).values())
    return [one for member in members if _is_users(one := _unwrapped(member))]


def _is_installed(kind: type) -> bool:
    path = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return kind is object or bool(path and "-packages/" in path)


def _of_function(function: FunctionType) -> Iterator[Any]:
    """Of an installed package's function only its own code, since it may reach any amount of state."""
    function = _unwrapped(function)
    yield function.__code__
    if not _is_users(function):
        return
    yield from (function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents
    names = sorted(set(_names_in(function.__code__)))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        if isinstance(value, ModuleType):
            yield [vars(value).get(name) for name in names] if _is_users_file(vars(value).get("__file__")) else None
        elif not isinstance(value, FunctionType) or _is_users(_unwrapped(value)):
            yield value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _unwrapped(value: Any) -> Any:
    is_wrapper = isinstance(value, FunctionType | staticmethod | classmethod)
    inner = getattr(value, "__wrapped__", None) if is_wrapper else None
    return _unwrapped(inner) if isinstance(inner, FunctionType) else value


def _is_users(value: Any) -> bool:
    return isinstance(value, FunctionType) and _is_users_file(value.__code__.co_filename)


def _is_users_file(path: str | None) -> bool:
    return bool(path and not path.startswith((_STANDARD_LIBRARY, "<")) and "-packages/" not in path)
