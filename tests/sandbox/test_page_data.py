"""The data behind the page, with no browser."""

import pytest

from airflow_provider_metahub.model.files import read_records
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.sandbox.shop import fill, table
from tests.support.manual import example
from tests.support.needs import shared
from tests.support.wire import call, column, column_lineage, field, schema, upstreams, write


def get(sandbox, name, **query):
    answer = call(sandbox, "GET", f"/api/page/{name}", **query)
    assert answer.status == 200, answer.body
    return answer.json()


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


def test_what_is_not_a_urn_or_a_file_of_the_page_is_refused(sandbox):
    paths = ["/api/page/entity?urn=orders", "/page/absent.js", "/page/../routes.py"]
    assert [call(sandbox, "GET", path).status for path in paths] == [400, 404, 404]


def test_with_a_token_only_the_files_are_open():
    with Sandbox(token="secret") as sandbox:
        assert [call(sandbox, "GET", path).status for path in ("/", "/api/page/search")] == [200, 401]


@pytest.mark.parametrize(
    "name", ["bootstrap_mce", "airflow_v2_sqlite_operator", "dbt_enabled_with_schemas_mces_golden"]
)
def test_every_entity_of_a_public_file_can_be_shown(sandbox, name):
    with MetahubRestEmitter(sandbox.url) as emitter, shared(f"data/public/metadata/{name}.json").open("rb") as file:
        emitter.emit_all(proposal for record in read_records(file) for proposal in record)

    found = get(sandbox, "search")["results"]

    assert {card["urn"] for card in found} >= set(sandbox.urns("dataset"))
    assert sum(len(get(sandbox, "graph", urn=card["urn"])["edges"]) for card in found) > 0
    assert all(get(sandbox, "entity", urn=card["urn"])["name"] for card in found)
    assert all(get(sandbox, "activity", urn=urn)["events"] for urn in sandbox.urns("dataset"))


@pytest.mark.parametrize("heading", ["In a test", "Faults"])
def test_the_examples_of_the_manual(heading):
    exec(example("sandbox.md", heading, "python"), {})
