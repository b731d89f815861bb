"""Renders templates with no run.

Each is rendered for two stand-in runs, whose dates have no part in common. Only what both give holds for every run.
"""

import copy
import os
import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2
import pendulum
from airflow.providers.common.compat.sdk import Variable
from jinja2 import nodes

from airflow_provider_metahub._compat.dag_files import template_macros
from airflow_provider_metahub.hooks.connection.lookup import find_connection

MOMENTS = (pendulum.datetime(2031, 2, 3, 4, 5, 6), pendulum.datetime(2042, 11, 22, 17, 38, 49))
# What each of the two runs gives for a value that only a real run has.
MARKERS = ("unknown0value", "unknown1value")
MARKER = re.compile("|".join(MARKERS), re.IGNORECASE)

_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_OF_THE_RUN = {"ti", "task_instance", "inlet_events", "triggering_asset_events", "triggering_dataset_events"}
# By how many days they follow the run's date. Those after the first two lines are Airflow 2's.
_DATES = {
    "logical_date": 0,
    "data_interval_start": 0,
    "data_interval_end": 1,
    "prev_start_date_success": -1,
    "prev_end_date_success": -1,
    "prev_data_interval_start_success": -1,
    "prev_data_interval_end_success": 0,
    "execution_date": 0,
    "next_execution_date": 1,
    "prev_execution_date": -1,
    "prev_execution_date_success": -1,
}
_DAYS = {"ds": 0, "next_ds": 1, "tomorrow_ds": 1, "prev_ds": -1, "yesterday_ds": -1}


class _UnknownError(Exception):
    """Of a class that no filter of Jinja's catches."""


class _Unknown:
    """Can be written and passed on. It answers no question."""

    unsafe_callable = alters_data = False

    def __str__(self) -> str:
        return MARKERS[0]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def _same(self, *_: object, **__: object) -> Any:
        return self

    def _refuse(self, *_: object) -> NoReturn:
        raise _UnknownError

    __repr__ = __str__
    __getitem__ = __call__ = __add__ = __radd__ = __sub__ = __mul__ = _same
    __bool__ = __iter__ = __len__ = __int__ = __float__ = __contains__ = __eq__ = __ne__ = __hash__ = _refuse


class _Undefined(_Unknown, jinja2.Undefined):
    """Such as a key of a run's conf. A default for it is what a scheduled run gets."""


class _Lookup:
    def __init__(self, find: Callable[[str], Any], *, takes_defaults: bool) -> None:
        self._find, self._takes_defaults = cache(lambda key: self._found(find, key)), takes_defaults

    def __getattr__(self, key: str) -> Any:
        return self._find(key)

    def get(self, key: str, *default: Any, **named: Any) -> Any:
        value, defaults = self._find(key), [*default, *named.values()]
        return defaults[0] if isinstance(value, _Unknown) and defaults and self._takes_defaults else value

    @staticmethod
    def _found(find: Callable[[str], Any], key: str) -> Any:
        try:
            return find(key)
        except Exception:  # noqa: BLE001 - each release and each secrets backend says "missing" in its own way
            return _Unknown()


def stand_in_contexts(*, takes_defaults: bool) -> list[dict[str, Any]]:
    """Without `takes_defaults`, a Variable or a connection that is missing here may still exist where the DAG runs."""
    finders = Variable.get, lambda key: Variable.get(key, deserialize_json=True), find_connection
    text, json, conn = (_Lookup(find, takes_defaults=takes_defaults) for find in finders)
    shared = {"macros": template_macros(), "var": {"value": text, "json": json}, "conn": conn}
    return [shared | dict.fromkeys(_OF_THE_RUN, _Unknown()) | _dated(moment) for moment in MOMENTS]


