"""What search sees of an entity."""

import base64
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from airflow_provider_metahub.model.catalogue import ENTITY_ASPECTS
from airflow_provider_metahub.model.urns import key_of
from airflow_provider_metahub.sandbox.criteria import matches
from airflow_provider_metahub.sandbox.defaults import platform_of
from airflow_provider_metahub.sandbox.messages import HttpError
from airflow_provider_metahub.sandbox.store import Json, Store, entity_type_of

_MAX_PAGE = 10_000
# Filter fields that list URNs: the aspect, its array, and the key of the URN in each element.
_LISTS = {
    "tags": ("globalTags", "tags", "tag"),
    "glossaryTerms": ("glossaryTerms", "terms", "urn"),
    "owners": ("ownership", "owners", "owner"),
    "browsePathV2": ("browsePathsV2", "path", "urn"),
}
_SCALARS = {
    "removed": ("status", "removed"),
    "platformInstance": ("dataPlatformInstance", "instance"),
    "container": ("container", "container"),
    "deprecated": ("deprecation", "deprecated"),
    "domains": ("domains", "domains"),
    "typeNames": ("subTypes", "typeNames"),
}


class Document:
    """Reads aspects only as they are asked for. `more` are fields that a search adds."""

    def __init__(self, store: Store, urn: str, **more: object) -> None:
        self.urn = urn
        self.entity_type = entity_type_of(urn)
        self._store, self._more = store, more
        self._aspects: dict[str, Json] = {}

    def aspect(self, name: str) -> Json:
        if name not in self._aspects:
            self._aspects[name] = self._store.value(self.urn, name)
        return self._aspects[name]

    @cached_property
    def properties(self) -> Json:
        names = (f"{self.entity_type}{suffix}" for suffix in ("Properties", "Info"))
        known = (self.aspect(name) for name in names if name in ENTITY_ASPECTS[self.entity_type])
        return next(filter(None, known), {})

    @property
    def name(self) -> str:
        """A dataset's qualified name; for other entities the display name, else the id in the URN."""
        key = key_of(self.urn)
        identifier = unquote(key.get("name") or key.get("jobId") or key.get("flowId") or list(key.values())[-1])
        return identifier if self.entity_type == "dataset" else str(self.properties.get("name") or identifier)

    @property
    def platform(self) -> str | None:
        return self.aspect("dataPlatformInstance").get("platform") or platform_of(self.urn)

    @property
    def description(self) -> str:
        edited = self.aspect("editableDatasetProperties") if self.entity_type == "dataset" else {}
        return str(edited.get("description") or self.properties.get("description") or "")

    @property
    def is_removed(self) -> bool:
        return bool(self.aspect("status").get("removed"))

    def has_words(self, words: list[str]) -> bool:
        """Whether each lower-case word occurs in the URN, the name or the description."""
        missing = [word for word in words if word not in self.urn.lower()]
        return all(word in f"{self.properties.get('name', '')} {self.description}".lower() for word in missing)

    def values_of(self, field: str) -> list[Any]:
        if field in _LISTS:
            aspect, array, key = _LISTS[field]
            return [item.get(key) for item in self.aspect(aspect).get(array) or ()]
        if field == "customProperties":
            return [f"{key}={value}" for key, value in (self.properties.get(field) or {}).items()]
        if field in ("origin", "env"):
            return [key_of(self.urn).get("origin"), self.properties.get("env")]
        if field in _SCALARS:
            found = self.aspect(_SCALARS[field][0]).get(_SCALARS[field][1])
        elif field in ("urn", "platform"):
            found = getattr(self, field)
        else:
            found = (self.properties | key_of(self.urn) | self._more).get(field)
        return found if isinstance(found, list) else [found]


def urns_of(store: Store, entity_types: Iterable[str]) -> list[str]:
    return sorted({urn for entity_type in entity_types for urn in store.urns(entity_type)})


def find(
    documents: Iterable[Document], query: str, alternatives: list[Json] | None, with_removed: bool = False
) -> list[str]:
    words = words_of(query)
    return [
        each.urn
        for each in documents
        if (with_removed or not each.is_removed) and each.has_words(words) and matches(alternatives, each.values_of)
    ]


def scroll(urns: list[str], scroll_id: str | None, count: int) -> tuple[list[str], str | None]:
    """A page of sorted URNs, and the id of the next. As on DataHub, a full page has one even when nothing follows."""
    try:
        after = base64.b64decode(scroll_id or "").decode()
    except ValueError:
        raise HttpError(400, "The scroll id is not valid") from None
    count = min(count, _MAX_PAGE)
    page = [urn for urn in urns if urn > after][:count]
    return page, base64.b64encode(page[-1].encode()).decode() if page and len(page) == count else None


def words_of(query: str) -> list[str]:
    return re.findall(r'[^\s*"]+', query.lower())
