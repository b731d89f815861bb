import pytest

from airflow_provider_metahub.errors import ConfigError, InvalidRecordError
from airflow_provider_metahub.events import EventFilter
from airflow_provider_metahub.hooks.connection.lookup import find_connection
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.triggers.readers import own_reader
from tests.delivery.sinks import write_all
from tests.support.records import ORDERS, described, description
from tests.support.tokens import limited
from tests.support.wire import unique_topics
from tests.transport.kafka.target import Target


def scram(hook, broker, registry_url, **extra):
    extra |= {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "SCRAM-SHA-256"}
    login = {"login": broker.user, "password": broker.password}
    return hook(
        "metahub_kafka", host=broker.sasl_bootstrap, **login, extra={"schema_registry_url": registry_url, **extra}
    )


def test_a_rest_connection_gives_an_emitter_a_sink_and_a_client(hook, sandbox):
    rest = hook(host=sandbox.url)
    with pytest.raises(InvalidRecordError):
        rest.emit([{"entityUrn": "nonsense"}, described("emitted")])
    assert description(sandbox) == "emitted"
    with rest.make_sink(mode="sync", max_threads=2) as sink:
        write_all(sink, [described("sunk")])
        assert description(sandbox) == "sunk"
    with rest.make_client() as client:
        assert client.exists(ORDERS)


def test_testing_proves_the_address_and_the_token(hook):
    with Sandbox(token="right-token", base_path="/gms") as sandbox:
        passed, message = hook(host=sandbox.url, password="right-token").test_connection()
        assert passed and "DataHub v1.6.0" in message
        assert sandbox.urns() == []


def test_testing_names_the_privileges_that_a_readers_token_lacks_and_passes(hook, catalog):
    with limited(catalog, role="Reader") as reader:
        passed, message = hook(host=reader.url, password=reader.token).test_connection()
    assert passed and "To write lineage, the token lacks EDIT_ENTITY" in message


def test_one_kafka_connection_writes_and_reads_events(hook, kafka):
    topics = unique_topics("mcp", "mcl")
    with Sandbox(kafka=kafka.bootstrap, topics=topics) as sandbox:
        both_ways = scram(hook, kafka, sandbox.registry_url, topic_routes=topics)
        wanted = EventFilter.of(event_type="MetadataChangeLogEvent_v1", event={"aspectName": "datasetProperties"})
        with own_reader(find_connection("metahub_default"), wanted, None, None) as reader:
            both_ways.emit([described("emitted")])
            assert sandbox.wait_for(reader.read, 120)[0].event.entityUrn == ORDERS
        with both_ways.make_sink(mode="ASYNC") as sink:
            write_all(sink, [described("sunk")])
        sandbox.wait_for(lambda: description(sandbox) == "sunk", 120)
    with pytest.raises(ConfigError, match="Kafka serves no reads"):
        both_ways.make_client()


def test_testing_proves_the_broker_the_topic_and_the_registry(hook, kafka):
    with Target(kafka) as target:
        url, topic = target.sandbox.registry_url, {"proposal_topic": target.topic}
        passed, message = scram(hook, kafka, url, **topic).test_connection()
        assert passed and "3 partition" in message and "id 16" in message
        assert target.messages() == []


def test_get_conn_gives_the_emitter(hook, sandbox):
    with hook(host=sandbox.url).get_conn() as emitter:
        emitter.emit(described("through get_conn"))
    assert description(sandbox) == "through get_conn"
