"""Transformers that rewrite one aspect of every entity in the stream."""

from abc import abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any, ClassVar, TypeVar

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion.transformer import ConfigT, Transformer
from airflow_provider_metahub.ingestion.transformers.options import AddingConfig
from airflow_provider_metahub.model import Proposal

Value = dict[str, Any]
AddingT = TypeVar("AddingT", bound=AddingConfig)
ItemT = TypeVar("ItemT")

# What the catalog holds is read for this many proposals at a time.
_WINDOW = 200


class AspectTransformer(Transformer[ConfigT]):
    """Rewrites the aspect as it passes. Entities that came without it get theirs when the stream ends."""

    aspect_name: ClassVar[str]
    entity_types: Collection[str] = ("dataset",)

    def __init__(self, config: ConfigT, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        self.entity_types = tuple(getattr(config, "entity_types", None) or self.entity_types)
        self._waiting: dict[str, None] = {}
        self._settled: set[str] = set()
        self._patches: dict[str, list[Proposal]] = {}
        if self.reads_catalog and ctx.client is None:
            raise ConfigError("it has to read from the catalog, so the recipe needs a REST sink or datahub_api")

    @property
    def reads_catalog(self) -> bool:
        return isinstance(self.config, AddingConfig) and self.config.semantics == "PATCH"

    @abstractmethod
    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value | None:
        """The aspect to write, or None for no write, from what the source found and what the catalog holds."""

    def observe(self, proposal: Proposal) -> None:
        """Sees every whole aspect of the entity types that this transformer handles."""

    def finish(self) -> Iterable[Proposal]:
        """Proposals about other entities, to send last."""
        return ()

    def transform(self, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
        for window in windows(proposals, _WINDOW if self.reads_catalog else 1):
            stored = self._stored(each.urn for each in window if self._is_target(each))
            for proposal in window:
                yield from self._pass(proposal, stored)
        for proposal in self.supply(self._waiting):
            yield proposal
            # The write above would otherwise undo the source's own patches.
            yield from self._patches.get(proposal.urn, ())
        yield from self.finish()

    def supply(self, urns: Iterable[str]) -> Iterator[Proposal]:
        """The aspect for entities that came without it."""
        for window in windows(urns, _WINDOW):
            stored = self._stored(window)
            for urn in window:
                if (value := self.rewrite(urn, None, stored.get(urn))) is not None:
                    yield Proposal.from_json(urn, self.aspect_name, value)

    def _stored(self, urns: Iterable[str]) -> dict[str, Value]:
        if not (self.reads_catalog and self.ctx.client and (wanted := {urn: [self.aspect_name] for urn in urns})):
            return {}
        return {urn: aspect.value for (urn, _), aspect in self.ctx.client.get_versioned(wanted).items()}

    def _is_target(self, proposal: Proposal) -> bool:
        return proposal.aspect_name == self.aspect_name and proposal.entity_type in self.entity_types

    def _pass(self, proposal: Proposal, stored: dict[str, Value]) -> Iterator[Proposal]:
        urn, is_target = proposal.urn, self._is_target(proposal)
        if proposal.change_type == "PATCH":
            if is_target and urn not in self._settled:
                self._patches.setdefault(urn, []).append(proposal)
        elif proposal.change_type == "DELETE":
            self._waiting.pop(urn, None)
        elif is_target:
            self._waiting.pop(urn, None)
            self._settled.add(urn)
            if (value := self.rewrite(urn, proposal.json(), stored.get(urn))) is None:
                return
            proposal = proposal.replace(value=Proposal.from_json(urn, self.aspect_name, value).value)
        elif proposal.entity_type in self.entity_types:
            self.observe(proposal)
            if urn not in self._settled:
                self._waiting[urn] = None
        yield proposal


class ListTransformer(AspectTransformer[AddingT]):
    """Adds items to the one list that an aspect holds."""

    list_name: ClassVar[str]

    def __init__(self, config: AddingT, ctx: PipelineContext) -> None:
        super().__init__(config, ctx)
        #: For `is_container`: each container on the entities' browse paths, with the items of all that it holds.
        self.inherited: dict[str, dict[Hashable, Any]] = {}

    @abstractmethod
    def additions(self, urn: str) -> list[Any]: ...

    @abstractmethod
    def identity(self, item: Any) -> Hashable: ...

    def blank(self) -> Value:
        return {}

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value | None:
        kept = [] if self.config.replace_existing else self.items(found)
        ours = [*kept, *self.additions(urn)]
        if self.config.semantics == "PATCH":
            if not ours:
                return None
            return {**(found or stored or self.blank()), self.list_name: self.unique([*self.items(stored), *ours])}
        return {**(found or self.blank()), self.list_name: self.unique(ours)}

    def observe(self, proposal: Proposal) -> None:
        if proposal.aspect_name != "browsePathsV2" or not getattr(self.config, "is_container", False):
            return
        items = {self.identity(item): item for item in self.additions(proposal.urn)}
        for step in proposal.json()["path"]:
            if items and (step.get("urn") or "").startswith("urn:li:container:"):
                self.inherited.setdefault(step["urn"], {}).update(items)

    def items(self, value: Value | None) -> list[Any]:
        return list(value.get(self.list_name, ())) if value else []

    def unique(self, items: Iterable[Any]) -> list[Any]:
        """The first of equal items wins, so the note or attribution of an existing one survives."""
        first: dict[Hashable, Any] = {}
        for item in items:
            first.setdefault(self.identity(item), item)
        return list(first.values())


def windows(items: Iterable[ItemT], size: int) -> Iterator[list[ItemT]]:
    """If `items` raises, what it gave until then is still yielded, so that no record that was read is dropped."""
    window: list[ItemT] = []
    try:
        for item in items:
            window.append(item)
            if len(window) == size:
                yield window
                window = []
    except Exception:
        yield window
        raise
    if window:
        yield window