class Templates:
    """Those of one DAG. `branches_on_date` is set when one of them does, for the caller to reset."""

    def __init__(self, dag: Any, contexts: list[dict[str, Any]]) -> None:
        self._dag, self._contexts = dag, contexts
        self._environment: Any = None
        self._compiled: dict[str, tuple[jinja2.Template, set[str]]] = {}
        self.branches_on_date = False

    def rendered(self, value: Any, task: Any, run: int) -> Any:
        """A field's value in one of the two runs. Nothing is changed in place."""
        if isinstance(value, str):
            return self._text(value, task, run)
        if type(value) in (list, tuple, set):
            return type(value)(self.rendered(one, task, run) for one in value)
        if isinstance(value, dict):
            return {key: self.rendered(one, task, run) for key, one in value.items()}
        if type(value).__name__ == "LiteralValue":
            return value.value
        if callable(value) or (hasattr(value, "resolve") and not isinstance(value, os.PathLike)):
            return MARKERS[run]
        if fields := getattr(value, "template_fields", None):
            value = copy.copy(value)
            for name in fields:
                setattr(value, name, self.rendered(getattr(value, name), task, run))
        return value

    def _text(self, text: str, task: Any, run: int) -> str:
        is_file = text.endswith(tuple(task.template_ext))
        if not (is_file or "{" in text or MARKER.search(text) or self._dag.jinja_environment_kwargs):
            return text
        context = self._contexts[run] | {"dag": self._dag, "task": task, "params": _params(task)}
        try:
            source = self._env.loader.get_source(self._env, text)[0] if is_file else text
        except jinja2.TemplateNotFound:
            return MARKERS[run]
        whole = self._tried(source, context)
        if whole is None and "{%" not in source:
            whole = _EXPRESSION.sub(lambda one: self._tried(one[0], context) or MARKERS[0], source)
        return MARKERS[run] if whole is None else MARKER.sub(MARKERS[run], whole)

    def _tried(self, source: str, context: dict[str, Any]) -> str | None:
        try:
            if source not in self._compiled:
                tree = self._env.parse(source)
                self._compiled[source] = self._env.from_string(tree), _deciding_names(tree)
            template, deciding = self._compiled[source]
            self.branches_on_date |= not deciding.isdisjoint(_dated(MOMENTS[0]).keys() - {"dag_run"})
            return None if deciding & _OF_THE_RUN else template.render(context)
        except Exception:  # noqa: BLE001 - a template calls the user's macros
            return None

    @property
    def _env(self) -> Any:
        if self._environment is None:
            self._environment = self._dag.get_template_env(force_sandboxed=True)
            # None is the usual default of a param that each run has to set.
            self._environment.finalize = lambda value: MARKERS[0] if value is None else value
            self._environment.undefined = _Undefined
        return self._environment


@cache
def _dated(moment: pendulum.DateTime) -> dict[str, Any]:
    dates = {name: moment.add(days=days) for name, days in _DATES.items()}
    days = {name: moment.add(days=days).to_date_string() for name, days in _DAYS.items()}
    days |= {f"{name}_nodash": text.replace("-", "") for name, text in days.items()}
    stamp = moment.strftime("%Y%m%dT%H%M%S")
    texts = {"ts": moment.isoformat(), "ts_nodash": stamp, "ts_nodash_with_tz": f"{stamp}+0000"}
    texts["run_id"] = f"scheduled__{texts['ts']}"
    run = SimpleNamespace(conf={}, run_id=texts["run_id"], run_after=moment, start_date=moment, **dates)
    return {**dates, **days, **texts, "dag_run": run}


def _params(task: Any) -> dict[str, Any]:
    values = [one.dump() if hasattr(one, "dump") else one for one in (task.dag.params, task.params)]
    return {**values[0], **values[1]}


def _deciding_names(tree: nodes.Template) -> set[str]:
    """Those that a branch or a loop depends on, directly or through a `set`."""
    tests = [one.test for one in tree.find_all(nodes.If)] + [one.test for one in tree.find_all(nodes.CondExpr)]
    tests += [one.iter for one in tree.find_all(nodes.For)]
    names = {name for test in tests for name in _names_in(test)}
    for assignment in reversed(list(tree.find_all(nodes.Assign))) if names else ():
        if names & _names_in(assignment.target):
            names |= _names_in(assignment.node)
    return names


def _names_in(node: nodes.Node) -> set[str]:
    return {one.name for one in (node, *node.find_all(nodes.Name)) if isinstance(one, nodes.Name)}
