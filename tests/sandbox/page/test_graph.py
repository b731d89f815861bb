"""How the graph is drawn, and how the reader moves about in it."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.sandbox.page.catalogs import (
    FLOW,
    HUB,
    START_MS,
    check,
    consumers,
    dataset,
    derived,
    job,
    load_public,
    run,
    steps,
    store,
    table,
    task,
)
from tests.sandbox.page.screen import (
    boxes_on_edges,
    cells,
    heading,
    node,
    overflowing,
    place_of,
    scale,
    smallest_text_px,
    visit,
)
from tests.sandbox.page.shop import REVENUE, fill
from tests.support.wire import column_lineage, field


def tangle(seed):
    """The tasks of a DAG that read and write tables at random, so with long edges, cycles and columns."""
    chance, tables = random.Random(seed), [table(f"s{seed}_{'long_' * (n % 4)}{n}") for n in range(9)]
    for n in range(8):
        reads, written = chance.sample(tables, 2), chance.choice(tables)
        edge = column_lineage(field(written, f"c{n % 3}"), *(field(each, f"c{n % 2}") for each in reads))
        yield job(f"urn:li:dataJob:(urn:li:dataFlow:(airflow,dag{seed},prod),t{n})", reads, [written], columns=[edge])


def test_an_edge_that_skips_a_table_goes_round_it(sandbox, tab):
    users, sessions, funnel = map(table, ("users", "sessions", "funnel"))
    store(sandbox, derived(sessions, users, columns=["id"]), derived(funnel, users, sessions, columns=["id"]))

    visit(tab, sandbox, funnel)

    expect(tab.locator(".edge")).to_have_count(3)
    expect(tab.locator(".column-edge")).to_have_count(3)
    assert boxes_on_edges(tab) == []


def test_no_box_hides_an_edge_in_tangles_trunks_and_fans(sandbox, tab):
    chain = (job(task(f"t{n}"), [table("settings"), table(f"t{n}")], [table(f"t{n + 1}")]) for n in range(10))
    store(sandbox, *chain, *consumers(17), *(each for seed in range(4) for each in tangle(seed)))
    flows = {f"dag{seed}": f"urn:li:dataFlow:(airflow,dag{seed},prod)" for seed in range(4)}

    for name, urn in {**flows, "shop_daily": FLOW, "shop.hub": HUB}.items():
        visit(tab, sandbox, urn, column="id")
        expect(heading(tab)).to_have_text(name)
        assert tab.locator(".edge").count() > 16
        assert boxes_on_edges(tab) == []


def test_a_task_shows_its_last_result_and_leads_to_its_dag(sandbox, tab):
    names = ("broken", "mended", "mapped", "busy", "skipped", "new")
    dag_run = {"parentInstance": "urn:li:dataProcessInstance:dag_run"}
    store(sandbox, *(job(task(name), writes=[HUB]) for name in names))
    for name, endings, parents in [
        ("broken", ["SUCCESS", "FAILURE"], {}),
        ("mended", ["FAILURE", "SUCCESS"], {}),
        ("mapped", ["FAILURE", "SUCCESS"], dag_run),
        ("busy", ["SUCCESS", None], {}),
        ("skipped", ["SKIPPED"], {}),
    ]:
        for n, ending in enumerate(endings):
            store(sandbox, *run(f"{name}{n}", task(name), ending, START_MS + n, **parents))
    visit(tab, sandbox, HUB)

    for name, words in zip(names, ["failure", "success", "failure", "running", "skipped", "not run yet"], strict=True):
        expect(node(tab, name).locator(".result")).to_have_text(words)
    colour = "node => getComputedStyle(node).borderColor"
    assert len({node(tab, name).evaluate(colour) for name in ("broken", "mended", "busy", "new")}) == 4

    node(tab, "broken").locator(".name").click()
    expect(tab.locator("header .result")).to_have_text("failure")
    tab.locator("header").get_by_role("link", name="shop_daily").click()
    expect(cells(tab, "Tasks", "Last result").get_by_text("failure")).to_have_count(2)


def test_a_dataset_shows_its_checks_with_the_failed_ones_first(sandbox, tab):
    fill(sandbox)
    store(sandbox, *check("positive", REVENUE, "SUCCESS", "FAILURE"), *check("unique", table("public.refunds")))
    store(sandbox, *check("fresh", table("public.orders"), "FAILURE", "SUCCESS"))

    visit(tab, sandbox, REVENUE)

    expect(cells(tab, "Checks", "Check")).to_have_text(["positive", "day_not_null"])
    expect(cells(tab, "Checks", "Result")).to_have_text(["failure", "success"])
    summaries = {"revenue": "1 of 2 checks failed", "orders": "1 check passed", "refunds": "1 of 1 check not run"}
    for name, words in summaries.items():
        expect(node(tab, name).locator(".result")).to_have_text(words)


def test_a_big_graph_opens_readable_at_its_failed_task_and_can_be_panned_zoomed_and_fitted(sandbox, tab):
    store(sandbox, *steps(100), *run("again", task("step_077"), "FAILURE", START_MS + 1000))
    visit(tab, sandbox, FLOW)
    failed = node(tab, "step_077")
    expect(failed).to_be_in_viewport(ratio=0.99)
    assert smallest_text_px(tab) >= 11

    x, y = place_of(failed.locator(".name"))
    tab.mouse.move(x + 5, y + 5)
    tab.mouse.down()
    tab.mouse.move(x + 105, y + 5, steps=3)
    tab.mouse.up()
    assert place_of(failed.locator(".name")) == pytest.approx((x + 100, y), abs=2)
    expect(heading(tab)).to_have_text("shop_daily")

    first = scale(tab)
    tab.get_by_role("button", name="Zoom in").click()
    assert scale(tab) > first
    tab.get_by_role("button", name="Fit").click()
    expect(tab.get_by_text("100 of 100 in view")).to_be_visible()
    assert overflowing(tab, ".viewport") == []
    tab.get_by_role("button", name="Reset").click()
    assert scale(tab) == first

    failed.hover()
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -100)
    expect(tab.locator(".drawing")).not_to_have_css("scale", str(first))
    expect(failed).to_be_in_viewport()


def test_a_click_on_a_box_too_small_to_read_zooms_in_on_it(sandbox, tab):
    store(sandbox, *consumers(30))
    visit(tab, sandbox, HUB, column="id")
    tab.get_by_role("button", name="Fit").click()

    node(tab, "reader_020").locator(".name").click()

    assert scale(tab) == pytest.approx(1)
    expect(node(tab, "reader_020")).to_be_in_viewport(ratio=0.9)
    assert tab.url.endswith("column=id")


def test_a_public_dag_opens_readable_and_fits(sandbox, tab):
    load_public(sandbox)

    visit(tab, sandbox, "urn:li:dataFlow:(airflow,myairflow.airflow_asset_iolets,prod)")

    expect(node(tab, "produce_inputs")).to_be_in_viewport(ratio=0.99)
    assert smallest_text_px(tab) >= 11
    assert boxes_on_edges(tab) == []
    tab.get_by_role("button", name="Fit").click()
    expect(tab.locator(".in-view")).to_have_text(re.compile(r"^(\d+) of \1 in view$"))


def test_names_are_whole_and_stay_inside_their_boxes(sandbox, tab):
    prefix, japanese = "customer_lifetime_value_by_region_and_channel_", "顧客注文履歴明細月次集計" * 4
    labels = {table(name): name for name in (f"{prefix}daily", f"{prefix}weekly", japanese, "x" * 90)}
    labels[dataset("file", "orders.csv")] = "orders.csv"
    labels[dataset("s3", "lake/2026/refunds.v2.parquet")] = "refunds.v2.parquet"
    labels[dataset("kafka", "shop.orders.v1")] = "shop.orders.v1"
    store(sandbox, derived(HUB, *labels, columns=[japanese]))

    visit(tab, sandbox, HUB)

    expect(tab.locator(".name")).to_have_count(8)
    assert set(tab.locator(".name").all_inner_texts()) == {"hub", *labels.values()}
    assert overflowing(tab, ".node, .node *, #results, main") == []
