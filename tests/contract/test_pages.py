"""What DataHub's pages show of records that were written over plain HTTP."""

from types import SimpleNamespace

import pytest

from tests.support import pages
from tests.support.assertions import assertion_info, assertion_result
from tests.support.catalog import open_catalog
from tests.support.pages import shows
from tests.support.wire import STAMP, column, column_lineage, field, operation, proposal, schema, upstreams


@pytest.fixture(scope="module")
def catalog(played):
    with open_catalog(played) as opened:
        yield opened


@pytest.fixture(scope="module")
def shop(catalog):
    """`load` makes `orders` of `raw`, and `report` is a view of `orders`. Written once, so that lag is paid once."""
    raw, orders, report, gone, absent = map(catalog.dataset, ("raw", "orders", "report", "gone", "absent"))
    load, fetch, dropped, edged = map(catalog.job, ("load", "fetch", "dropped", "edged"))
    ana, pii = catalog.urn("corpuser", "ana"), catalog.urn("tag", "pii")
    links = {"inputDatasets": [raw, gone, absent], "outputDatasets": [orders], "inputDatajobs": [fetch]}
    links["fineGrainedLineages"] = [column_lineage(field(orders, "total"), field(raw, "cents"))]
    edges = {"inputDatasets": [], "outputDatasets": [], "inputDatasetEdges": [{"destinationUrn": report}]}
    view = upstreams(
        orders, columns=[column_lineage(field(report, name), field(orders, "total")) for name in ("max", "sum")]
    )
    logic = {"transforms": [{"queryStatement": {"value": "SELECT 1", "language": "SQL"}}]}
    columns = {raw: "cents", orders: "total", report: "sum"}
    written = catalog.send(
        *(proposal(urn, "schemaMetadata", schema(column(name))) for urn, name in columns.items()),
        *(proposal(urn, "status", {"removed": urn != fetch}) for urn in (gone, dropped, fetch)),
        proposal(load, "dataJobInputOutput", links),
        proposal(edged, "dataJobInputOutput", edges),
        proposal(report, "upstreamLineage", view),
        proposal(load, "dataTransformLogic", logic),
        proposal(load, "ownership", {"owners": [{"owner": ana, "type": "DEVELOPER"}]}),
        proposal(load, "globalTags", {"tags": [{"tag": pii}]}),
    )
    assert written.status == 200, written.body
    return SimpleNamespace(**locals())


def test_a_task_shows_its_inputs_and_outputs(catalog, shop):
    assert pages.inputs_and_outputs(catalog, shop.load) == {
        "inputs": [shop.absent, shop.gone, shop.raw],
        "outputs": [shop.orders],
        "tasks": [shop.fetch],
        "columns": [((shop.raw, "cents"), (shop.orders, "total"))],
    }


def test_an_edge_is_drawn_but_is_not_among_the_inputs(catalog, shop):
    shows(catalog, lambda: pages.lineage(catalog, shop.edged, "UPSTREAM"), [shop.report])
    assert pages.inputs_and_outputs(catalog, shop.edged)["inputs"] == []


def test_a_task_shows_its_owners_tags_and_sql(catalog, shop):
    shown = [[page(catalog, urn) for page in (pages.owners, pages.tags, pages.sql)] for urn in (shop.load, shop.fetch)]
    assert shown == [[[shop.ana], [shop.pii], ["SELECT 1"]], [[], [], []]]


def test_a_dag_lists_its_tasks_even_when_they_are_soft_deleted(catalog, shop):
    present = [shop.edged, shop.fetch, shop.load]
    shows(catalog, lambda: pages.tasks(catalog, catalog.flow(), with_removed=True), [shop.dropped, *present])
    assert pages.tasks(catalog, catalog.flow()) == present


def test_lineage_draws_no_entity_that_is_absent_or_soft_deleted(catalog, shop):
    shows(catalog, lambda: pages.lineage(catalog, shop.load, "UPSTREAM"), [shop.fetch, shop.raw])
    shows(catalog, lambda: pages.lineage(catalog, shop.orders, "UPSTREAM"), [shop.load])
    shows(catalog, lambda: pages.lineage(catalog, shop.orders, "DOWNSTREAM"), [shop.report])


def test_impact_counts_the_steps(catalog, shop):
    shows(
        catalog, lambda: pages.impact(catalog, shop.raw), {shop.load: 1, shop.orders: 2, shop.report: 3, shop.edged: 4}
    )
    shows(catalog, lambda: pages.impact(catalog, shop.report, "UPSTREAM", ["DATASET"]), {shop.orders: 1, shop.raw: 3})


