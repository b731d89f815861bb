"""Whatever the page leaves out, it counts and offers."""

import pytest
from playwright.sync_api import expect

from tests.sandbox.page.catalogs import (
    FLOW,
    HUB,
    START_MS,
    chains,
    consumers,
    derived,
    job,
    run,
    steps,
    store,
    table,
    task,
    with_columns,
)
from tests.sandbox.page.screen import cells, heading, lit_columns, node, place_of, region, results, visit


@pytest.fixture
def small_steps(monkeypatch):
    """Lets a small catalog meet the limits that take hundreds of tasks or columns."""
    monkeypatch.setattr("airflow_provider_metahub.sandbox.page.selection.STEP", 5)


def test_the_consumers_that_are_not_drawn_are_one_click_away(sandbox, tab):
    store(sandbox, *consumers(40))
    visit(tab, sandbox, HUB)
    expect(tab.locator(".node")).to_have_count(11)
    before = place_of(node(tab, "hub"))

    tab.get_by_role("button", name="Show 30 more downstream of shop.hub").click()

    expect(tab.locator(".node")).to_have_count(41)
    expect(tab.locator(".more")).to_have_count(0)
    expect(node(tab, "hub").locator(".name")).to_be_focused()
    assert place_of(node(tab, "hub"))[1] == pytest.approx(before[1], abs=2)
    assert place_of(node(tab, "reader_000"))[1] < place_of(node(tab, "reader_039"))[1]


def test_a_long_chain_can_be_followed_to_its_origin(sandbox, tab):
    store(sandbox, *(derived(table(f"t{n}"), table(f"t{n + 1}")) for n in range(40)))
    visit(tab, sandbox, table("t0"))

    tab.get_by_role("button", name="Show 1 more upstream of shop.t30").click()

    expect(tab.locator(".node")).to_have_count(41)
    expect(node(tab, "t31")).to_be_in_viewport(ratio=0.9)


def test_a_dag_of_45_tasks_is_drawn_whole(sandbox, tab):
    store(sandbox, *steps(45))

    visit(tab, sandbox, FLOW)

    expect(tab.locator(".node.task")).to_have_count(45)
    expect(cells(tab, "Tasks", "Task")).to_have_count(45)


def test_a_trace_reaches_each_of_11_origins_and_goes_through_40_tables(sandbox, tab):
    origins = [table(f"origin_{n}") for n in range(11)]
    copies = (derived(table(f"t{n + 1}"), table(f"t{n}"), columns=["id"]) for n in range(40))
    store(sandbox, derived(table("t0"), *origins, columns=["id"]), *copies)

    visit(tab, sandbox, table("t40"), column="id")

    expect(tab.locator(".column-edge.traced")).to_have_count(51)
    assert lit_columns(tab) >= {f"shop.origin_{n}.id" for n in range(11)}


def test_a_dag_and_a_trace_past_their_limits_say_so(sandbox, tab, small_steps):
    store(sandbox, *(job(task(f"alone_{n}")) for n in range(8)), *consumers(9))
    cases = [
        (FLOW, "", "3 more tasks not drawn.", ".task", 8),
        (HUB, "id", "4 more traced columns not drawn.", ".lit", 10),
    ]
    for urn, column, words, selector, number in cases:
        visit(tab, sandbox, urn, column=column)

        region(tab, "Lineage").get_by_text(words).get_by_role("button", name="Show more").click()

        expect(tab.locator(selector)).to_have_count(number)
        expect(region(tab, "Lineage").get_by_text("not drawn")).to_have_count(0)


def test_further_columns_and_sources_unfold(sandbox, tab):
    origins = [table(f"origin_{n}") for n in range(10)]
    store(sandbox, with_columns(HUB, *(f"c{n}" for n in range(20))), derived(HUB, *origins, columns=["c0"]))
    visit(tab, sandbox, HUB)

    tab.get_by_role("button", name="Show 8 more columns of shop.hub").click()
    expect(node(tab, "hub").locator(".column")).to_have_count(20)
    region(tab, "Columns").get_by_text("and 2 more").click()
    expect(tab.locator(".source:visible")).to_have_count(10)


def test_older_runs_and_events_can_be_shown(sandbox, tab):
    store(sandbox, *(each for n in range(35) for each in run(f"run_{n}", task("load"), "SUCCESS", START_MS + n)))
    tab.goto(sandbox.url)

    region(tab, "Runs").get_by_text("5 older runs not shown.").get_by_role("button").click()
    expect(cells(tab, "Runs", "Run")).to_have_text([f"run_{n}" for n in reversed(range(35))])
    region(tab, "Recent events").get_by_text("older events not shown.").get_by_role("button").click()
    expect(cells(tab, "Recent events", "Aspect")).to_have_count(130)


def test_5000_tables_200_consumers_and_200_tasks_can_be_found_opened_and_traced(sandbox, tab):
    def open_by_name(name):
        tab.get_by_role("searchbox").fill(name)
        tab.keyboard.press("Enter")
        expect(heading(tab)).to_contain_text(name)

    store(sandbox, *chains(5000), *consumers(200), *steps(200))
    tab.goto(sandbox.url)
    expect(tab.get_by_text("5,402 found, first 100 shown")).to_be_visible()
    tab.get_by_role("button", name="Show 100 more").click()
    expect(results(tab)).to_have_count(200)

    open_by_name("t4999")
    cells(tab, "Columns", "Name").get_by_text("amount").click()
    expect(tab.locator(".lit")).to_have_count(10)
    open_by_name("hub")
    cells(tab, "Columns", "Name").get_by_text("id").click()
    expect(tab.locator(".lit")).to_have_count(201)
    open_by_name("shop_daily")
    expect(tab.locator(".node.task")).to_have_count(200)
