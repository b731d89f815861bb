"""The base of every transformer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from airflow_provider_metahub.config import Config
from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.model import Proposal


class TransformerConfig(Config):
    """A transformer's options."""


ConfigT = TypeVar("ConfigT", bound=TransformerConfig)


class Transformer(ABC, Generic[ConfigT]):
    """Changes, drops or adds proposals on their way to the sink. A subclass implements `transform`."""

    config_class: ClassVar[type[TransformerConfig]] = TransformerConfig

    def __init__(self, config: ConfigT, ctx: PipelineContext) -> None:
        self.config = config
        self.ctx = ctx

    @classmethod
    def create(cls, config: Mapping[str, Any], ctx: PipelineContext) -> Self:
        options: Any = cls.config_class.parse(config, "config")
        return cls(options, ctx)

    @abstractmethod
    def transform(self, proposals: Iterable[Proposal]) -> Iterator[Proposal]:
        """Called once with the whole stream. Yield as you go, so that a large run is never held in memory."""
