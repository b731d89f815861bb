"""Put entities into domains."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeVar, get_args

from airflow_provider_metahub.config import Choice
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.ingestion.domains import domain_urn
from airflow_provider_metahub.ingestion.transformers.aspect import ListTransformer, Value
from airflow_provider_metahub.ingestion.transformers.options import AddingConfig, EntityType, Rules
from airflow_provider_metahub.model import Proposal


class OnConflict(Choice):
    DO_UPDATE = "DO_UPDATE"
    DO_NOTHING = "DO_NOTHING"


class DomainsConfig(AddingConfig):
    on_conflict: OnConflict = OnConflict.DO_UPDATE
    entity_types: list[EntityType] | None = None


class SimpleDomainsConfig(DomainsConfig):
    domains: list[str]


class PatternDomainsConfig(DomainsConfig):
    domain_pattern: Rules[str]
    is_container: bool = False


DomainsT = TypeVar("DomainsT", bound=DomainsConfig)


class _Domains(ListTransformer[DomainsT]):
    aspect_name = list_name = "domains"
    entity_types = get_args(EntityType)

    def __init__(self, config: DomainsT, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self._urns: dict[str, str] = {}

    @property
    def reads_catalog(self) -> bool:
        return super().reads_catalog or self.config.on_conflict == "DO_NOTHING"

    @abstractmethod
    def all_names(self) -> Iterable[str]: ...

    @abstractmethod
    def names_for(self, urn: str) -> list[str]: ...

    def transform(self, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
        self._urns = {name: domain_urn(name, self.ctx.client) for name in set(self.all_names())}
        return super().transform(proposals)

    def additions(self, urn: str) -> list[Any]:
        inherited = self.inherited.get(urn, {}).values()
        return [*(self._urns[name] for name in self.names_for(urn)), *inherited]

    def identity(self, item: Any) -> Hashable:
        return str(item)

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value | None:
        if self.config.on_conflict == "DO_NOTHING" and self.items(stored):
            return None
        return super().rewrite(urn, found, stored)

    def finish(self) -> Iterable[Proposal]:
        return self.supply(self.inherited)


class SimpleDomains(_Domains[SimpleDomainsConfig]):
    config_class = SimpleDomainsConfig

    def all_names(self) -> Iterable[str]:
        return self.config.domains

    def names_for(self, urn: str) -> list[str]:
        return self.config.domains


class PatternDomains(_Domains[PatternDomainsConfig]):
    config_class = PatternDomainsConfig

    def all_names(self) -> Iterable[str]:
        return (name for names in self.config.domain_pattern.rules.values() for name in names)

    def names_for(self, urn: str) -> list[str]:
        return self.config.domain_pattern.values_for(urn)


class SimpleDatasetDomains(SimpleDomains):
    entity_types = ("dataset",)


class PatternDatasetDomains(PatternDomains):
    entity_types = ("dataset",)
