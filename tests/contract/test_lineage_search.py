"""`upstream` and `downstream`, which rest on the server's lineage search."""

import pytest

from airflow_provider_metahub.transport import MetahubClient
from tests.support import pages, wire
from tests.support.catalog import open_catalog
from tests.support.tokens import limited
from tests.support.wire import field

VIEWS = [f"view{number}" for number in range(5)]


@pytest.fixture(scope="module")
def graph(played):
    """raw > load > orders > five views, the first of them > chart > dashboard. Another view is soft-deleted."""
    with open_catalog(played) as catalog:
        urns = {name: catalog.dataset(name) for name in ("raw", "orders", "removed", *VIEWS)}
        raw, orders, stamps = urns["raw"], urns["orders"], {"created": wire.STAMP, "lastModified": wire.STAMP}
        urns |= {kind: catalog.own(f"urn:li:{kind}:(looker,{catalog.prefix})") for kind in ("chart", "dashboard")}
        urns["load"], info = catalog.job(), {"title": "t", "description": "", "lastModified": stamps}
        columns = [wire.column_lineage(field(orders, name), field(raw, "a")) for name in ("b", "c")]
        records = [wire.described("", urn) for urn in (raw, orders)]
        edges = {"inputDatasets": [raw], "outputDatasets": [orders], "fineGrainedLineages": columns}
        records.append(wire.proposal(urns["load"], "dataJobInputOutput", edges))
        for name in (*VIEWS, "removed"):
            own = [wire.column_lineage(field(urns[name], "d"), field(orders, "b"))] if name == "view0" else []
            records.append(wire.proposal(urns[name], "upstreamLineage", wire.upstreams(orders, columns=own)))
        records.append(wire.proposal(urns["removed"], "status", {"removed": True}))
        records.append(wire.proposal(urns["chart"], "chartInfo", info | {"inputs": [{"string": urns["view0"]}]}))
        records.append(
            wire.proposal(urns["chart"], "inputFields", {"fields": [{"schemaFieldUrn": field(urns["view0"], "d")}]})
        )
        records.append(wire.proposal(urns["dashboard"], "dashboardInfo", info | {"charts": [urns["chart"]]}))
        assert catalog.send(*records).status == 200
        catalog.wait_for(lambda: pages.impact(catalog, raw).keys() == {*urns.values()} - {raw, urns["removed"]})
        with limited(catalog) as reader, MetahubClient(**reader.rest) as client:
            yield client, urns


def named(found, urns):
    found, names = list(found), {urn: name for name, urn in urns.items()}
    assert len(found) == len(set(found))
    return {names[one.urn]: one.degree for one in found}


@pytest.mark.parametrize("page_size", [2, 500])
@pytest.mark.parametrize("depth", [None, 1, 2, 3, 4])
def test_downstream_of_a_dataset(graph, depth, page_size):
    client, urns = graph
    everything = {"load": 1, "orders": 2, **dict.fromkeys(VIEWS, 3), "chart": 4, "dashboard": 5}

    found = named(client.downstream(urns["raw"], depth=depth, page_size=page_size), urns)

    assert found == {name: degree for name, degree in everything.items() if degree <= (depth or 5)}


def test_upstream_of_a_dataset_and_both_sides_of_a_task(graph):
    client, urns = graph
    assert named(client.upstream(urns["view1"]), urns) == {"orders": 1, "load": 2, "raw": 3}
    assert named(client.upstream(urns["load"]), urns) == {"raw": 1}
    assert named(client.downstream(urns["load"], depth=1), urns) == {"orders": 1}


def test_a_column_leads_to_columns(graph):
    client, urns = graph
    fields = {
        name: field(urns[table], name) for table, name in map(str.split, ("raw a", "orders b", "orders c", "view0 d"))
    }

    assert named(client.downstream(urns["raw"], column="a", page_size=1), fields) == {"b": 1, "c": 1, "d": 2}
    assert named(client.downstream(fields["a"], depth=1), fields) == {"b": 1, "c": 1}
    assert named(client.upstream(urns["view0"], column="d"), fields) == {"b": 1, "a": 2}
    assert named(client.downstream(urns["orders"], column="c"), fields) == {}


def test_what_is_unknown_has_no_lineage_and_bad_arguments_are_refused_at_once(graph):
    client, urns = graph
    assert list(client.downstream(urns["raw"].replace("raw", "absent"))) == []
    for arguments in ({"column": "a"}, {"depth": 0}, {"page_size": 0}):
        with pytest.raises(ValueError, match=r"only a dataset|at least 1"):
            client.upstream(urns["load"], **arguments)
