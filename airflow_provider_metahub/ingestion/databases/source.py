"""What every database source does once a reader has described a database."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar, TypeVar

from airflow_provider_metahub.config import AllowDenyPattern, redact
from airflow_provider_metahub.errors import ConfigError, InvalidRecordError, UnavailableError
from airflow_provider_metahub.ingestion.databases.catalog import Database, Table
from airflow_provider_metahub.ingestion.databases.connections import reason
from airflow_provider_metahub.ingestion.databases.entities import Entities
from airflow_provider_metahub.ingestion.databases.names import Names
from airflow_provider_metahub.ingestion.databases.options import DatabaseConfig
from airflow_provider_metahub.ingestion.databases.parsing import Parser
from airflow_provider_metahub.ingestion.databases.procedures import Procedures
from airflow_provider_metahub.ingestion.databases.views import view_lineage
from airflow_provider_metahub.ingestion.domains import domain_urn
from airflow_provider_metahub.ingestion.source import Source
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.records import Aspect

if TYPE_CHECKING:
    from sqlalchemy.engine import Engine

    from airflow_provider_metahub.ingestion.databases.profiling.profiler import Profiler

ConfigT = TypeVar("ConfigT", bound=DatabaseConfig)


class DatabaseSource(Source[ConfigT]):
    entity_types = frozenset({"container", "dataset", "dataFlow", "dataJob"})
    #: Whether a table is named `database.schema.table`, rather than by the last two.
    three_part_names: ClassVar[bool] = False
    _profiler: Profiler | None = None

    @abstractmethod
    def database_names(self) -> list[str]:
        """The databases that the recipe asks for."""

    @abstractmethod
    def read(self, database: str) -> Database:
        """Describe one database. Its tables may include some that the recipe leaves out."""

    @abstractmethod
    def probe(self, database: str) -> None:
        """Log in to one database."""

    @abstractmethod
    def engine(self, database: str) -> Engine:
        """A way to the rows of one database, for profiling."""

    def test_connection(self) -> None:
        for name in self._listed():
            with _trying_to(f"read the database {name}"):
                self.probe(name)

    def records(self) -> Iterator[Proposal]:
        domains = {domain_urn(name, self.ctx.client): pattern for name, pattern in self.config.domain.items()}
        lowercase_names = self._wants_lowercase_names()
        listed = self._listed()
        if not listed:
            self.report.warn("database_pattern", "it matches none of the databases that this user can see")
        for index, name in enumerate(listed):
            try:
                with _trying_to("read the database"):
                    database = self.read(name)
            except UnavailableError as error:
                self.report.fail(name, error)
                continue
            prefix = database.name if self.three_part_names else None
            names = Names(self.platform, self.config, database.name, prefix, lowercase_names)
            for share, proposals in self._describe(names, database, domains):
                yield from proposals
                self.report.fraction_done = (index + share) / len(listed)

    def stop(self) -> None:
        if self._profiler:
            self._profiler.cancel()

    def _wants_lowercase_names(self) -> bool:
        if os.environ.get("DATAHUB_DATASET_URN_TO_LOWER") == "true":
            return True
        return self.casing_server is not None and self.casing_server.server_info().lowercases_dataset_names

    def _listed(self) -> list[str]:
        with _trying_to("list the databases"):
            return self.database_names()

    def _describe(
        self, names: Names, database: Database, domains: Mapping[str, AllowDenyPattern]
    ) -> Iterator[tuple[float, Iterable[Proposal]]]:
        """The proposals of each entity, with the share of the database that is done after them."""
        entities = Entities(names, database, domains)
        tables = [(names.dataset(table.schema, table.name), table) for table in database.tables]
        chosen = self._choose(names, database, tables)
        parser = Parser(names, database, dict(tables) | chosen)
        self.report.counts["databases"] += 1
        for schema in (None, *(database.schemas or ())):
            yield 0, self._proposals(schema or database.name, names.container(schema), entities.container(schema))
        described = {}
        for done, (urn, table) in enumerate(chosen.items(), 1):
            where = names.dotted(table.schema, table.name)
            proposals = self._proposals(where, urn, entities.dataset(table, urn))
            if not proposals:
                continue
            described[urn] = table
            if table.view and self.config.include_view_lineage:
                proposals += self._checked(where, view_lineage(table, table.view, names, parser, self.report))
            yield done / len(chosen), proposals
        yield 1, self._procedures(names, database, Procedures(names, database, entities, parser, self.report))
        if self.config.profiling.is_due:
            from airflow_provider_metahub.ingestion.databases.profiling.profiler import Profiler

            self._profiler = Profiler(self.engine(database.name), names, self.report)
            yield 1, self._profiler.profiles(described)

    def _choose(self, names: Names, database: Database, tables: list[tuple[str, Table]]) -> dict[str, Table]:
        chosen: dict[str, Table] = {}
        for urn, table in tables:
            dotted, is_view = names.dotted(table.schema, table.name), table.view is not None
            if database.schemas is not None and table.schema not in database.schemas:
                continue
            if not self.config.wants(dotted, is_view=is_view):
                self.report.counts["filtered"] += 1
                continue
            self.report.counts["views" if is_view else "tables"] += 1
            if table.problem:
                # Broken views are common, and nothing else is missing because of one.
                (self.report.warn if is_view else self.report.fail)(dotted, table.problem)
            if other := chosen.get(urn):
                self.report.warn(names.dotted(other.schema, other.name), f"left out: {dotted} has the same URN")
            chosen[urn] = table
        return chosen

    def _procedures(self, names: Names, database: Database, procedures: Procedures) -> Iterator[Proposal]:
        chosen = [
            each for each in database.procedures if self.config.wants_procedure(names.dotted(each.schema, each.name))
        ]
        for schema in dict.fromkeys(each.schema for each in chosen):
            urn = names.procedure_flow(schema)
            yield from self._proposals(schema, urn, procedures.flow(schema, urn))
        for each in chosen:
            self.report.counts["procedures"] += 1
            urn = names.procedure(each.schema, each.name, each.arguments)
            yield from self._proposals(names.dotted(each.schema, each.name), urn, procedures.job(each, urn))

    def _proposals(self, where: str, urn: str, aspects: Iterable[Aspect | Proposal]) -> list[Proposal]:
        return self._checked(
            where, (each if isinstance(each, Proposal) else Proposal.of(urn, each) for each in aspects)
        )

    def _checked(self, where: str, proposals: Iterable[Proposal]) -> list[Proposal]:
        try:
            return list(proposals)
        except InvalidRecordError as error:
            self.report.fail(where, error)
            return []


@contextmanager
def _trying_to(action: str) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except Exception as error:  # noqa: BLE001 - each driver has errors of its own
        raise UnavailableError(redact(f"cannot {action}: {reason(error)}")) from None
