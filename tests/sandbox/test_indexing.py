"""An index that lags behind writes."""

from tests.support import pages
from tests.support.catalog import open_catalog
from tests.support.wire import operation, proposal, upstreams


def test_search_lineage_and_timeseries_lag_and_aspects_do_not(monkeypatch):
    def shown():
        found = pages.search(catalog, "*", "DATASET"), pages.lineage(catalog, raw, "DOWNSTREAM")
        return *found, catalog.timeseries(orders, "operation")

    with open_catalog("1.6", index_lag_seconds=3600) as catalog:
        orders, raw = catalog.dataset(), catalog.dataset("raw")
        catalog.send(proposal(orders, "upstreamLineage", upstreams(raw)), proposal(orders, "operation", operation(1)))
        assert (catalog.exists(orders), shown()) == (True, ([], [], []))

        monkeypatch.setattr("airflow_provider_metahub.sandbox.indexing.now_ms", lambda: 2**62)
        assert shown() == ([orders], [orders], [operation(1)])
        catalog.call("POST", "/entities", {"urn": orders}, action="delete")
        assert shown() == ([], [], [])
