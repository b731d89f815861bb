"""The lineage of one attempt, named: what the task declared and what its SQL says."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from msgspec import Struct, structs

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, ScriptReader
from airflow_provider_metahub.lineage.report import Change, Check, Column, Found, Observed
from airflow_provider_metahub.model.urns import Urn, make_schema_field_urn

# What a task is taken to do to an output of which its SQL tells nothing.
_DECLARED_EFFECT = "UPDATE"
_ENDINGS = ("TRUNCATE", "DROP")
# What told of a dataset: the task's inlets and outlets, its operator's SQL, or that SQL as a run's conf made it.
DECLARED, SQL, CONF = "declared", "sql", "conf"
_CALL_PROBLEM = "it runs a procedure"

# The `dataJobInputOutput` of the stored procedures that the catalog has, by URN.
Procedures = Mapping[str, Mapping[str, Any]]


class Lineage(Struct, frozen=True):
    """URNs only. `inputs` may hold tasks, and a column edge is a pair of upstream and downstream field.

    `changes` has the datasets whose rows changed. `fixed` is a digest of the part that every run of the task has.
    `evidence` has the datasets of which nothing but the DAG file told.
    """

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    columns: frozenset[tuple[str, str]] = frozenset()
    changes: tuple[Change, ...] = ()
    checks: tuple[Check, ...] = ()
    fixed: str = ""
    gaps: tuple[str, ...] = ()
    evidence: Mapping[str, str] = {}

    @classmethod
    def named(
        cls, namer: DatasetNamer, inlets: Iterable[str], outlets: Iterable[str], columns: Iterable[Column] = ()
    ) -> "Lineage":
        inputs = namer.urns(inlets)
        outputs = [urn for urn in namer.urns(outlets) if is_dataset(urn)]
        name, field_urn = cache(namer.urn), cache(make_schema_field_urn)
        edges = {
            (field_urn(upstream, one.upstream_column), field_urn(downstream, one.downstream_column))
            for one in columns
            if (upstream := name(one.upstream)) and (downstream := name(one.downstream))
        }
        return cls(tuple(inputs), tuple(outputs), frozenset(edges))

    @property
    def datasets(self) -> list[str]:
        return sorted({*filter(is_dataset, self.inputs), *self.outputs})


def is_dataset(urn: str) -> bool:
    return urn.startswith("urn:li:dataset:")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def wanted_schemas(observed: Observed) -> list[str]:
    return sorted({urn for script in observed.scripts if script.found for urn in script.found.wanted_schemas})


def wanted_procedures(observed: Observed) -> list[str]:
    return sorted({urn for script in observed.scripts if script.found for jobs in script.found.calls for urn in jobs})


def task_lineage(
    observed: Observed,
    namer: DatasetNamer,
    reader: ScriptReader,
    schemas: Schemas,
    procedures: Procedures | None = None,
    stated_in_file: Sequence[str] = (),
) -> Lineage:
    inlets, outlets, columns = list(observed.inlets), list(observed.outlets), list(observed.columns)
    name, checks, gaps, fixed = cache(namer.urn), list(observed.checks), list(observed.gaps), observed.fixed
    declared = {urn for urn in map(name, outlets) if urn and is_dataset(urn)}
    effects: dict[str, str | None] = {}
    rows: dict[str, int | None] = {}
    told: dict[str, str | None] = dict.fromkeys(stated_in_file, DECLARED)
    told |= dict.fromkeys(Counter(inlets + outlets) - Counter(stated_in_file))
    for script in observed.scripts:
        found = _with_procedures(reader.completed(script, schemas), procedures or {})
        inlets += found.inputs
        outlets += found.outputs
        columns += found.columns
        gaps += found.problems
        for end in (*found.inputs, *found.outputs):
            # A literal can name a file, and no table.
            is_steered = observed.follows_conf and not (script.is_fixed and f":{reader.platform_of(script)}," in end)
            told[end] = told.get(end, SQL) and ((CONF if is_steered else SQL) if script.is_own else None)
        checks += [one for check in script.checks for one in _placed(check, found.inputs)]
        if script.is_fixed:
            fixed += digest(sorted(found.inputs), sorted(found.outputs), sorted(map(repr, found.columns)))
        for table, effect in found.effects.items():
            # Python code may go on to fill, unseen, a table that it made or emptied through a hook.
            may_be_filled = not script.is_own and (observed.is_cut_off or name(table) in declared)
            # Dropping one of a table's dated copies does not end the dataset that they make.
            is_left_out = (may_be_filled and effect in (None, *_ENDINGS)) or (
                name(table) != table and effect in _ENDINGS
            )
            if (urn := name(table)) and not is_left_out:
                effects[urn] = effect or effects.get(urn)
                if effect:
                    before, count = rows.get(urn, 0), found.rows.get(table)
                    rows[urn] = None if before is None or count is None else before + count
    stated: dict[str, int] = {}
    for urn, count in ((name(reference), count) for reference, count in observed.rows.items()):
        stated[urn or ""] = stated.get(urn or "", 0) + count
    changes = {
        urn: Change(dataset=urn, effect=effect, rows=stated.get(urn, rows.get(urn)))
        for urn, effect in (dict.fromkeys(declared, _DECLARED_EFFECT) | effects).items()
    }
    changes |= {urn: structs.replace(one, dataset=urn) for one in observed.changes if (urn := name(one.dataset))}
    return structs.replace(
        Lineage.named(namer, inlets, outlets, columns),
        changes=tuple(change for _, change in sorted(changes.items()) if change.effect),
        checks=tuple(
            structs.replace(one, dataset=urn) for one in checks if (urn := name(one.dataset or "")) and is_dataset(urn)
        ),
        fixed=fixed,
        gaps=tuple(dict.fromkeys(gaps)),
        evidence=_evidence(told, name),
    )


def _evidence(told: Mapping[str, str | None], name: Callable[[str], str | None]) -> dict[str, str]:
    """Of several references to one dataset, the one that the file says least about counts."""
    ranked = sorted(told.items(), key=lambda pair: (DECLARED, SQL, CONF, None).index(pair[1]))
    by_urn = {name(reference): kind for reference, kind in ranked} if any(told.values()) else {}
    return {urn: kind for urn, kind in by_urn.items() if urn and kind}


def _with_procedures(found: Found, procedures: Procedures) -> Found:
    """A call leads to the procedure's job, and makes the procedure's lineage the task's too."""
    jobs = [next((urn for urn in candidates if urn in procedures), None) for candidates in found.calls]
    for job in filter(None, jobs):
        inputs, outputs = (procedures[job].get(f"{side}Datasets", ()) for side in ("input", "output"))
        columns = [
            Column(*Urn.parse(upstream).parts, *Urn.parse(downstream).parts)
            for entry in procedures[job].get("fineGrainedLineages", ())
            for upstream in entry.get("upstreams", ())
            for downstream in entry.get("downstreams", ())
        ]
        found = structs.replace(
            found,
            inputs=(*found.inputs, job, *inputs),
            outputs=(*found.outputs, *outputs),
            columns=(*found.columns, *columns),
            effects=dict.fromkeys(outputs, _DECLARED_EFFECT) | found.effects,
        )
    if not jobs:
        return found
    problems = [one for one in found.problems if _CALL_PROBLEM not in one]
    if not all(jobs) or len(found.problems) - len(problems) > len(jobs):
        problems.append("it runs dynamic SQL, or a procedure that the catalog does not have; ingest the database")
    return structs.replace(found, problems=tuple(problems))


def _placed(check: Check, inputs: Iterable[str]) -> list[Check]:
    """On its table, as the SQL has named that, or else on all that the SQL reads."""
    tables, name = (
        list(filter(is_dataset, inputs)),
        (check.table or "").lower().translate(str.maketrans("", "", '"`[]')),
    )
    own = [urn for urn in tables if f".{Urn.parse(urn).parts[1].lower()}".endswith(f".{name}")]
    return [structs.replace(check, dataset=urn) for urn in own or tables]
