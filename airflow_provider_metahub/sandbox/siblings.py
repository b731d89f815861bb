"""DataHub makes siblings of a dbt node and its table in the warehouse, when lineage joins the two."""

from airflow_provider_metahub.sandbox.store import Json, Store

_DBT = "urn:li:dataset:(urn:li:dataPlatform:dbt,"


def siblings_after(store: Store, urn: str, aspect: str) -> dict[str, Json]:
    """The `siblings` aspects that a write of this aspect leads to, by URN."""
    if aspect not in ("upstreamLineage", "subTypes") or not urn.startswith("urn:li:dataset:"):
        return {}
    upstreams = [one["dataset"] for one in store.value(urn, "upstreamLineage").get("upstreams", ())]
    if urn.startswith(_DBT):
        is_source = {"source", "Source"} & set(store.value(urn, "subTypes").get("typeNames", ()))
        pairs = [(urn, one) for one in upstreams if is_source and len(upstreams) == 1 and not one.startswith(_DBT)]
    else:
        pairs = [(one, urn) for one in upstreams if aspect == "upstreamLineage" and one.startswith(_DBT)]
    if len(pairs) != 1 or any(store.get(one, "siblings") for one in pairs[0]):
        return {}
    [(node, table)] = pairs
    return {node: {"siblings": [table], "primary": True}, table: {"siblings": [node], "primary": False}}
