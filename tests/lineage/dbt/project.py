"""The files of a made-up dbt run, with the fields that dbt 1.11 writes."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path


def node(kind, name, *parents, materialized="table", sql=None, **fields):
    relation = None if kind == "test" or materialized == "ephemeral" else f'"shop"."mart"."{name}"'
    return {
        "unique_id": f"{kind}.shop.{name}",
        "resource_type": kind,
        "name": name,
        "database": "shop",
        "relation_name": relation,
        "config": {"materialized": "seed" if kind == "seed" else materialized},
        "depends_on": {"nodes": [parent["unique_id"] for parent in parents]},
        "checksum": {"checksum": str(sql)},
        "compiled_code": sql,
        **fields,
    }


def write_run(folder, nodes, statuses=None, *, adapter="postgres", indent=None, write=Path.write_text, **arguments):
    """`statuses` are by name. By default all but sources and ephemeral models have run well."""
    now, ran = (
        datetime.now(UTC).isoformat(),
        [one for one in nodes if one["relation_name"] or one["resource_type"] == "test"],
    )
    usual = {
        one["name"]: "pass" if one["resource_type"] == "test" else "success"
        for one in ran
        if one["resource_type"] != "source"
    }
    statuses = usual if statuses is None else statuses
    metadata = {"invocation_id": str(uuid.uuid4()), "generated_at": now}
    timing = [{"name": "execute", "started_at": now, "completed_at": now}]
    results = [
        {"unique_id": one["unique_id"], "status": statuses[one["name"]], "timing": timing, "message": "planted"}
        for one in nodes
        if one["name"] in statuses
    ]
    manifest = {
        "metadata": metadata | {"adapter_type": adapter, "project_name": "shop"},
        "nodes": {one["unique_id"]: one for one in nodes if one["resource_type"] != "source"},
        "sources": {one["unique_id"]: one for one in nodes if one["resource_type"] == "source"},
        "parent_map": {one["unique_id"]: one["depends_on"]["nodes"] for one in nodes},
    }
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "manifest.json", json.dumps(manifest, indent=indent))
    run = {"metadata": metadata, "results": results, "args": {"which": "build", **arguments}}
    write(folder / "run_results.json", json.dumps(run, indent=indent))


RAW = node("source", "raw")
CLEAN = node("model", "clean", RAW, materialized="ephemeral")
ORDERS = node(
    "model", "orders", CLEAN, sql="with c as (select * from shop.mart.raw) select id from c where a = 'planted'"
)
LATEST = node("model", "latest", ORDERS, materialized="view", sql="select id as order_id from shop.mart.orders")
HISTORY = node("snapshot", "history", ORDERS, materialized="snapshot", sql="select id from shop.mart.orders")
UNIQUE = node("test", "unique_orders_id", ORDERS, column_name="id")
NODES = [RAW, CLEAN, node("seed", "países"), ORDERS, LATEST, HISTORY, UNIQUE]
