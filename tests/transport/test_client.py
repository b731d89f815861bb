import pytest

from airflow_provider_metahub.errors import AuthenticationError, RejectedError, WrongAddressError
from airflow_provider_metahub.model import Proposal, make_data_flow_urn, make_dataset_urn, soft_delete
from airflow_provider_metahub.model.aspects import DataFlowInfo, DatasetProperties, Operation, Status
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter
from tests.support.records import ORDERS, described, table

ODD = make_dataset_urn("s3", "lake/café 100%?#,(x)")
FLOW = make_data_flow_urn("airflow", "daily")


@pytest.fixture
def client(sandbox):
    with MetahubClient(sandbox.url) as client:
        yield client


@pytest.fixture
def write(sandbox):
    with MetahubRestEmitter(sandbox.url) as emitter:
        yield lambda *records: emitter.emit_all(records)


def test_one_aspect(client, write):
    write(described("é", ODD))
    assert client.get_aspect(ODD, DatasetProperties) == DatasetProperties(description="é")
    assert client.get_aspect(ODD, Status) is None


def test_many_aspects_of_several_entity_types_in_few_requests(sandbox, client, write):
    write(described("a"), described("b", table(600)), Proposal.of(FLOW, DataFlowInfo(name="daily")), soft_delete(FLOW))
    sandbox.requests.clear()

    found = client.get_aspects([ORDERS, FLOW, *map(table, range(700))], [DatasetProperties, Status])

    assert found == {
        ORDERS: {"datasetProperties": DatasetProperties(description="a")},
        table(600): {"datasetProperties": DatasetProperties(description="b")},
        FLOW: {"status": Status(removed=True)},
    }
    assert len(sandbox.requests) == 2


def test_the_latest_timeseries_value(client, write):
    def operation(time, kind):
        return Operation(timestampMillis=time, lastUpdatedTimestamp=time, operationType=kind)

    assert client.get_aspect(ORDERS, Operation) is None
    write(*(Proposal.of(ORDERS, operation(*one)) for one in [(1, "INSERT"), (3, "DELETE"), (2, "INSERT")]))
    assert client.get_aspect(ORDERS, Operation) == operation(3, "DELETE")
    assert client.get_latest_timeseries(ORDERS, Operation, {"operationType": "INSERT"}) == operation(2, "INSERT")


def test_existence(client, write):
    write(soft_delete(ORDERS))
    assert (client.exists(ORDERS), client.exists(ORDERS, include_soft_deleted=False)) == (True, False)
    assert not client.exists(ODD)


def test_search_pages_and_filters(sandbox, client, write):
    staging = make_dataset_urn("postgres", "shop.public.orders", "DEV")
    write(*(described("a", urn) for urn in [*map(table, range(25)), ODD, staging]), soft_delete(table(0)))
    sandbox.requests.clear()

    assert sorted(client.search(platform="postgres", env="prod", page_size=10)) == sorted(map(table, range(1, 25)))
    assert len(sandbox.requests) == 3
    assert list(client.search("dataset", "orders")) == [staging]


def test_a_graphql_error_raises_although_the_status_is_200(client):
    with pytest.raises(RejectedError, match="the query failed"):
        client.graphql("{ nothing }")


def test_the_config_route_proves_no_token():
    with Sandbox(token="right-token") as sandbox, MetahubClient(sandbox.url, "wrong-token") as client:
        assert client.server_info().version == "v1.6.0"
        with pytest.raises(AuthenticationError):
            client.check_token()


def test_a_wrong_address_is_not_taken_for_an_absent_aspect(sandbox):
    with MetahubClient(f"{sandbox.url}/gms") as client, pytest.raises(WrongAddressError, match="port and path"):
        client.get_aspect(ORDERS, Status)
