"""The page's search box."""

from collections import Counter
from unicodedata import normalize
from urllib.parse import unquote

from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sandbox.page.index import LISTED_TYPES, Index
from airflow_provider_metahub.sandbox.page.names import split_name
from airflow_provider_metahub.sandbox.search import words_of
from airflow_provider_metahub.sandbox.store import Json, entity_type_of

FIRST_RESULTS = 100
# These show on the page of the entity that they belong to, and would crowd it out of the results.
_PARTS = frozenset(("assertion", "dataProcessInstance", "query", "schemaField"))


def search(index: Index, query: str, entity_type: str, limit: int) -> Json:
    found = _matches(index, _folded(query.strip()))
    counts = Counter(sorted(map(entity_type_of, found), key=lambda kind: (_order_of(kind), kind)))
    found = [urn for urn in found if entity_type in ("", entity_type_of(urn))]
    return {"total": len(found), "counts": counts, "results": [index.card(urn) for urn in found[:limit]]}


def _matches(index: Index, query: str) -> list[str]:
    """Best first. Only a query that is a URN looks at URNs, since words such as `prod` are in nearly all of them."""
    if query.startswith("urn:li:"):
        wanted = _folded(unquote(query))
        texts = {urn: _folded(unquote(urn)) for urn in (*index.listed, *index.unlisted)}
        return sorted((urn for urn, text in texts.items() if wanted in text), key=lambda urn: texts[urn] != wanted)
    if not (words := words_of(query)):
        return index.listed
    others = (urn for urn in index.unlisted if entity_type_of(urn) not in _PARTS)
    ranks = {urn: rank for urn in (*index.listed, *others) if (rank := _rank(index, urn, query, words))}
    return sorted(ranks, key=ranks.__getitem__)


def _rank(index: Index, urn: str, query: str, words: list[str]) -> tuple[int, ...] | None:
    """Lower is better, and None is no match."""
    card, document = index.card(urn), index.document(urn)
    name = _folded(card["name"])
    if missing := [word for word in words if word not in name and word != card["platform"].lower()]:
        # The id in the URN need not be part of the name.
        identifier = unquote(Urn.parse(urn).parts[1]) if card["type"] in LISTED_TYPES else ""
        others = [document.properties.get("name") or "", identifier]
        others += [card["scope"] if "dag" in card else "", document.description, *index.column_names.get(urn, ())]
        text = _folded(" ".join(others))
        if not all(word in text for word in missing):
            return None
    short = _folded(split_name(card)[1])
    is_other = card["type"] not in LISTED_TYPES
    return name != query, short not in (query, *words), is_other, len(missing), not short.startswith(words[0])


def _order_of(entity_type: str) -> int:
    return LISTED_TYPES.index(entity_type) if entity_type in LISTED_TYPES else len(LISTED_TYPES)


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()
