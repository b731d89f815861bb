"""Stored procedures, as jobs in one flow for each schema."""

from collections import defaultdict
from collections.abc import Iterator

from airflow_provider_metahub.ingestion.databases.catalog import Database, Procedure
from airflow_provider_metahub.ingestion.databases.entities import Entities
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.ingestion.databases.parsing import Parser, incomplete
from airflow_provider_metahub.ingestion.databases.views import column_edges
from airflow_provider_metahub.ingestion.reporting.source_report import SourceReport
from airflow_provider_metahub.model import Proposal, aspects
from airflow_provider_metahub.model.records import Aspect
from airflow_provider_metahub.sql.names import Place


class Procedures:
    def __init__(
        self, names: Names, database: Database, entities: Entities, parser: Parser, report: SourceReport
    ) -> None:
        self._names, self._entities, self._parser, self._report = names, entities, parser, report
        self._overloads: dict[tuple[str, str], list[str]] = defaultdict(list)
        for each in database.procedures:
            urn = names.procedure(each.schema, each.name, each.arguments)
            self._overloads[each.schema.lower(), each.name.lower()].append(urn)

    def flow(self, schema: str, urn: str) -> Iterator[Aspect | Proposal]:
        yield aspects.DataFlowInfo(name=self._names.dotted(schema, "stored_procedures"))
        yield from self._entities.placed(urn, "Procedures Container", None)

    def job(self, procedure: Procedure, urn: str) -> Iterator[Aspect | Proposal]:
        yield aspects.DataJobInfo(name=procedure.name, type="Stored Procedure", description=procedure.comment)
        yield from self._entities.placed(urn, "Stored Procedure", procedure.schema)
        if procedure.body:
            statement = aspects.QueryStatement(value=procedure.body)
            yield aspects.DataTransformLogic(transforms=[aspects.DataTransform(queryStatement=statement)])
        if procedure.script:
            yield from self._lineage(procedure, procedure.script)

    def _lineage(self, procedure: Procedure, script: str) -> Iterator[Aspect]:
        flow = self._parser.script(script, procedure.search_path)
        called = dict.fromkeys(urn for call in flow.calls for urn in self._called(procedure, call.places))
        # The parser takes parameters for unknown columns, and cannot look into a call.
        problems = [problem for problem in flow.problems if "is in none of the tables" not in problem]
        if len(problems) > len(flow.calls):
            where = self._names.dotted(procedure.schema, procedure.name)
            self._report.warn(where, incomplete(problems))
        if flow.inputs or flow.outputs or called:
            yield aspects.DataJobInputOutput(
                inputDatasets=flow.inputs,
                outputDatasets=flow.outputs,
                inputDatajobs=list(called) or None,
                fineGrainedLineages=column_edges(flow.columns),
            )

    def _called(self, caller: Procedure, places: list[Place]) -> list[str]:
        """Every overload of the name, since choosing one would take the types of the arguments."""
        for _, schema, name in places:
            if urns := self._overloads.get(((schema or "").lower(), name.lower())):
                return urns
        _, schema, name = places[0]
        return [self._names.procedure(schema if schema and len(places) == 1 else caller.schema, name, None)]
