"""Add and remove owners."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar, get_args

from pydantic import field_validator

from airflow_provider_metahub.ingestion.transformer import TransformerConfig
from airflow_provider_metahub.ingestion.transformers.aspect import AspectTransformer, ListTransformer, Value
from airflow_provider_metahub.ingestion.transformers.options import AddingConfig, EntityType, OwnerUrn, Rules, check_urn
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.patches import OwnersPatch

_BUT_CONTAINERS = ("dataset", "dataJob", "dataFlow", "chart", "dashboard")
_TYPES = (
    *("TECHNICAL_OWNER", "BUSINESS_OWNER", "DATA_STEWARD", "NONE", "CUSTOM", "DATAOWNER"),
    *("DEVELOPER", "DELEGATE", "PRODUCER", "CONSUMER", "STAKEHOLDER"),
)


class OwnersConfig(AddingConfig):
    ownership_type: str = "DATAOWNER"
    entity_types: list[EntityType] | None = None
    #: The official transformers accept this and never use it.
    default_actor: str | None = None

    @field_validator("ownership_type")
    @classmethod
    def _known_type(cls, name: str) -> str:
        if name.startswith("urn:"):
            return check_urn(("ownershipType",), name)
        if name.upper() not in _TYPES:
            raise ValueError(f"{name!r} is neither an ownership type's URN nor one of {', '.join(_TYPES)}")
        return name.upper()


class SimpleOwnersConfig(OwnersConfig):
    owner_urns: list[OwnerUrn]


class PatternOwnersConfig(OwnersConfig):
    owner_pattern: Rules[OwnerUrn]
    is_container: bool = False


OwnersT = TypeVar("OwnersT", bound=OwnersConfig)


class _Owners(ListTransformer[OwnersT]):
    aspect_name, list_name = "ownership", "owners"
    entity_types = get_args(EntityType)

    @abstractmethod
    def owners_for(self, urn: str) -> list[str]: ...

    def additions(self, urn: str) -> list[Any]:
        kind = self.config.ownership_type
        role = {"type": "CUSTOM", "typeUrn": kind} if kind.startswith("urn:") else {"type": kind}
        return [{"owner": owner, **role} for owner in self.owners_for(urn)]

    def identity(self, item: Any) -> Hashable:
        # The server fills in the URN of a built-in type, which must not make the owner look like another one.
        custom = item.get("typeUrn") if "__system__" not in (item.get("typeUrn") or "") else None
        return item["owner"], item["type"], custom, (item.get("attribution") or {}).get("source")

    def blank(self) -> Value:
        return {"lastModified": {"time": 0, "actor": "urn:li:corpuser:unknown"}}

    def finish(self) -> Iterable[Proposal]:
        for container, owners in self.inherited.items():
            patch = OwnersPatch(container)
            for owner in owners.values():
                patch.add(owner["owner"], owner["type"], owner.get("typeUrn"))
            yield patch.build()


class SimpleOwners(_Owners[SimpleOwnersConfig]):
    config_class = SimpleOwnersConfig

    def owners_for(self, urn: str) -> list[str]:
        return self.config.owner_urns


class PatternOwners(_Owners[PatternOwnersConfig]):
    config_class = PatternOwnersConfig

    def owners_for(self, urn: str) -> list[str]:
        return self.config.owner_pattern.values_for(urn)


class SimpleDatasetOwners(SimpleOwners):
    entity_types = _BUT_CONTAINERS


class PatternDatasetOwners(PatternOwners):
    entity_types = _BUT_CONTAINERS


class RemoveOwners(AspectTransformer[TransformerConfig]):
    """Empty the ownership that the source found. An entity that came without any is left alone."""

    aspect_name = "ownership"
    entity_types = _BUT_CONTAINERS

    def rewrite(self, urn: str, found: Value | None, stored: Value | None) -> Value | None:
        return None if found is None else {**found, "owners": []}
