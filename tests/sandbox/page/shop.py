"""A small shop's catalog for the page's tests, with lineage from real SQL.

`python -m tests.sandbox.page.shop` draws docs/lineage-graph.png from it.
"""

from airflow_provider_metahub.sql import parse_lineage
from tests.sandbox.page.catalogs import FLOW, START_MS, check, job, run, store, table, task
from tests.support.wire import column, column_lineage, field, proposal, schema, tags, write

REVENUE = table("mart.revenue")
DAY_MS = 86_400_000
TABLES = {
    "public.orders": "id:integer customer_id:integer amount:numeric ordered_at:timestamptz",
    "public.refunds": "order_id:integer amount:numeric",
    "public.customers": "id:integer name:text country:text",
    "staging.net_orders": "customer_id:integer day:date net_amount:numeric",
    "mart.revenue": "day:date country:text revenue:numeric",
}
TASKS = {
    "net_orders": """INSERT INTO staging.net_orders
        SELECT o.customer_id, o.ordered_at::date, o.amount - coalesce(r.amount, 0)
        FROM orders o LEFT JOIN refunds r ON r.order_id = o.id""",
    "sum_revenue": """INSERT INTO mart.revenue SELECT day, country, sum(net_amount)
        FROM staging.net_orders JOIN customers c ON c.id = customer_id GROUP BY 1, 2""",
}


def fill(sandbox):
    schemas = {table(name): dict(each.split(":") for each in text.split()) for name, text in TABLES.items()}
    for urn, columns in schemas.items():
        write(sandbox, urn, "schemaMetadata", schema(*(column(*each) for each in columns.items())))
    write(sandbox, REVENUE, "datasetProperties", {"description": "Takings by day and country, less refunds."})
    write(sandbox, REVENUE, "ownership", {"owners": [{"owner": "urn:li:corpGroup:finance", "type": "NONE"}]})
    write(sandbox, FLOW, "dataFlowInfo", {"name": "shop_daily"})
    for name, sql in TASKS.items():
        found = parse_lineage(sql, "postgres", default_db="shop", schemas=schemas, timeout_seconds=600)
        edges = [column_lineage(field(*edge[2:]), field(*edge[:2])) for edge in found.columns]
        store(sandbox, job(task(name), found.inputs, found.outputs, columns=edges))
    for day, result in enumerate(["SUCCESS", "FAILURE", None]):
        output = proposal(f"urn:li:dataProcessInstance:day{day}", "dataProcessInstanceOutput", {"outputs": [REVENUE]})
        store(sandbox, *run(f"day{day}", task("sum_revenue"), result, START_MS + day * DAY_MS), output)
    store(sandbox, *run("net", task("net_orders"), "SUCCESS"), *check("day_not_null", REVENUE, "SUCCESS"))
    write(sandbox, REVENUE, "globalTags", tags("certified"))


if __name__ == "__main__":
    import shutil

    from playwright.sync_api import sync_playwright

    from airflow_provider_metahub.sandbox import Sandbox
    from tests.sandbox.page.screen import region, visit
    from tests.support.browser import QUIET
    from tests.support.needs import ROOT

    with Sandbox() as running, sync_playwright() as playwright:
        fill(running)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(
            viewport={"width": 1320, "height": 900}, device_scale_factor=1.5
        )
        visit(page, running, REVENUE, column="revenue")
        region(page, "Lineage").screenshot(path=ROOT / "docs/lineage-graph.png")
