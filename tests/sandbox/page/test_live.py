"""Writes arrive while someone reads."""

import pytest
from playwright.sync_api import expect

from tests.sandbox.page.catalogs import FLOW, HUB, consumers, derived, job, store, table, task, with_columns
from tests.sandbox.page.screen import cells, node, place_of, region, results, scale, visit
from tests.sandbox.page.shop import REVENUE, fill
from tests.support.wire import column_lineage, described, field, proposal, tags

SELECTED = "getSelection().toString()"


def test_a_write_keeps_the_scroll_the_selection_the_focus_and_what_is_unfolded(sandbox, tab):
    store(sandbox, *consumers(40), with_columns(HUB, "id", *(f"c{n}" for n in range(60))), described("Every sale", HUB))
    visit(tab, sandbox, HUB)
    tab.get_by_role("button", name="Show 30 more downstream").click()
    expect(tab.locator(".node")).to_have_count(41)
    tab.get_by_role("button", name="Zoom in").click()
    region(tab, "Stored aspects").get_by_text("schemaMetadata").click()
    expect(tab.locator("details[open] pre")).to_contain_text("c59")
    focused = cells(tab, "Columns", "Name").get_by_role("link", name="c40")
    focused.evaluate("link => link.focus()")
    cells(tab, "Columns", "Name").get_by_text("c40").select_text()
    panes = tab.locator("main, #results, .viewport, details[open] pre, [aria-label=Columns] .rows")
    panes.evaluate_all("panes => panes.forEach(pane => { pane.scrollTop = 250 })")
    zoom = scale(tab)

    store(sandbox, described("Each sale", HUB), with_columns(table("zebra"), "id"))

    expect(tab.locator(".description")).to_have_text("Each sale")
    expect(results(tab)).to_have_count(42)
    assert panes.evaluate_all("panes => panes.map(pane => pane.scrollTop)") == pytest.approx([250] * 5, abs=1)
    expect(focused).to_be_focused()
    assert (tab.evaluate(SELECTED), scale(tab), tab.locator(".node").count()) == ("c40", zoom, 41)


def test_the_box_with_the_focus_stays_in_place_as_the_graph_grows(sandbox, tab):
    store(sandbox, *consumers(1))
    visit(tab, sandbox, HUB)
    name = node(tab, "reader_000").locator(".name")
    name.focus()
    before = place_of(name)

    store(sandbox, derived(HUB, *(table(f"origin_{n}") for n in range(8))), *consumers(9))

    expect(tab.locator(".node")).to_have_count(18)
    expect(name).to_be_focused()
    assert place_of(name) == pytest.approx(before, abs=2)


def test_new_events_wait_while_they_would_push_out_the_selected_one(sandbox, tab):
    for n in range(40):
        store(sandbox, described(f"version {n}", HUB))
    visit(tab, sandbox, HUB)
    aspects = cells(tab, "Recent events", "Aspect")
    aspects.last.locator("code").select_text()

    for n in range(35):
        store(sandbox, proposal(HUB, "globalTags", tags(f"tag{n}")))

    newer = tab.get_by_role("button", name="Show 35 newer events")
    expect(newer).to_be_visible()
    assert tab.evaluate(SELECTED) == "datasetProperties"
    newer.click()
    expect(aspects).to_have_text(["globalTags"] * 30)


def test_a_removed_task_leaves_a_dag_in_which_another_reads_what_it_writes(sandbox, tab):
    fill(sandbox)
    history = table("history")
    edge = column_lineage(field(history, "total"), field(history, "total"))
    store(sandbox, job(task("archive"), [REVENUE, history], [history], columns=[edge]))
    store(sandbox, job(task("notify"), after=[task("sum_revenue")]))
    visit(tab, sandbox, FLOW)
    expect(tab.locator(".task")).to_have_count(4)

    store(sandbox, proposal(task("net_orders"), "status", {"removed": True}))

    expect(tab.locator(".task .name")).to_have_text(["archive", "notify", "sum_revenue"])
