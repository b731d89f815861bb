"""The search box."""

from playwright.sync_api import expect

from tests.sandbox.page.catalogs import HUB, dashboard_item, store, table, with_columns
from tests.sandbox.page.screen import heading, node, results
from tests.support.wire import proposal


def expect_found(tab, query, names):
    tab.get_by_role("searchbox").fill(query)
    expect(results(tab).locator("b")).to_have_text(names)


def test_charts_and_dashboards_go_by_their_titles(sandbox, tab):
    chart = dashboard_item("chart", "elements.71", "Sales by week", inputs=[{"string": HUB}])
    store(sandbox, chart, dashboard_item("dashboard", "boards.9", "Sales overview", charts=[chart["entityUrn"]]))
    tab.goto(sandbox.url)

    expect_found(tab, "elements.71", ["Sales by week"])
    expect_found(tab, "sales", ["Sales overview", "Sales by week"])
    tab.get_by_role("button", name="Charts 1").click()
    expect(results(tab).locator("b")).to_have_text(["Sales by week"])
    results(tab).click()

    expect(heading(tab)).to_have_text("Sales by week")
    expect(node(tab, "Sales overview")).to_contain_text("Dashboard · looker")


def test_names_are_matched_as_they_are_shown_and_the_exact_one_comes_first(sandbox, tab):
    names = ["a_orders", "orders", "orders_2026", "returns%2C late %28EU%29", "products", "ＵＳＥＲＳ"]
    store(sandbox, *(with_columns(table(name), "id") for name in names))
    store(sandbox, proposal("urn:li:container:4f1e", "containerProperties", {"name": "warehouse"}))
    tab.goto(sandbox.url)

    expect_found(tab, "returns, late (EU)", ["shop.returns, late (EU)"])
    expect_found(tab, "prod", ["shop.products"])
    expect_found(tab, "orders", ["shop.orders", "shop.orders_2026", "shop.a_orders"])
    expect_found(tab, "dataset", [])
    expect_found(tab, "users", ["shop.ＵＳＥＲＳ"])
    expect_found(tab, table(names[3]), ["shop.returns, late (EU)"])
    expect_found(tab, "warehouse", ["warehouse"])
    results(tab).click()
    expect(tab.locator("header")).to_have_text("Containerwarehouse")
