"""The data behind the page, with no browser."""

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.sandbox.page.catalogs import HUB, consumers, derived, load_public, store, table, task, with_columns
from tests.sandbox.page.shop import REVENUE, fill
from tests.support.manual import example
from tests.support.wire import call, column, column_lineage, entity_path, field, proposal, schema, upstreams, write


def get(sandbox, name, /, **query):
    answer = call(sandbox, "GET", f"/api/page/{name}", **query)
    assert answer.status == 200, answer.body
    return answer.json()


def is_removed(sandbox, urn):
    return (sandbox.aspect(urn, "status") or {}).get("removed")


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("COUNTRY", ["shop.mart.revenue", "shop.public.customers"]),
        ("refunds", ["shop.public.refunds", "shop.mart.revenue"]),
        ("net_orders airflow", ["net_orders"]),
        ("100%", []),
    ],
)
def test_search_looks_at_names_first_then_descriptions_and_columns(sandbox, query, names):
    fill(sandbox)
    assert [card["name"] for card in get(sandbox, "search", query=query)["results"]] == names


def test_a_traced_column_is_drawn_however_wide_its_table(sandbox):
    wide, source = table("wide"), table("source")
    write(sandbox, wide, "schemaMetadata", schema(*(column(f"[version=2.0].[type=int].c{n}") for n in range(500))))
    edges = [column_lineage(field(wide, f"c{n}"), field(source, f"s{n}")) for n in range(500)]
    write(sandbox, wide, "upstreamLineage", upstreams(source, columns=edges))

    graph = get(sandbox, "graph", urn=wide, column="c499")

    assert [(len(node["columns"]), node["moreColumns"]) for node in graph["nodes"]] == [(12, 488)] * 2
    assert [edge["from"] for edge in graph["columnEdges"] if edge["traced"]] == [[source, "s499"]]


def test_the_boxes_of_a_big_trace_start_with_only_their_traced_columns(sandbox):
    store(sandbox, *(derived(table(f"reader_{n}"), HUB, columns=["id", "day"]) for n in range(40)))

    nodes = get(sandbox, "graph", urn=HUB, column="id")["nodes"]

    assert [(node["columns"], node["moreColumns"]) for node in nodes] == [(["day", "id"], 0), *[(["id"], 1)] * 40]


def test_what_is_not_a_urn_or_a_file_of_the_page_is_refused(sandbox):
    paths = ["/api/page/entity?urn=orders", "/page/absent.js", "/page/../routes.py", "/page/vendor/../page.js"]
    assert [call(sandbox, "GET", path).status for path in paths] == [400, 404, 404, 404]


@pytest.mark.parametrize(
    ("name", "query"),
    [("search", {"limit": "-1"}), ("activity", {"runs": "all"}), ("graph", {"expand": '[["sideways", "x"]]'})],
)
def test_a_bad_parameter_is_refused_by_name(sandbox, name, query):
    answer = call(sandbox, "GET", f"/api/page/{name}", urn=HUB, **query)

    assert (answer.status, answer.json()["error"].split()[0]) == (400, *query)


def test_the_layout_library_is_served_with_its_licence(sandbox):
    assert b"dagre.esm.js.LEGAL.txt" in call(sandbox, "GET", "/page/vendor/dagre.esm.js").body
    assert b"Permission is hereby granted" in call(sandbox, "GET", "/page/vendor/dagre.esm.js.LEGAL.txt").body


def test_the_routes_keep_their_released_fields(sandbox):
    fill(sandbox)
    store(sandbox, *consumers(12))
    card = {"urn", "type", "name", "platform", "scope"}
    found, entity = get(sandbox, "search"), get(sandbox, "entity", urn=REVENUE)
    graph, activity = get(sandbox, "graph", urn=HUB), get(sandbox, "activity", urn=REVENUE)

    assert set(found) >= {"total", "counts", "results"}
    assert set(found["results"][0]) >= card
    assert set(entity) >= {*card, "owners", "tags", "glossaryTerms", "stored", "removed", "description"}
    assert set(entity) >= {"properties", "columns", "aspects"}
    assert set(entity["columns"][0]) >= {"name", "type", "description", "sources", "moreSources"}
    assert set(graph["nodes"][0]) >= {*card, "columns", "moreColumns", "moreNeighbours"}
    assert set(graph["columnEdges"][0]) >= {"from", "to", "traced"}
    assert set(activity["runs"][0]) >= {"name", "of", "start", "result", "duration", "attempt"}
    assert set(activity["events"][0]) >= {"time", "entity", "aspect", "change"}
    assert (graph["nodes"][0]["moreNeighbours"], activity["events"][0]["change"]) == (2, "tag add certified")
    assert get(sandbox, "entity", urn=task("net_orders"))["scope"] == "shop_daily"
    assert get(sandbox, "aspect", urn=REVENUE, name="globalTags")["tags"] == [{"tag": "urn:li:tag:certified"}]


def test_each_kind_of_write_shows_in_the_next_answer(sandbox):
    def drawn():
        return {node["label"]: node["columns"] for node in get(sandbox, "graph", urn=HUB)["nodes"]}

    store(sandbox, *consumers(2))
    assert drawn() == {"hub": ["id", "day", "amount"], "reader_000": ["id"], "reader_001": ["id"]}
    store(sandbox, with_columns(HUB, "id"))
    assert drawn() == {"hub": ["id"], "reader_000": ["id"], "reader_001": ["id"]}
    store(sandbox, proposal(table("reader_000"), "status", {"removed": True}))
    assert drawn() == {"hub": ["id"], "reader_001": ["id"]}
    store(sandbox, derived(table("late"), HUB))
    assert drawn() == {"hub": ["id"], "reader_001": ["id"], "late": []}
    assert call(sandbox, "DELETE", entity_path(table("reader_001"))).status == 200
    assert drawn() == {"hub": ["id"], "late": []}


def test_with_a_token_only_the_files_are_open():
    with Sandbox(token="secret") as sandbox:
        assert [call(sandbox, "GET", path).status for path in ("/", "/api/page/search")] == [200, 401]


def test_every_entity_of_the_public_files_can_be_found_opened_and_traced(sandbox):
    load_public(sandbox)
    cards = get(sandbox, "search", query="urn:li:", limit=100_000)["results"]
    assert {card["urn"] for card in cards} >= {urn for urn in sandbox.urns() if not is_removed(sandbox, urn)}

    traced = 0
    for card in cards:
        urn = card["urn"]
        entity = get(sandbox, "entity", urn=urn)
        assert entity["name"]
        assert get(sandbox, "activity", urn=urn)["events"] or not entity["stored"]
        if card["type"] in ("assertion", "dataProcessInstance", "query", "schemaField"):
            continue
        assert card in get(sandbox, "search", query=card["name"], type=card["type"])["results"]
        chosen = next((each for each in entity["columns"] if each["sources"]), {"name": "", "sources": []})
        edges = get(sandbox, "graph", urn=urn, column=chosen["name"])["columnEdges"]
        sources = [edge["from"] for edge in edges if edge["traced"] and edge["to"] == [urn, chosen["name"]]]
        assert sources == [[source["urn"], source["column"]] for source in chosen["sources"]]
        traced += bool(sources)
    assert traced > 20


@pytest.mark.parametrize("heading", ["In a test", "Faults"])
def test_the_examples_of_the_manual(heading):
    exec(example("sandbox.md", heading, "python"), {})
