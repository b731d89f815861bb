import pytest

from airflow_provider_metahub.errors import AuthenticationError, RejectedError, WrongAddressError
from airflow_provider_metahub.model import make_dataset_urn
from airflow_provider_metahub.model.aspects import DatasetProperties, Operation, Status
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.releases import first_release
from airflow_provider_metahub.transport import MetahubClient
from tests.support.pages import shows
from tests.support.wire import ORDERS, described, operation, proposal


@pytest.fixture
def client(catalog):
    with MetahubClient(**catalog.rest) as client:
        yield client


def found(catalog, urns):
    return sorted(urn for urn in urns if catalog.prefix in urn)


def test_one_aspect(catalog, client):
    odd = catalog.own(make_dataset_urn("s3", f"{catalog.prefix}/café 100%?#,(x)"))
    catalog.send(described("é", odd))
    assert client.get_aspect(odd, DatasetProperties) == DatasetProperties(description="é")
    assert client.get_aspect(odd, Status) is None


def test_many_aspects_of_several_entity_types_in_few_requests(catalog, client):
    orders, late, flow = catalog.dataset(), catalog.dataset("t600"), catalog.flow()
    catalog.send(described("a", orders), described("b", late), proposal(flow, "status", {"removed": True}))
    urns = [orders, flow, *(orders.replace("orders", f"t{number}") for number in range(700))]

    assert client.get_aspects(urns, [DatasetProperties, Status]) == {
        orders: {"datasetProperties": DatasetProperties(description="a")},
        late: {"datasetProperties": DatasetProperties(description="b")},
        flow: {"status": Status(removed=True)},
    }
    if catalog.sandbox:
        assert sum(request.path.endswith("/batchGet") for request in catalog.sandbox.requests) == 2


def test_the_latest_timeseries_value(catalog, client):
    orders = catalog.dataset()
    assert client.get_aspect(orders, Operation) is None
    for time, kind in ((1, "INSERT"), (3, "DELETE"), (2, "INSERT")):
        catalog.write(orders, "operation", operation(time, operationType=kind))
    catalog.wait_for(lambda: len(catalog.timeseries(orders, "operation")) == 3)
    assert client.get_aspect(orders, Operation).timestampMillis == 3
    assert client.get_latest_timeseries(orders, Operation, {"operationType": "INSERT"}).timestampMillis == 2


def test_existence(catalog, client):
    catalog.write(orders := catalog.dataset(), "status", {"removed": True})
    assert (client.exists(orders), client.exists(orders, include_soft_deleted=False)) == (True, False)
    assert not client.exists(catalog.dataset("absent"))


def test_search_pages_and_filters(catalog, client):
    platform = catalog.name("db")
    removed, *tables = (catalog.dataset(f"t{number}", platform) for number in range(6))
    staging, other = catalog.dataset("staging", platform, "DEV"), catalog.dataset("other")
    instance = f"urn:li:dataPlatformInstance:(urn:li:dataPlatform:{platform},eu)"
    catalog.send(
        proposal(removed, "status", {"removed": True}),
        *(described("Invoices" if urn == staging else "a", urn) for urn in [*tables, staging, other]),
        proposal(
            staging, "dataPlatformInstance", {"platform": f"urn:li:dataPlatform:{platform}", "instance": instance}
        ),
    )

    shows(catalog, lambda: sorted(client.search(platform=platform, env="prod", page_size=2)), tables)
    shows(catalog, lambda: list(client.search(platform=platform, platform_instance="eu")), [staging])
    shows(catalog, lambda: list(client.search("dataset", "invoices", platform=platform)), [staging])


def test_search_finds_the_environment_of_a_task_and_of_a_container(catalog, client):
    job, new, old, other = catalog.job(), *(catalog.urn("container", name) for name in ("new", "old", "other"))
    properties = {new: {"env": "QA"}, old: {"customProperties": {"instance": "QA"}}, other: {"env": "DEV"}}
    catalog.send(
        *(proposal(urn, "containerProperties", {"name": "a", **more}) for urn, more in properties.items()),
        proposal(job, "dataJobInfo", {"name": "load", "type": {"string": "COMMAND"}, "env": "QA"}),
    )
    shows(catalog, lambda: found(catalog, client.search(["container", "dataJob"], env="qa")), [new, old, job])


def test_search_finds_ingestion_sources_and_their_runs_beside_other_types(catalog, client):
    source, run = catalog.urn("dataHubIngestionSource", "nightly"), catalog.urn("dataHubExecutionRequest", "run")
    catalog.write(source, "dataHubIngestionSourceInfo", {"name": "nightly", "type": "s3", "config": {"recipe": "{}"}})
    catalog.write(run, "dataHubExecutionRequestResult", {"status": "SUCCESS"})
    catalog.write(tag := catalog.urn("tag", "pii"), "tagProperties", {"name": "pii"})
    types = ["dataHubIngestionSource", "dataHubExecutionRequest", "tag"]
    shows(
        catalog,
        lambda: found(catalog, client.search(types, page_size=1 if catalog.sandbox else 20)),
        [run, source, tag],
    )


def test_every_type_of_entity_can_be_searched(catalog, client):
    for entity_type in (name for name in KEY_ASPECTS if first_release(name) <= catalog.release):
        urn = next(client.search(entity_type, page_size=1), None)
        assert urn is None or urn.startswith(f"urn:li:{entity_type}:")


def test_a_graphql_error_raises_although_the_status_is_200(client):
    with pytest.raises(RejectedError, match="the query failed"):
        client.graphql("{ nothing }")


def test_the_config_route_proves_no_token(catalog):
    if not catalog.token:
        pytest.skip("DATAHUB_GMS_TOKEN is not set")
    with MetahubClient(catalog.url, "wrong-token") as client:
        assert client.server_info().release == catalog.release
        with pytest.raises(AuthenticationError):
            client.check_token()


def test_a_wrong_address_is_not_taken_for_an_absent_aspect(sandbox):
    with MetahubClient(f"{sandbox.url}/gms") as client, pytest.raises(WrongAddressError, match="port and path"):
        client.get_aspect(ORDERS, Status)
