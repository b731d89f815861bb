"""From page to page: links, the token, and how values are written."""

from urllib.parse import quote

from playwright.sync_api import expect

from airflow_provider_metahub.sandbox import Sandbox
from tests.sandbox.page.catalogs import FLOW, HUB, START_MS, check, consumers, job, run, store, table, task
from tests.sandbox.page.screen import cells, heading, lit_columns, node, region, results, visit
from tests.sandbox.page.shop import fill
from tests.support.wire import column, column_lineage, field, schema, tags, upstreams, write

MARKUP = '<img src=x onerror="document.title = 1"><b>bold</b> & <script>document.title = 2</script>'


def test_from_a_search_to_a_columns_upstream(sandbox, tab):
    fill(sandbox)
    tab.goto(sandbox.url)
    expect(region(tab, "Recent events").get_by_role("row").nth(1)).to_contain_text("tag add certified")

    tab.get_by_role("searchbox").fill("Takings")
    expect(results(tab)).to_have_count(1)
    results(tab).click()
    expect(heading(tab)).to_have_text("shop.mart.revenue")
    expect(region(tab, "Runs").locator(".result")).to_have_text(["running", "failure", "success"])
    expect(tab.locator(".column-edge")).to_have_count(7)

    region(tab, "Columns").get_by_role("link", name="revenue", exact=True).click()
    expect(tab.locator(".column-edge.traced")).to_have_count(3)
    sources = {"shop.public.orders.amount", "shop.public.refunds.amount", "shop.staging.net_orders.net_amount"}
    assert lit_columns(tab) == {"shop.mart.revenue.revenue", *sources}

    region(tab, "Columns").get_by_role("link", name="net_amount").click()
    expect(heading(tab)).to_have_text("shop.staging.net_orders")
    row = region(tab, "Columns").get_by_role("row").filter(has=tab.locator("[aria-current]"))
    expect(row.locator(".source")).to_have_text(["shop.public.orders.amount", "shop.public.refunds.amount"])
    tab.go_back()
    expect(heading(tab)).to_have_text("shop.mart.revenue")


def test_markup_shows_as_text_wherever_it_is(sandbox, tab):
    urn, source = table("<i>odd"), table("<u>source")
    write(sandbox, urn, "datasetProperties", {"description": MARKUP, "customProperties": {"<b>key": MARKUP}})
    write(sandbox, urn, "schemaMetadata", schema(column("<b>name", "<b>type", description=MARKUP)))
    write(sandbox, urn, "globalTags", tags("<b>tag"))
    edge = column_lineage(field(urn, "<b>name"), field(source, "<b>from"))
    write(sandbox, urn, "upstreamLineage", upstreams(source, columns=[edge]))
    writer = "urn:li:dataJob:(urn:li:dataFlow:(<b>tool,<b>dag,<b>cluster),<b>task)"
    store(sandbox, job(writer, writes=[urn]), *run("<b>run", writer, "SUCCESS"), *check("<b>check", urn, "FAILURE"))

    visit(tab, sandbox, urn, column="<b>name")
    tab.get_by_text("datasetProperties").last.click()

    expect(tab.locator(".description")).to_have_text(MARKUP)
    expect(region(tab, "Columns")).to_contain_text(f"<b>name<b>type{MARKUP}shop.<u>source.<b>from")
    expect(tab.locator("details[open] pre")).to_contain_text("<b>bold</b>")
    expect(region(tab, "Checks")).to_contain_text("<b>check")
    expect(node(tab, "<b>task")).to_contain_text("in <b>dag")
    expect(tab.locator("main :is(img, b, i, u, script), nav :is(i, u)")).to_have_count(0)
    expect(tab).to_have_title("shop.<i>odd · Metahub sandbox")

    visit(tab, sandbox, MARKUP)
    expect(tab.locator("header code")).to_have_text(MARKUP)


def test_a_malformed_link_replaces_the_entity_that_was_open(sandbox, tab):
    store(sandbox, *consumers(1))
    headings = {
        f"urn={HUB[:-9]}": "Not a valid link",
        "urn=urn:li:dataset:(one,two)": "Not a valid link",
        "urn=urn:li:unheardOf:thing": "Not a valid link",
        "urn=%E0%A4%A": "Not a valid link",
        "nonsense": "Recent activity",
        f"urn={table('absent')}": "shop.absent",
    }
    for fragment, expected in headings.items():
        visit(tab, sandbox, HUB)
        expect(heading(tab)).to_have_text("shop.hub")
        tab.goto(f"{sandbox.url}/#{fragment}")
        expect(heading(tab)).to_have_text(expected)
        expect(tab.locator(".node")).to_have_count(0)
    expect(tab.get_by_text("nothing is stored about it")).to_be_visible()

    visit(tab, sandbox, HUB, column="absent")
    expect(region(tab, "Lineage")).to_contain_text("There is no column absent")


def test_datahubs_addresses_lead_to_the_entity(sandbox, tab):
    store(sandbox, job(task("load"), writes=[HUB]))
    for path, urn, name in (
        ("pipelines", FLOW, "shop_daily"),
        ("tasks", task("load"), "load"),
        ("dataset", HUB, "shop.hub"),
    ):
        tab.goto(f"{sandbox.url}/{path}/{quote(urn)}")
        expect(heading(tab)).to_have_text(name)


def test_a_wrong_token_is_explained_and_asked_for_again_also_after_a_reload(tab):
    def enter(token):
        tab.get_by_label("This sandbox needs its token").fill(token)
        tab.get_by_role("button", name="Open").click()

    with Sandbox(token="open-sesame", base_path="/api/gms") as sandbox:
        tab.goto(sandbox.url)
        enter("“open-sesame”")
        expect(tab.get_by_role("alert")).to_contain_text("such as a curly quote")
        tab.reload()
        expect(tab.get_by_role("alert")).to_contain_text("such as a curly quote")
        enter("wrong")
        expect(tab.get_by_role("alert")).to_have_text("That is not the sandbox's token.")
        enter(" open-sesame ")
        expect(tab.get_by_text("No runs yet.")).to_be_visible()
        expect(tab.get_by_label("This sandbox needs its token")).to_be_hidden()

        sandbox.stop()
        expect(tab.get_by_role("alert")).to_have_text("The sandbox does not answer.")
        sandbox.start()
        expect(tab.get_by_role("alert")).to_be_hidden()


def test_a_column_with_no_type_shows_none(sandbox, tab):
    write(sandbox, HUB, "schemaMetadata", schema(column("a", "null"), column("b", "NullType()"), column("c", "REAL")))

    visit(tab, sandbox, HUB)

    expect(cells(tab, "Columns", "Type")).to_have_text(["", "", "REAL"])


def test_durations_keep_their_precision(sandbox, tab):
    texts = {0: "0 ms", 40: "40 ms", 4200: "4.2 s", 59_960: "1 min", 150_000: "2 min 30 s", 5_400_000: "1 h 30 min"}
    for took_ms in texts:
        store(sandbox, *run(f"took{took_ms}", task("load"), "SUCCESS", START_MS - took_ms, took_ms))

    visit(tab, sandbox, task("load"))

    expect(cells(tab, "Runs", "Took")).to_have_text(list(texts.values()))
