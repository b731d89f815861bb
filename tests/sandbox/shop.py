"""A small shop's catalog for the page's tests, with lineage from real SQL.

`python -m tests.sandbox.shop` draws docs/lineage-graph.png from it.
"""

from urllib.parse import urlencode

from airflow_provider_metahub.sql import parse_lineage
from tests.support.wire import STAMP, column, column_lineage, field, schema, tags, write

FLOW = "urn:li:dataFlow:(airflow,shop_daily,prod)"
START_MS = 1_780_000_000_000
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


def table(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:postgres,shop.{name},PROD)"


def task(name):
    return f"urn:li:dataJob:({FLOW},{name})"


def address(sandbox, urn, **more):
    return f"{sandbox.url}#{urlencode({'urn': urn, **more})}"


def fill(sandbox):
    schemas = {table(name): dict(each.split(":") for each in text.split()) for name, text in TABLES.items()}
    for urn, columns in schemas.items():
        write(sandbox, urn, "schemaMetadata", schema(*(column(*each) for each in columns.items())))
    write(
        sandbox,
        table("mart.revenue"),
        "datasetProperties",
        {"description": "Takings by day and country, less refunds."},
    )
    write(
        sandbox, table("mart.revenue"), "ownership", {"owners": [{"owner": "urn:li:corpGroup:finance", "type": "NONE"}]}
    )
    write(sandbox, FLOW, "dataFlowInfo", {"name": "shop_daily"})
    for name, sql in TASKS.items():
        found = parse_lineage(sql, "postgres", default_db="shop", schemas=schemas, timeout_seconds=600)
        edges = [column_lineage(field(*edge[2:]), field(*edge[:2])) for edge in found.columns]
        lineage = {"inputDatasets": found.inputs, "outputDatasets": found.outputs, "fineGrainedLineages": edges}
        write(sandbox, task(name), "dataJobInputOutput", lineage)
    for day, result in enumerate(["SUCCESS", "FAILURE", None]):
        run(sandbox, day, result)
    write(sandbox, table("mart.revenue"), "globalTags", tags("certified"))


def run(sandbox, day, result):
    urn, start = f"urn:li:dataProcessInstance:day{day}", START_MS + day * 86_400_000
    write(sandbox, urn, "dataProcessInstanceProperties", {"name": f"scheduled day {day}", "created": STAMP})
    write(
        sandbox,
        urn,
        "dataProcessInstanceRelationships",
        {"parentTemplate": task("sum_revenue"), "upstreamInstances": []},
    )
    write(sandbox, urn, "dataProcessInstanceOutput", {"outputs": [table("mart.revenue")]})
    write(sandbox, urn, "dataProcessInstanceRunEvent", {"timestampMillis": start, "status": "STARTED"})
    if result:
        end = {"timestampMillis": start + 4200, "status": "COMPLETE"}
        write(
            sandbox,
            urn,
            "dataProcessInstanceRunEvent",
            end | {"result": {"type": result, "nativeResultType": "airflow"}},
        )


if __name__ == "__main__":
    import shutil

    from playwright.sync_api import sync_playwright

    from airflow_provider_metahub.sandbox import Sandbox
    from tests.support.browser import QUIET
    from tests.support.needs import ROOT

    with Sandbox() as running, sync_playwright() as playwright:
        fill(running)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(
            viewport={"width": 1400, "height": 900}, device_scale_factor=1.5
        )
        page.goto(address(running, table("mart.revenue"), column="revenue"))
        page.get_by_role("region", name="Lineage").screenshot(path=ROOT / "docs/lineage-graph.png")
