"""The page's search box."""

from collections import Counter
from unicodedata import normalize
from urllib.parse import unquote

from airflow_provider_metahub.model.urns import Urn
from airflow_provider_metahub.sandbox.page.index import Index
from airflow_provider_metahub.sandbox.page.names import split_name
from airflow_provider_metahub.sandbox.search import words_of
from airflow_provider_metahub.sandbox.store import Json, entity_type_of

FIRST_RESULTS = 100


def search(index: Index, query: str, entity_type: str, limit: int) -> Json:
    found = _matches(index, _folded(query.strip()))
    counts = Counter(map(entity_type_of, found))
    found = [urn for urn in found if entity_type in ("", entity_type_of(urn))]
    return {"total": len(found), "counts": counts, "results": [index.card(urn) for urn in found[:limit]]}


def _matches(index: Index, query: str) -> list[str]:
    """Best first. Only a query that is a URN looks at URNs, since words such as `prod` are in nearly all of them."""
    if query.startswith("urn:li:"):
        return [urn for urn in index.listed if unquote(query) in _folded(unquote(urn))]
    if not (words := words_of(query)):
        return index.listed
    ranks = {urn: rank for urn in index.listed if (rank := _rank(index, urn, query, words))}
    return sorted(ranks, key=ranks.__getitem__)


def _rank(index: Index, urn: str, query: str, words: list[str]) -> tuple[int, ...] | None:
    """Lower is better, and None is no match."""
    card, document = index.card(urn), index.document(urn)
    name = _folded(card["name"])
    if missing := [word for word in words if word not in name and word != card["platform"].lower()]:
        # The id in the URN need not be part of the name.
        identifier = "" if card["type"] == "dataset" else unquote(Urn.parse(urn).parts[1])
        others = [document.properties.get("name", ""), identifier]
        others += [card["scope"] if "dag" in card else "", document.description, *index.column_names.get(urn, ())]
        text = _folded(" ".join(others))
        if not all(word in text for word in missing):
            return None
    short = _folded(split_name(card)[1])
    return name != query, short not in (query, *words), len(missing), not short.startswith(words[0])


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()
