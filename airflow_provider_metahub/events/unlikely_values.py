"""Warns of a filter's values that no event of DataHub has. It refuses none, since later releases may add some."""

import logging
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import lru_cache

from airflow_provider_metahub.errors import InvalidRecordError

log = logging.getLogger(__name__)

_URNS = ("entityUrn", "sourceUrn", "destinationUrn")
_CHOICES = {
    "category": (
        "APPLICATION", "ASSET_MEMBERSHIP", "BUSINESS_ATTRIBUTE", "DEPRECATION", "DOCUMENTATION", "DOMAIN",
        "GLOSSARY_TERM", "LIFECYCLE", "OWNER", "OWNERSHIP", "PARENT", "RELATED_ENTITIES", "RUN", "STRUCTURED_PROPERTY",
        "TAG", "TECHNICAL_SCHEMA",
    ),
    "operation": (
        "ADD", "COMPLETED", "CREATE", "HARD_DELETE", "MODIFY", "REINSTATE", "REMOVE", "SOFT_DELETE", "STARTED",
    ),
    "changeType": ("CREATE", "CREATE_ENTITY", "DELETE", "PATCH", "RESTATE", "UPDATE", "UPSERT"),
}  # fmt: skip


def warn_of_unlikely(field: str, values: Iterable[str]) -> None:
    for value in values:
        _warn_once(field, value)


@lru_cache(1_000)
def _warn_once(field: str, value: str) -> None:
    if doubt := _doubt(field, value):
        log.warning("The filter's %s %r will probably never match: %s", field, value, doubt)


def _doubt(field: str, value: str) -> str | None:
    if value != value.strip():
        return "it begins or ends with white space"
    if "{{" in value:
        return "it holds a template that was not rendered"
    if field in _URNS or (field == "modifier" and value.startswith("urn:")):
        return _fault_of_urn(value)
    if field in _CHOICES:
        return _not_among(value, _CHOICES[field])
    if field in ("entityType", "aspectName"):
        from airflow_provider_metahub.model.generated.index import ASPECT_TYPES, ENTITIES

        return _not_among(value, ENTITIES if field == "entityType" else ASPECT_TYPES)
    return None


def _fault_of_urn(value: str) -> str | None:
    from airflow_provider_metahub.model.urns import validate_urn

    try:
        validate_urn(value)
    except InvalidRecordError as error:
        return f"{error}. A URN is compared whole; use $regex for a part of one"
    return None


def _not_among(value: str, choices: Collection[str]) -> str | None:
    if value in choices:
        return None
    by_letters = {one.lower(): one for one in choices}
    guesses = get_close_matches(value.lower(), by_letters, n=1)
    return "DataHub has no such value" + "".join(f". Did you mean {by_letters[one]!r}?" for one in guesses)
