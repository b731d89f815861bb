"""Scrolling through search results, over GraphQL and over Rest.li."""

from types import SimpleNamespace

import pytest

from tests.support.catalog import open_catalog
from tests.support.wire import described, proposal

SCROLL = """query ($input: ScrollAcrossEntitiesInput!) {
  page: scrollAcrossEntities(input: $input) { nextScrollId searchResults { entity { urn } } }
}"""


@pytest.fixture(scope="module")
def catalog(played):
    with open_catalog(played) as opened:
        yield opened


@pytest.fixture(scope="module")
def shop(catalog):
    orders, removed, lake = catalog.dataset(), catalog.dataset("removed"), catalog.dataset("lake", "s3", "DEV")
    job, folder = catalog.job(), catalog.urn("container", "folder")
    tag, source = catalog.urn("tag", "pii"), catalog.urn("dataHubIngestionSource", "nightly")
    catalog.send(
        proposal(removed, "status", {"removed": True}),
        described("Paid invoices", orders),
        described("Files", lake),
        proposal(job, "dataJobInfo", {"name": "load", "type": {"string": "COMMAND"}, "env": "PROD"}),
        proposal(job, "globalTags", {"tags": [{"tag": tag}]}),
        proposal(folder, "containerProperties", {"name": "folder", "customProperties": {"env": "PROD"}}),
        proposal(source, "dataHubIngestionSourceInfo", {"name": "nightly", "type": "s3", "config": {"recipe": "{}"}}),
    )
    own = {"field": "urn", "values": [orders, removed, lake, job, folder, source]}
    catalog.wait_for(lambda: len(scroll(catalog, own)[0]) == 4 and restli(catalog, own)["entities"])
    return SimpleNamespace(**locals())


def scroll(catalog, *criteria, **given):
    page = catalog.graphql(SCROLL, input={"query": "*", "orFilters": [{"and": criteria}], **given})["page"]
    return sorted(result["entity"]["urn"] for result in page["searchResults"]), page["nextScrollId"]


def restli(catalog, *criteria, **given):
    body = {"entities": ["dataHubIngestionSource"], "input": "*", "keepAlive": "5m", "count": 10}
    body["filter"] = {"or": [{"and": [{"condition": "EQUAL", **one} for one in criteria]}]}
    return catalog.call("POST", "/entities", body | given, action="scrollAcrossEntities").json()["value"]


def test_a_full_page_has_a_next_id_even_when_nothing_follows(catalog, shop):
    pages, scroll_id = [], None
    for _ in range(3):
        page, scroll_id = scroll(catalog, shop.own, count=2, scrollId=scroll_id)
        pages.append(page)
    assert (sorted(pages[0] + pages[1]), pages[2], scroll_id) == (
        [shop.folder, shop.job, shop.orders, shop.lake],
        [],
        None,
    )


@pytest.mark.parametrize(
    ("criterion", "given", "names"),
    [
        ({"field": "removed", "values": ["true"]}, {"searchFlags": {"includeSoftDeleted": True}}, ["removed"]),
        ({"field": "platform.keyword", "values": ["urn:li:dataPlatform:s3"]}, {}, ["lake"]),
        ({"field": "origin", "values": ["PROD"]}, {}, ["job", "orders"]),
        ({"field": "origin", "values": ["PROD"], "negated": True}, {"types": ["DATASET"]}, ["lake"]),
        ({"field": "env", "values": ["PROD"]}, {"types": ["DATASET"]}, ["orders"]),
        ({"field": "customProperties", "values": ["env=PROD"]}, {}, ["folder"]),
        ({"field": "tags", "condition": "EXISTS"}, {}, ["job"]),
        ({"field": "platformInstance", "condition": "EXISTS"}, {}, []),
        (None, {"query": "PAID invoices"}, ["orders"]),
    ],
)
def test_filters(catalog, shop, criterion, given, names):
    found, _ = scroll(catalog, shop.own, *filter(None, [criterion]), **given)
    assert found == [getattr(shop, name) for name in names]


def test_graphql_fails_on_an_ingestion_source_that_restli_finds(catalog, shop):
    given = {"query": "*", "types": ["INGESTION_SOURCE"], "orFilters": [{"and": [shop.own]}]}
    assert catalog.call("POST", "/api/graphql", {"query": SCROLL, "variables": {"input": given}}).json()["errors"]
    first = restli(catalog, shop.own, count=1)
    last = restli(catalog, shop.own, count=1, scrollId=first["scrollId"])
    assert ([one["entity"] for one in first["entities"]], last["entities"], "scrollId" in last) == (
        [shop.source],
        [],
        False,
    )
