"""The page in a real browser. Each test leaves a screenshot in its temporary folder."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from airflow_provider_metahub.sandbox import Sandbox
from tests.sandbox.shop import FLOW, address, fill, table, task
from tests.support.wire import column, column_lineage, field, proposal, schema, send, tags, upstreams, write

MARKUP = '<img src=x onerror="document.title = 1"><b>bold</b> & <script>document.title = 2</script>'


@pytest.fixture
def tab(page, tmp_path):
    """A page that must raise no error and ask no other host."""
    errors, urls = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.screenshot(path=tmp_path / "page.png")
    assert errors == []
    assert [url for url in urls if not url.startswith("http://127.0.0.1:")] == []


def region(tab, name):
    return tab.get_by_role("region", name=name)


def results(tab):
    return tab.get_by_role("navigation").get_by_role("link")


def lit_columns(tab):
    return set(tab.locator(".column.lit").evaluate_all("links => links.map(link => link.ariaLabel)"))


def test_from_a_search_to_a_columns_upstream(sandbox, tab, tmp_path):
    fill(sandbox)
    tab.goto(sandbox.url)
    expect(region(tab, "Recent events").get_by_role("row").nth(1)).to_contain_text("tag add certified")
    tab.screenshot(path=tmp_path / "overview.png")

    tab.get_by_role("searchbox").fill("Takings")
    expect(results(tab)).to_have_count(1)
    results(tab).click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("shop.mart.revenue")
    expect(region(tab, "Runs").locator(".result")).to_have_text(["running", "failure", "success"])
    expect(tab.locator(".column-edge")).to_have_count(7)

    region(tab, "Columns").get_by_role("link", name="revenue", exact=True).click()
    expect(tab.locator(".column-edge.traced")).to_have_count(3)
    sources = {"shop.public.orders.amount", "shop.public.refunds.amount", "shop.staging.net_orders.net_amount"}
    assert lit_columns(tab) == {"shop.mart.revenue.revenue", *sources}
    tab.screenshot(path=tmp_path / "traced.png")

    region(tab, "Columns").get_by_role("link", name="net_amount").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("shop.staging.net_orders")
    row = region(tab, "Columns").get_by_role("row").filter(has=tab.locator("[aria-current]"))
    expect(row.locator(".source")).to_have_text(["shop.public.orders.amount", "shop.public.refunds.amount"])
    tab.go_back()
    expect(tab.get_by_role("heading", level=1)).to_have_text("shop.mart.revenue")


def test_markup_shows_as_text_wherever_it_is(sandbox, tab):
    urn, source = table("<i>odd"), table("<u>source")
    write(sandbox, urn, "datasetProperties", {"description": MARKUP, "customProperties": {"<b>key": MARKUP}})
    write(sandbox, urn, "schemaMetadata", schema(column("<b>name", "<b>type", description=MARKUP)))
    write(sandbox, urn, "globalTags", tags("<b>tag"))
    edge = column_lineage(field(urn, "<b>name"), field(source, "<b>from"))
    write(sandbox, urn, "upstreamLineage", upstreams(source, columns=[edge]))

    tab.goto(address(sandbox, urn))
    tab.get_by_text("datasetProperties").last.click()

    expect(tab.locator(".description")).to_have_text(MARKUP)
    expect(region(tab, "Columns")).to_contain_text(f"<b>name<b>type{MARKUP}shop.<u>source.<b>from")
    expect(tab.locator("details[open] pre")).to_contain_text("<b>bold</b>")
    expect(tab.locator("main :is(img, b, i, u, script), nav :is(i, u)")).to_have_count(0)
    expect(tab).to_have_title("shop.<i>odd · Metahub sandbox")


def test_a_catalog_of_5000_datasets_stays_usable(sandbox, tab):
    hub, columns = table("hub"), schema(*(column(name) for name in ("id", "day", "amount")))
    proposals = []
    for urn in (table(f"t{number:04}") for number in range(4999)):
        edge = column_lineage(field(urn, "id"), field(hub, "id"))
        proposals += [
            proposal(urn, "schemaMetadata", columns),
            proposal(urn, "upstreamLineage", upstreams(hub, columns=[edge])),
        ]
    assert send(sandbox, *proposals, proposal(hub, "schemaMetadata", columns), timeout=600).status == 200

    tab.goto(sandbox.url)
    expect(tab.get_by_text("5,000 found, first 100 shown")).to_be_visible()
    tab.get_by_role("searchbox").fill("t4321")
    expect(results(tab)).to_have_count(1)
    results(tab).click()
    region(tab, "Lineage").get_by_label("shop.hub.id").click()

    expect(region(tab, "Lineage")).to_contain_text("+4,989 not drawn")
    expect(tab.locator(".node")).to_have_count(11)
    assert tab.locator("*").count() < 2000


def test_a_dag_with_a_task_that_reads_what_it_writes_and_a_removed_task(sandbox, tab):
    fill(sandbox)
    tables = {"inputDatasets": [table("mart.revenue"), table("history")], "outputDatasets": [table("history")]}
    edge = column_lineage(field(table("history"), "total"), field(table("history"), "total"))
    write(sandbox, task("archive"), "dataJobInputOutput", tables | {"fineGrainedLineages": [edge]})
    waits = {"inputDatasets": [], "outputDatasets": [], "inputDatajobs": [task("sum_revenue")]}
    write(sandbox, task("notify"), "dataJobInputOutput", waits)
    tab.goto(f"{sandbox.url}/pipelines/{quote(FLOW)}")
    expect(tab.locator(".task")).to_have_count(4)

    write(sandbox, task("net_orders"), "status", {"removed": True})

    expect(tab.locator(".task text")).to_have_text(["archive", "notify", "sum_revenue"])


def test_a_token_and_a_base_path(tab):
    with Sandbox(token="open-sesame", base_path="/api/gms") as sandbox:
        tab.goto(sandbox.url)
        for token, text in (("wrong", "That is not the sandbox's token."), ("open-sesame", "No runs yet.")):
            tab.get_by_label("This sandbox needs its token").fill(token)
            tab.get_by_role("button", name="Open").click()
            expect(tab.get_by_text(text)).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_text("The sandbox does not answer.")
