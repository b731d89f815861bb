"""A gateway that answers 200 in the server's place has stored nothing, and has read nothing."""

import pytest

from airflow_provider_metahub.errors import UnavailableError, WrongAddressError
from airflow_provider_metahub.model import TagsPatch, hard_delete
from airflow_provider_metahub.model.aspects import DatasetProperties, Operation
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter
from airflow_provider_metahub.transport.kafka import KafkaConnection, SchemaRegistry
from airflow_provider_metahub.transport.retries import is_outage
from tests.delivery.sinks import MODES, deliver, saved
from tests.events.mock_server import NOTICES, MockServer
from tests.support.records import ORDERS, described

STORED = 200, {"value": "success"}
READS = {
    "exists": lambda client: client.exists(ORDERS),
    "token": lambda client: client.check_token(),
    "aspect": lambda client: client.get_aspect(ORDERS, DatasetProperties),
    "aspects": lambda client: client.get_aspects([ORDERS], [DatasetProperties]),
    "timeseries": lambda client: client.get_latest_timeseries(ORDERS, Operation),
    "search": lambda client: list(client.search()),
}


@pytest.fixture(params=NOTICES)
def gateway(request):
    with MockServer(lambda _: (200, request.param)) as server:
        yield server


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_a_read_meets_an_outage(gateway, read):
    with MetahubClient(gateway.url, retry_max_times=0) as client, pytest.raises(UnavailableError) as raised:
        read(client)
    assert is_outage(raised.value)


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
@pytest.mark.parametrize("mode", MODES)
def test_a_write_fails_and_is_saved(gateway, mode, endpoint):
    records = [described("a"), TagsPatch(ORDERS).add("pii"), hard_delete(ORDERS)]
    report = deliver(gateway, records, mode=mode, endpoint=endpoint, retry_max_times=0)
    assert (report.total_records_written, len(saved(report))) == (0, 3)


def test_a_schema_is_not_taken_for_unknown(gateway):
    """An event whose schema is unknown is passed over."""
    connection = KafkaConnection(schema_registry_url=gateway.url, client_timeout_seconds=0.1)
    with SchemaRegistry(connection) as registry, pytest.raises(UnavailableError) as raised:
        registry.schema(4)
    assert is_outage(raised.value)


def test_a_page_is_waited_out_only_where_the_address_has_been_right(quick_retries):
    page = 200, "<html>Back soon</html>"
    with MockServer(lambda _: STORED) as server, MetahubRestEmitter(server.url) as emitter:
        server.script += [page, page]
        with pytest.raises(WrongAddressError):
            emitter.emit(described("first"))
        server.requests.clear()
        server.script += [(200, NOTICES[0]), STORED, page]

        emitter.emit(described("second"))
        emitter.emit(described("third"))

    assert [b"second" in request.body for request in server.requests] == [True, True, False, False]
