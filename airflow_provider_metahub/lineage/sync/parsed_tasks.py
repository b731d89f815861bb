"""A task's SQL, parsed, and the prediction that follows from it once the columns of its tables are known."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.evidence import Prediction, definition_in
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, ScriptReader
from airflow_provider_metahub.lineage.proposals.task_lineage import Lineage, Procedures, task_lineage
from airflow_provider_metahub.lineage.report import Observed, Script
from airflow_provider_metahub.lineage.script_reading import (
    Allowance,
    copied_columns,
    jobs_called,
    lacks_columns,
    needs_search_path,
)
from airflow_provider_metahub.lineage.settings import Settings
from airflow_provider_metahub.lineage.sync.databases import Database, Databases
from airflow_provider_metahub.lineage.sync.stated import BY_DATE, BY_VALUES, Stated
from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sql.analysis.shapes import Shape
from airflow_provider_metahub.sql.lineage import SqlLineage, answered, questions_of

# With 100,000 tasks in memory, one garbage collection can take many seconds of this.
PARSE_SECONDS = 120


@dataclass
class ParsedScript:
    script: Script
    database: Database
    parsed: SqlLineage
    calls: tuple[tuple[str, ...], ...]
    is_unplaced: bool
    receiver: "ParsedScript | None"


@dataclass(frozen=True)
class Tools:
    """What all tasks share. `made_safe` takes credentials out of the names of datasets."""

    settings: Settings
    namer: DatasetNamer
    reader: ScriptReader
    databases: Databases
    made_safe: Callable[[Observed], Observed]


class ParsedTask:
    """`scripts` are all those of the task, of either rendering."""

    def __init__(self, stated: Stated, tools: Tools) -> None:
        self._stated, self._tools = stated, tools
        first, *others = stated.renderings
        parsed = [self._parse(script) for script in first.scripts]
        self._renderings = [(first, parsed)]
        for other in others:
            pairs = zip(parsed, other.scripts, strict=True) if len(parsed) == len(other.scripts) else ()
            again = [one if self._stands_for(one, script) else self._parse(script) for one, script in pairs]
            if (first.inlets, first.outlets, first.columns, parsed) != (
                other.inlets,
                other.outlets,
                other.columns,
                again,
            ):
                self._renderings.append((other, again))
        own = [one for _, scripts in self._renderings for one in scripts]
        self.scripts = [*own, *(one.receiver for one in own if one.receiver)]

    def predict(self, describe: Callable[[ParsedScript], Schemas], procedures: Procedures) -> Prediction:
        for one in self.scripts:
            if schemas := describe(one):
                one.parsed = one.parsed.with_schemas(schemas)
        (observed, lineage), *others = (self._lineage(*rendering, procedures) for rendering in self._renderings)
        stated, scripts, name = self._stated, self._renderings[0][1], self._tools.namer.urn
        kept = _in_common(lineage, others[0][1]) if others else lineage
        is_steady = all(_edges_of(one) == _edges_of(kept) for one in (lineage, *(one for _, one in others)))
        unknown = [*stated.unknown, *([] if is_steady or BY_VALUES in stated.unknown else [BY_DATE])]
        is_whole = not (unknown or observed.is_cut_off or any(questions_of(one.parsed).hides_tables for one in scripts))
        # A problem with a stand-in is none of the user's SQL.
        unknown += lineage.gaps if is_steady and stated.has_columns else ()
        shapes = [(name(urn), shape) for one in scripts for urn, shape in questions_of(one.parsed).shapes.items()]
        effects = [pair for one in scripts for pair in one.parsed.effects.items()]
        declared = [self._tools.namer.urns((*one.inlets, *one.outlets)) for one, _ in self._renderings]
        return Prediction(
            kept if stated.has_columns else replace(kept, columns=frozenset()),
            definition_in(observed, lineage, self._tools.settings),
            knows_tables=is_whole,
            knows_columns=is_whole and not lineage.gaps,
            knows_declared=declared[0] == declared[-1],
            is_fixed=all(one.script.is_fixed for one in scripts),
            is_unplaced=any(one.is_unplaced for one in scripts),
            shapes=_merged(shapes, kept.outputs) if stated.has_columns else {},
            dropped=frozenset(urn for urn, effect in effects if effect == "DROP" and name(urn) == urn and is_steady),
            unknown=tuple(dict.fromkeys(unknown)),
            scripts=tuple(replace(one.script, connect=None, copied_to=None) for one in scripts),
        )

    @property
    def missing_schemas(self) -> set[str]:
        return {urn for one in self.scripts if lacks_columns(one.parsed) for urn in one.parsed.wanted_schemas}

    def _parse(self, script: Script) -> ParsedScript:
        reader, database = self._tools.reader, self._tools.databases.of(script, self._stated.session)
        parsed, is_unplaced = reader.parse(script, script.statements, PARSE_SECONDS), False
        if needs_search_path(reader, script, parsed):
            script = replace(script, search_path=database.search_path() or script.search_path)
            is_unplaced = not script.search_path
            if script.search_path not in ((), (script.schema or "public",)):
                parsed = answered(parsed, script.search_path)
        called = partial(jobs_called, reader, script, parsed)
        calls = (database.ask(called) or called(None)) if questions_of(parsed).calls else ()
        return ParsedScript(
            script, database, parsed, calls, is_unplaced, script.copied_to and self._parse(script.copied_to)
        )

    def _stands_for(self, one: ParsedScript, other: Script) -> bool:
        """Most templates fill in a date in a filter, and then one parse serves both renderings."""
        datasets, platform = [*one.parsed.inputs, *one.parsed.effects], self._tools.reader.platform_of(other)
        if not (other.is_fixed and not other.copied_to and all(f":{platform}," in urn for urn in datasets)):
            return False
        own, theirs = ("\n".join(script.statements).lower() for script in (one.script, other))
        words = (word for urn in datasets for word in re.findall(r"\w+", Urn.parse(urn).parts[1].lower()))
        return one.script.destination == other.destination and all(word in theirs or word not in own for word in words)

    def _lineage(
        self, observed: Observed, parsed: list[ParsedScript], procedures: Procedures
    ) -> tuple[Observed, Lineage]:
        tools, allowance = self._tools, Allowance()
        observed = replace(observed, scripts=(), gaps=())
        for one in parsed:
            found, is_too_wide, gaps = allowance.take(
                replace(tools.reader.found(one.script, one.parsed), calls=one.calls)
            )
            script, is_cut_off = replace(one.script, found=found, checks=()), is_too_wide or one.parsed.is_cut_off
            observed += Observed(scripts=(script,), gaps=gaps, is_cut_off=is_cut_off)
            if receiver := one.receiver and one.receiver.parsed:
                observed += Observed(outlets=tuple(receiver.inputs), columns=copied_columns(one.parsed, receiver))
        observed = tools.made_safe(observed)
        stated = (*observed.inlets, *observed.outlets)
        return observed, task_lineage(observed, tools.namer, tools.reader, {}, procedures, stated)


def _edges_of(lineage: Lineage) -> object:
    return set(lineage.inputs), set(lineage.outputs), lineage.columns


def _in_common(first: Lineage, second: Lineage) -> Lineage:
    inputs = tuple(urn for urn in first.inputs if urn in second.inputs)
    outputs = tuple(urn for urn in first.outputs if urn in second.outputs)
    return replace(first, inputs=inputs, outputs=outputs, columns=first.columns & second.columns)


def _merged(shapes: Iterable[tuple[str | None, Shape]], outputs: tuple[str, ...]) -> Mapping[str, Shape]:
    """The indexes of a mapped task may write one table, in any order."""
    merged: dict[str, Shape] = {}
    for urn, shape in shapes:
        if urn in outputs and (other := merged.setdefault(urn, shape)) != shape:
            filled = None if other.filled is None or shape.filled is None else other.filled | shape.filled
            is_altered = other.is_altered or shape.is_altered or other.created != shape.created
            merged[urn] = Shape(filled, None, True, is_altered, other.dropped | shape.dropped)
    return merged
