"""The short name of an entity, and where it lives."""

import re

from airflow_provider_metahub.sandbox.store import Json

# A dot in the name of a file or a topic does not set a schema apart from a table.
_WITHOUT_SCHEMAS = frozenset(("abs", "adlsgen1", "adlsgen2", "file", "gcs", "hdfs", "kafka", "pulsar", "s3"))
_FILE = re.compile(r"\.(avro|csv|gz|jsonl?|ndjson|orc|parquet|tsv|txt|xlsx?|xml|zip)$", re.IGNORECASE)


def split_name(card: Json) -> tuple[str, str]:
    """`shop.public.orders` is `orders` in `shop.public`, and `lake/orders.csv` is `orders.csv` in `lake`."""
    name: str = card["name"]
    is_path = "/" in name or card["platform"].lower() in _WITHOUT_SCHEMAS or _FILE.search(name)
    parts = re.fullmatch(r"(.*)/([^/]+/*)" if is_path else r"(.+)\.([^.]+)", name, re.DOTALL)
    return (parts[1], parts[2]) if parts and card["type"] == "dataset" else ("", name)
