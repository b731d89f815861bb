"""Add tags and glossary terms to datasets."""

import time
from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.ingestion.transformers.aspect import AddingT, ListTransformer, Value
from airflow_provider_metahub.ingestion.transformers.options import AddingConfig, Rules, TagUrn, TermUrn
from airflow_provider_metahub.model import Proposal


class SimpleTagsConfig(AddingConfig):
    tag_urns: list[TagUrn]


class PatternTagsConfig(AddingConfig):
    tag_pattern: Rules[TagUrn]


class SimpleTermsConfig(AddingConfig):
    term_urns: list[TermUrn]


class PatternTermsConfig(AddingConfig):
    term_pattern: Rules[TermUrn]


class _Tags(ListTransformer[AddingT]):
    aspect_name, list_name = "globalTags", "tags"

    def __init__(self, config: AddingT, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self._used: set[str] = set()

    @abstractmethod
    def tags_for(self, urn: str) -> list[str]: ...

    def additions(self, urn: str) -> list[Any]:
        tags = self.tags_for(urn)
        self._used.update(tags)
        return [{"tag": tag} for tag in tags]

    def identity(self, item: Any) -> Hashable:
        return item["tag"], (item.get("attribution") or {}).get("source")

    def finish(self) -> Iterable[Proposal]:
        # A tag that has no aspect of its own cannot be searched for.
        for tag in sorted(self._used):
            yield Proposal.from_json(tag, "tagKey", {"name": tag.removeprefix("urn:li:tag:")})


class SimpleTags(_Tags[SimpleTagsConfig]):
    config_class = SimpleTagsConfig

    def tags_for(self, urn: str) -> list[str]:
        return self.config.tag_urns


class PatternTags(_Tags[PatternTagsConfig]):
    config_class = PatternTagsConfig

    def tags_for(self, urn: str) -> list[str]:
        return self.config.tag_pattern.values_for(urn)


def stamped() -> Value:
    return {"auditStamp": {"time": int(time.time() * 1000), "actor": "urn:li:corpuser:ingestion"}}


class _Terms(ListTransformer[AddingT]):
    aspect_name, list_name = "glossaryTerms", "terms"

    def identity(self, item: Any) -> Hashable:
        return item["urn"], (item.get("attribution") or {}).get("source")

    def blank(self) -> Value:
        return stamped()


class SimpleTerms(_Terms[SimpleTermsConfig]):
    config_class = SimpleTermsConfig

    def additions(self, urn: str) -> list[Any]:
        return [{"urn": term} for term in self.config.term_urns]


class PatternTerms(_Terms[PatternTermsConfig]):
    config_class = PatternTermsConfig

    def additions(self, urn: str) -> list[Any]:
        return [{"urn": term} for term in self.config.term_pattern.values_for(urn)]