def test_column_impact_follows_tasks_and_views(catalog, shop):
    expected = [(shop.orders, "total"), (shop.report, "max"), (shop.report, "sum")]
    shows(catalog, lambda: pages.column_impact(catalog, shop.raw, "cents"), expected)
    sources = [(shop.orders, "total"), (shop.raw, "cents")]
    assert pages.column_impact(catalog, shop.report, "sum", "UPSTREAM") == sources


def test_browse_counts_what_is_under_each_folder(catalog, shop):
    shows(catalog, lambda: pages.browse(catalog, "DATASET", [catalog.prefix]), {"public": 3})
    shows(catalog, lambda: pages.browse(catalog, "DATA_JOB").get(catalog.flow()), 3)


def test_search_finds_by_name_and_by_filter(catalog, shop):
    shows(catalog, lambda: pages.search(catalog, catalog.prefix, "DATASET"), [shop.orders, shop.raw, shop.report])
    shows(catalog, lambda: pages.search(catalog, "*", tags=[shop.pii]), [shop.load])


def test_runs_show_their_latest_state_and_one_with_no_event_is_hidden(catalog, shop):
    done, running, silent = (catalog.urn("dataProcessInstance", name) for name in ("done", "running", "silent"))
    for time, run in enumerate((done, running, silent), 1):
        catalog.write(run, "dataProcessInstanceProperties", {"name": f"run {time}", "created": STAMP | {"time": time}})
        catalog.write(run, "dataProcessInstanceRelationships", {"parentTemplate": shop.load, "upstreamInstances": []})
    catalog.write(done, "dataProcessInstanceInput", {"inputs": [shop.raw]})
    catalog.write(done, "dataProcessInstanceOutput", {"outputs": [shop.orders]})
    end = {"timestampMillis": 9, "status": "COMPLETE", "result": {"type": "FAILURE", "nativeResultType": "airflow"}}
    for run, event in ((done, end), (done, {}), (running, {})):
        catalog.write(
            run, "dataProcessInstanceRunEvent", {"timestampMillis": 5, "status": "STARTED", "attempt": 2} | event
        )
    newer = {"urn": running, "name": "run 2", "status": "STARTED", "result": None, "inputs": [], "outputs": []}
    older = {"urn": done, "name": "run 1", "status": "COMPLETE", "result": "FAILURE"}
    older |= {"inputs": [shop.raw], "outputs": [shop.orders]}
    shows(catalog, lambda: pages.runs(catalog, shop.load), [newer | {"attempt": 2}, older | {"attempt": 2}])


def test_the_last_update_is_the_latest_change_and_not_the_latest_report(catalog, shop):
    catalog.write(shop.orders, "operation", operation(3000, lastUpdatedTimestamp=1000))
    catalog.write(shop.orders, "operation", operation(2000))
    catalog.wait_for(lambda: len(catalog.timeseries(shop.orders, "operation")) == 2)
    assert (pages.last_update(catalog, shop.orders), pages.last_update(catalog, shop.raw)) == (2000, None)


def test_assertions_show_their_latest_result(catalog, shop):
    failed, unrun, removed, undefined = (catalog.urn("assertion", name) for name in "abcd")
    catalog.send(
        assertion_result(undefined, shop.orders, "FAILURE", 1000),
        proposal(removed, "status", {"removed": True}),
        *(assertion_info(urn, shop.orders) for urn in (removed, failed, unrun)),
        assertion_result(failed, shop.orders, "FAILURE", 2000),
        assertion_result(failed, shop.orders, "SUCCESS", 1000),
    )
    shows(catalog, lambda: pages.assertions(catalog, shop.orders), {failed: "FAILURE", unrun: None})


def test_the_ingestion_history_lists_the_runs_of_each_source(catalog):
    source, name = catalog.urn("dataHubIngestionSource", "nightly"), catalog.name("nightly")
    catalog.write(source, "dataHubIngestionSourceInfo", {"name": name, "type": "postgres", "config": {"recipe": "{}"}})
    runs = []
    for time, status in ((1000, "FAILURE"), (2000, "SUCCESS")):
        run = catalog.urn("dataHubExecutionRequest", status)
        asked = {"task": "CLI Ingestion", "args": {}, "executorId": "__datahub_cli_", "requestedAt": time}
        asked["source"] = {"type": "CLI_INGESTION_SOURCE", "ingestionSource": source}
        catalog.write(run, "dataHubExecutionRequestInput", asked)
        catalog.write(run, "dataHubExecutionRequestResult", {"status": status, "report": "Done"})
        runs.insert(0, {"urn": run, "status": status, "report": "Done", "structuredReport": None})
    expected = {"urn": source, "name": name, "type": "postgres", "recipe": "{}", "runs": runs}
    shows(catalog, lambda: pages.ingestion_history(catalog), [expected])
