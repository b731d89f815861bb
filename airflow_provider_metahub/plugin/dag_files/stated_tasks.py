"""What a DAG file says of each task: the sources of lineage of a run, given an operator that has not run."""

import dis
import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import islice, product
from types import SimpleNamespace
from typing import Any

from msgspec.structs import replace

from airflow_provider_metahub.lineage.capture import journal
from airflow_provider_metahub.lineage.coverage import WITHOUT_DATA
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.stated import BY_DATE, BY_VALUES, Stated
from airflow_provider_metahub.plugin.dag_files.stand_in import MARKER, MARKERS, Templates
from airflow_provider_metahub.plugin.extraction import bigquery, custom, iolets, recorded, sql, transfers
from airflow_provider_metahub.plugin.extraction.definition import definition_of, users_methods
from airflow_provider_metahub.plugin.extraction.extractor import EndedTask
from airflow_provider_metahub.plugin.extraction.operator_sql import SQL_FIELDS
from airflow_provider_metahub.plugin.extraction.other_dags import link_fields
from airflow_provider_metahub.transport import Deadline

MAX_INDEXES = 200
_EXTRACTOR_SECONDS = 10
_RUNS = range(len(MARKERS))
_TEXT = re.compile(r"'[^']*'|--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
# In these places an unknown value cannot change which columns a statement has.
_VALUE = re.compile(
    rf"([=<>]|\b(?:like|limit|offset|between)\b|\bin\s*\(|(\bin\b))\s*(?:{MARKER.pattern})\b(?!\.)", re.I
)


class TaskReader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._extract_sql = sql.remembering()
        self._empty = journal.Journal()

    def stated(self, task: Any, templates: Templates) -> Stated:
        kind, definition = getattr(task, "operator_class", type(task)), definition_of(task)
        defined = Observed(definition=definition.digest, code=definition.code)
        templates.branches_on_date = False
        renderings = [defined + self._declared(task, templates, run) for run in _RUNS]
        operators = operators_of(task, templates) if self._is_telling(task, kind) else []
        for index, copies in enumerate(operators or ()):
            found = [
                self._observed(one, -1 if len(operators or ()) == 1 and type(task) is kind else index) for one in copies
            ]
            renderings = [renderings[run] + found[min(run, len(found) - 1)] for run in _RUNS]
        renderings = [replace(one, scripts=tuple(map(_with_nulls, one.scripts))) for one in renderings]
        first = renderings[0]
        is_shifty = any(MARKER.search(_TEXT.sub("", text)) for one in first.scripts for text in one.statements)
        unknown = [
            *([BY_VALUES] if operators is None or is_shifty else []),
            *([BY_DATE] if templates.branches_on_date else []),
            *(MARKER.sub("...", gap) for gap in first.gaps),
        ]
        if not (unknown or _is_plain(task, kind, first)):
            is_python = hasattr(task, "python_callable") or "python_callable" in getattr(task, "partial_kwargs", ())
            unknown.append("what its Python code does" if is_python else f"what {task.operator_name} does")
        return Stated(
            renderings=tuple(renderings[:1] if _names_of(first) == _names_of(renderings[1]) else renderings),
            unknown=tuple(unknown),
            has_columns=not is_shifty,
            session=repr(getattr(task, "hook_params", None) or getattr(task, "partial_kwargs", {}).get("hook_params")),
        )

    def _declared(self, task: Any, templates: Templates, run: int) -> Observed:
        render, with_assets = partial(templates.rendered, task=task, run=run), self._settings.capture_airflow_assets
        inlets, outlets = (
            iolets.predicted(items or (), render, with_assets=with_assets)
            for items in (iolets.inlets_of(task), task.outlets)
        )
        gaps = ("what an asset alias or reference stands for",) if None in (*inlets, *outlets) else ()
        return Observed(inlets=tuple(filter(None, inlets)), outlets=tuple(filter(None, outlets)), gaps=gaps)

    def _is_telling(self, task: Any, kind: type) -> bool:
        """Whether any source would find something in the operator. Others' templates are left alone."""
        if custom.extractor_for(kind):
            return True
        has_fields = hasattr(task, "sql") or not {*SQL_FIELDS, "configuration"}.isdisjoint(task.template_fields)
        is_known = (has_fields and not _sets_its_sql(kind)) or transfers.ends_in_name(kind)
        return bool(self._settings.enable_extractors and is_known)

    def _observed(self, operator: Any, map_index: int) -> Observed:
        instance = SimpleNamespace(task=operator, task_id=operator.task_id, map_index=map_index)
        task, found = EndedTask(instance, self._settings, "success", None, self._empty), Observed()
        if custom.extractor_for(type(operator)):
            task = task._replace(journal=journal.begin())
            custom.extract(Deadline(_EXTRACTOR_SECONDS), task)
            journal.end()
            found = recorded.extract(task)
        extractors = (bigquery.extract, transfers.extract) if self._settings.enable_extractors else ()
        try:
            return sum((extract(task) for extract in (*extractors, self._extract_sql)), found)
        except (AttributeError, KeyError, TypeError):
            # A stand-in is text, where a run has the list or the mapping that XCom gives.
            return found + Observed(gaps=(BY_VALUES,))


def operators_of(task: Any, templates: Templates) -> list[list[Any]] | None:
    """For each map index, a rendered copy for each stand-in run, or one for both. None if only a run can tell."""
    try:
        unmapped = [task.unmap(one) for one in _arguments(task)] if hasattr(task, "partial_kwargs") else [task]
        return None if len(unmapped) > MAX_INDEXES else [_copies(one, templates) for one in unmapped]
    except Exception:  # noqa: BLE001 - an operator may refuse a stand-in in any way
        return None


def link_arguments(task: Any, templates: Templates) -> list[Mapping[str, Any]]:
    """Those of each index of a task that names another DAG, or none if a run decides them."""
    names, operators = link_fields(task), operators_of(task, templates) or []
    fields = [[{name: getattr(one, name) for name in names} for one in copies] for copies in operators]
    return [one[0] for one in fields] if all(one[0] == one[-1] for one in fields) else []


def _arguments(task: Any) -> Iterator[Mapping[str, Any]]:
    value = task._get_specified_expand_input().value
    if isinstance(value, Mapping):
        value = map(dict, product(*([(name, one) for one in _choices(values)] for name, values in value.items())))
    elif not isinstance(value, list | tuple):
        raise TypeError("it is mapped over XCom")
    return islice(value, MAX_INDEXES + 1)


def _choices(values: Any) -> list[Any]:
    if isinstance(values, Mapping):
        return list(values.items())
    return list(values) if isinstance(values, list | tuple) else [MARKERS[0]]


def _copies(operator: Any, templates: Templates) -> list[Any]:
    fields = {name: getattr(operator, name) for name in operator.template_fields}
    renderings = [templates.rendered(fields, operator, run) for run in _RUNS]
    copies = []
    for rendering in renderings[:1] if renderings[0] == renderings[1] else renderings:
        copies.append(operator.prepare_for_execution())
        for name, value in rendering.items():
            setattr(copies[-1], name, value)
    return copies


def _with_nulls(script: Script) -> Script:
    if not any(map(MARKER.search, script.statements)):
        return script
    statements = (
        _VALUE.sub(lambda one: f"{one[1]} {'(NULL)' if one[2] else 'NULL'}", text) for text in script.statements
    )
    return replace(script, statements=tuple(statements))


def _names_of(observed: Observed) -> object:
    scripts = [
        replace(one, connect=None, copied_to=one.copied_to and one.copied_to.statements) for one in observed.scripts
    ]
    return observed.inlets, observed.outlets, observed.columns, scripts


def _is_plain(task: Any, kind: type, observed: Observed) -> bool:
    """Whether the operator touches no data but by the SQL or the arguments that were read."""
    has_code = _own_code(kind) or custom.extractor_for(kind) or getattr(task, "_pre_execute_hook", None)
    runs_sql = observed.scripts and not (transfers.ends_in_name(kind) or any(one.copied_to for one in observed.scripts))
    return not has_code and bool(runs_sql or kind.__name__ in WITHOUT_DATA)


@cache
def _own_code(kind: type) -> list[Any]:
    return [one for one in users_methods(kind) if one.__name__ != "__init__"]


@cache
def _sets_its_sql(kind: type) -> bool:
    steps = (step for method in _own_code(kind) for step in dis.get_instructions(method))
    return any(step.opname == "STORE_ATTR" and step.argval in SQL_FIELDS for step in steps)
