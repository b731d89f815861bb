"""The lineage of one attempt, named: what the task declared and what its SQL says."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.proposals.script_lineage import Schemas, ScriptReader
from airflow_provider_metahub.lineage.report import Column, Observed
from airflow_provider_metahub.model.urns import make_schema_field_urn

# What a task is taken to do to an output of which its SQL tells nothing.
_DECLARED_EFFECT = "UPDATE"
_ENDINGS = ("TRUNCATE", "DROP")


@dataclass(frozen=True)
class Lineage:
    """URNs only. `inputs` may hold tasks, and a column edge is a pair of upstream and downstream field.

    `effects` has the datasets whose rows changed. `fixed` is a digest of the part that every run of the task has.
    """

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    columns: frozenset[tuple[str, str]] = frozenset()
    effects: Mapping[str, str] = field(default_factory=dict)
    fixed: str = ""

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


def task_lineage(observed: Observed, namer: DatasetNamer, reader: ScriptReader, schemas: Schemas) -> Lineage:
    inlets, outlets, columns = list(observed.inlets), list(observed.outlets), list(observed.columns)
    declared = [urn for urn in namer.urns(outlets) if is_dataset(urn)]
    effects: dict[str, str | None] = {}
    fixed = ""
    for script in observed.scripts:
        found = reader.completed(script, schemas)
        inlets += found.inputs
        outlets += found.outputs
        columns += found.columns
        if script.is_fixed:
            fixed = digest(sorted(found.inputs), sorted(found.outputs), sorted(map(repr, found.columns)))
        for urn, effect in found.effects.items():
            # Python code may go on to fill, unseen, a table that it made or emptied through a hook.
            may_be_filled = not script.is_own and (observed.is_cut_off or urn in declared)
            if not (may_be_filled and effect in (None, *_ENDINGS)) and namer.urn(urn):
                effects[urn] = effect or effects.get(urn)
    effects = dict.fromkeys(declared, _DECLARED_EFFECT) | effects
    changed = {urn: effect for urn, effect in sorted(effects.items()) if effect}
    return replace(Lineage.named(namer, inlets, outlets, columns), effects=changed, fixed=fixed)
