"""Options that several transformers share."""

from functools import partial
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AfterValidator, Field

from airflow_provider_metahub.config import Choice, Config
from airflow_provider_metahub.config.patterns import Regex
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.ingestion.transformer import TransformerConfig
from airflow_provider_metahub.model.urns import validate_urn


class Semantics(Choice):
    OVERWRITE = "OVERWRITE"
    #: Keep what the catalog already has.
    PATCH = "PATCH"


def check_urn(entity_types: tuple[str, ...], urn: str) -> str:
    try:
        if validate_urn(urn).entity_type in entity_types:
            return urn
    except InvalidRecordError:
        pass
    raise ValueError(f"{urn!r} is not a valid URN of the form urn:li:{entity_types[0]}:NAME")


TagUrn = Annotated[str, AfterValidator(partial(check_urn, ("tag",)))]
TermUrn = Annotated[str, AfterValidator(partial(check_urn, ("glossaryTerm",)))]
OwnerUrn = Annotated[str, AfterValidator(partial(check_urn, ("corpuser", "corpGroup")))]

ValueT = TypeVar("ValueT")


class Rules(Config, Generic[ValueT]):
    """Regular expressions, matched at the start of an entity's URN or a column's path, and what each one adds."""

    rules: dict[Regex, list[ValueT]] = Field(default_factory=dict)
    first_match_only: bool = True

    def values_for(self, urn: str) -> list[ValueT]:
        matches = (values for pattern, values in self.rules.items() if pattern.match(urn))
        return next(matches, []) if self.first_match_only else [value for values in matches for value in values]


class AddingConfig(TransformerConfig):
    semantics: Semantics = Semantics.OVERWRITE
    #: Drop what the source found.
    replace_existing: bool = False


EntityType = Literal["dataset", "container", "dataJob", "dataFlow", "chart", "dashboard"]
