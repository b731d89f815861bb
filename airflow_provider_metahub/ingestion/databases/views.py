"""The lineage of views, and the query entity that the catalog shows on each edge."""

import time
from collections.abc import Iterator, Mapping

from airflow_provider_metahub.ingestion.databases.catalog import Table, View
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.ingestion.databases.parsing import Parser, incomplete
from airflow_provider_metahub.ingestion.reporting.source_report import SourceReport
from airflow_provider_metahub.model import Proposal, aspects
from airflow_provider_metahub.model.patches import UpstreamLineagePatch

_ACTOR = "urn:li:corpuser:_ingestion"


def view_lineage(table: Table, view: View, names: Names, parser: Parser, report: SourceReport) -> Iterator[Proposal]:
    if not view.definition:
        return
    urn, query = names.dataset(table.schema, table.name), names.view_query(table.schema, table.name)
    flow = parser.view(view.resolved or view.definition, view.default_schema or table.schema, table, urn)
    inputs = set(flow.inputs)
    if flow.problems:
        report.warn(names.dotted(table.schema, table.name), incomplete(flow.problems))
        inputs.update(parser.known_as(names.dataset(*name)) for name in view.dependencies)
    if not (upstreams := sorted(inputs - {urn})):
        return
    columns = flow.columns if names.config.include_view_column_lineage else {}
    created, now = (aspects.AuditStamp(time=millis, actor=_ACTOR) for millis in (0, int(time.time() * 1000)))
    if names.config.incremental_lineage:
        yield _as_patch(urn, upstreams, columns, query)
    else:
        tables = [
            aspects.Upstream(dataset=each, type="VIEW", auditStamp=now, created=created, query=query)
            for each in upstreams
        ]
        yield Proposal.of(urn, aspects.UpstreamLineage(tables, column_edges(columns, query)))
    subjects = [*upstreams, *sorted({field for read in columns.values() for field in read}), urn, *columns]
    statement = aspects.QueryStatement(value=view.definition)
    for aspect in (
        aspects.QueryProperties(statement=statement, source="SYSTEM", created=created, lastModified=now),
        aspects.QuerySubjects(subjects=[aspects.QuerySubject(entity=subject) for subject in subjects]),
        aspects.DataPlatformInstance(platform=names.platform_urn),
        aspects.Status(removed=False),
    ):
        yield Proposal.of(query, aspect)


def column_edges(columns: Mapping[str, list[str]], query: str | None = None) -> list[aspects.FineGrainedLineage] | None:
    return [
        aspects.FineGrainedLineage("FIELD_SET", "FIELD", upstreams=read, downstreams=[written], query=query)
        for written, read in columns.items()
    ] or None


def _as_patch(urn: str, upstreams: list[str], columns: Mapping[str, list[str]], query: str) -> Proposal:
    patch = UpstreamLineagePatch(urn)
    for upstream in upstreams:
        patch.add(upstream, "VIEW")
    for written, read in columns.items():
        for field in read:
            patch.add_column(field, written, query=query)
    return patch.build()
