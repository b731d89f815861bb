"""The lineage of one attempt, named: what the task declared and what its SQL says."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.report import Column, Observed, Script
from airflow_provider_metahub.model.urns import make_schema_field_urn

if TYPE_CHECKING:
    from airflow_provider_metahub.sql import SqlLineage

log = logging.getLogger(__name__)

Schemas = Mapping[str, Mapping[str, str]]
_PARSE_SECONDS = 5.0


@dataclass(frozen=True)
class Lineage:
    """URNs only. `inputs` may hold tasks, and a column edge is a pair of upstream and downstream field."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    columns: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def named(
        cls, namer: DatasetNamer, inlets: Iterable[str], outlets: Iterable[str], columns: Iterable[Column] = ()
    ) -> "Lineage":
        inputs = namer.urns(inlets)
        outputs = [urn for urn in namer.urns(outlets) if is_dataset(urn)]
        columns = list(columns)
        names = {ref: namer.urn(ref) for ref in {ref for c in columns for ref in (c.upstream, c.downstream)}}
        edges = {
            (make_schema_field_urn(upstream, c.upstream_column), make_schema_field_urn(downstream, c.downstream_column))
            for c in columns
            if (upstream := names[c.upstream]) and (downstream := names[c.downstream])
        }
        return cls(tuple(inputs), tuple(outputs), frozenset(edges))

    @property
    def datasets(self) -> list[str]:
        return sorted({*filter(is_dataset, self.inputs), *self.outputs})


def is_dataset(urn: str) -> bool:
    return urn.startswith("urn:li:dataset:")


class TaskLineage:
    """Parses an attempt's SQL once, and completes the result when the catalog's schemas are known."""

    def __init__(self, observed: Observed, namer: DatasetNamer) -> None:
        self._observed = observed
        self._namer = namer
        self._parsed = [self._parse(script) for script in observed.scripts]

    @property
    def wanted_schemas(self) -> list[str]:
        return sorted({urn for parsed in self._parsed for urn in parsed.wanted_schemas})

    def lineage(self, schemas: Schemas) -> Lineage:
        observed = self._observed
        inlets, outlets, columns = list(observed.inlets), list(observed.outlets), list(observed.columns)
        for script, parsed in zip(observed.scripts, self._parsed, strict=True):
            parsed = parsed.with_schemas(schemas) if schemas else parsed
            for problem in parsed.problems:
                log.info("The lineage of this SQL is incomplete: %s", problem)
            destination = self._destination(script)
            inlets += parsed.inputs
            outlets += [*parsed.outputs, *filter(None, [destination])]
            columns += [
                Column(edge.upstream, edge.upstream_column, downstream, edge.downstream_column)
                for edge in parsed.columns
                if (downstream := edge.downstream or destination)
            ]
        return Lineage.named(self._namer, inlets, outlets, columns)

    def _destination(self, script: Script) -> str | None:
        if script.destination is None:
            return None
        parts = [script.database or "", *script.destination.split(".")]
        return self._namer.table(script.platform, parts, self._namer.rule_for(script.conn_id))

    def _parse(self, script: Script) -> "SqlLineage":
        # Only a task that ran SQL pays for the parser.
        from airflow_provider_metahub.sql import parse_lineage

        rule = self._namer.rule_for(script.conn_id)
        return parse_lineage(
            list(script.parseable or script.statements),
            rule.platform or script.platform,
            default_db=rule.database or script.database,
            default_schema=rule.default_schema or script.schema,
            platform_instance=rule.platform_instance,
            env=self._namer.env_of(rule),
            lowercase=rule.lowercase,
            timeout_seconds=_PARSE_SECONDS / len(self._observed.scripts),
        )
