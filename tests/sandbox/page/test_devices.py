"""With only a keyboard, and on a phone."""

import pytest
from playwright.sync_api import expect

from tests.sandbox.page.catalogs import HUB, chains, consumers, derived, store, table, with_columns
from tests.sandbox.page.screen import cells, heading, node, overflowing, results, scale, smallest_text_px, visit
from tests.sandbox.page.shop import fill


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def test_the_graph_is_a_few_keys_away_however_long_the_results(sandbox, tab):
    store(sandbox, *chains(120), *consumers(2))
    visit(tab, sandbox, HUB)
    expect(results(tab)).to_have_count(100)
    hub = node(tab, "hub").locator(".name")
    expect(hub).to_be_visible()

    press(tab, "Tab")
    expect(tab.get_by_role("button", name="Skip to the graph")).to_be_in_viewport()
    press(tab, *["Tab"] * 5)
    expect(hub).to_be_focused()
    press(tab, "Tab")
    expect(tab.get_by_role("button", name="Zoom out")).to_be_focused()
    press(tab, *["Shift+Tab"] * 6, "Enter")
    expect(hub).to_be_focused()


def test_search_open_move_zoom_and_trace_by_keyboard(sandbox, tab):
    store(sandbox, *chains(10))
    tab.goto(sandbox.url)
    expect(results(tab)).to_have_count(10)

    press(tab, "/", *"t000", "ArrowDown")
    expect(results(tab).first).to_be_focused()
    press(tab, "ArrowDown", "Enter")
    expect(heading(tab)).to_have_text("shop.t0001")
    expect(heading(tab)).to_be_focused()

    press(tab, "Tab", *["ArrowRight"] * 8)
    last = node(tab, "t0009").locator(".name")
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport()
    press(tab, "0")
    expect(tab.get_by_text("10 of 10 in view")).to_be_visible()
    fitted = scale(tab)
    press(tab, "+")
    assert scale(tab) > fitted

    press(tab, "ArrowDown", "Enter")
    expect(tab.locator(".lit")).to_have_count(10)
    expect(tab.get_by_label("shop.t0009.id")).to_be_focused()


@pytest.mark.parametrize("device", ["tab", "phone"])
def test_the_trace_of_the_last_of_60_columns_comes_into_view(sandbox, browser, request, device):
    page, names = request.getfixturevalue(device), [f"c{n}" for n in range(60)]
    store(sandbox, with_columns(HUB, *names), derived(HUB, table("origin"), columns=names))
    visit(page, sandbox, HUB)

    cells(page, "Columns", "Name").get_by_text("c59").click()

    expect(page.locator(".lit")).to_have_count(2)
    for end in page.locator(".lit").all():
        expect(end).to_be_in_viewport(ratio=0.9)


def test_a_phone_gives_its_whole_width_to_the_entity(sandbox, phone):
    fill(sandbox)
    phone.goto(sandbox.url)
    results(phone).filter(has_text="shop.mart.revenue").tap()

    expect(node(phone, "revenue")).to_be_in_viewport(ratio=0.99)
    expect(results(phone)).to_have_count(0)
    assert phone.locator(".viewport").bounding_box()["width"] > 360
    assert smallest_text_px(phone) >= 11
    assert overflowing(phone, "html, .rows") == []

    phone.get_by_label("shop.mart.revenue.revenue").tap()
    expect(phone.locator(".lit")).to_have_count(4)
    phone.get_by_role("searchbox").tap()
    expect(results(phone).first).to_be_in_viewport()


def test_two_fingers_zoom_the_graph(sandbox, phone):
    store(sandbox, *consumers(9))
    visit(phone, sandbox, HUB)
    y = node(phone, "hub").bounding_box()["y"]
    before, device = scale(phone), phone.context.new_cdp_session(phone)

    for kind, spread in (("touchStart", 40), ("touchMove", 80), ("touchMove", 120)):
        fingers = [{"x": 195 + side * spread, "y": y} for side in (-1, 1)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    expect(phone.locator(".drawing")).to_have_css("scale", "2")
    assert (before < 2, phone.evaluate("visualViewport.scale")) == (True, 1)
