import json
import signal
import threading

import fastavro
import pytest

from airflow_provider_metahub.errors import (
    AuthenticationError,
    ConfigError,
    DeliveryError,
    InvalidRecordError,
    RejectedError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.model import to_proposals
from airflow_provider_metahub.model.avro import avro_schema
from airflow_provider_metahub.transport import Deadline, MetahubKafkaEmitter
from scripts.servers.processes import free_ports
from tests.events.mock_server import MockServer
from tests.support.records import ORDERS, described
from tests.transport.kafka.target import Target, histories_of, numbered

SNAPSHOT = {
    "proposedSnapshot": {
        "com.linkedin.pegasus2avro.metadata.snapshot.DatasetSnapshot": {
            "urn": ORDERS,
            "aspects": [
                {"com.linkedin.pegasus2avro.common.Status": {"removed": False}},
                {"com.linkedin.pegasus2avro.dataset.DatasetProperties": {"description": "a"}},
            ],
        }
    }
}


def test_an_entity_keeps_one_partition_and_its_order(target):
    records = numbered(range(300))
    with target.emitter() as emitter:
        emitter.emit_all(records)
    assert target.histories() == histories_of(records)
    places = {(message.key().decode(), message.partition()) for message in target.messages()}
    assert sorted(urn for urn, _ in places) == sorted(histories_of(records))
    assert {message.value()[:5] for message in target.messages()} == {b"\0\0\0\0\x10"}


def test_a_snapshot_is_split_and_called_back_once(target):
    calls = []
    with target.emitter() as emitter:
        emitter.emit(SNAPSHOT, lambda *call: calls.append(call))
    assert calls == [(None, "success")]
    assert [record["aspectName"] for record in target.records()] == ["status", "datasetProperties"]


def test_a_failure_without_a_callback_is_raised_after_the_good_records(target):
    with target.emitter() as emitter:
        with pytest.raises(InvalidRecordError) as raised:
            emitter.emit_all([{"entityUrn": "nonsense"}, described("x" * 6_000_000), described("good")])
        assert "6,000," in raised.value.__notes__[0]
        emitter.emit(described("x" * 6_000_000))
        with pytest.raises(RejectedError, match="datasetProperties of urn:li:dataset"):
            emitter.flush()
    assert target.histories() == {ORDERS: ["good"]}


def test_a_callback_may_emit_and_threads_may_share_the_emitter(target):
    with target.emitter() as emitter:

        def write(start):
            for record in numbered(range(start, start + 50), 1000):
                emitter.emit(record, lambda *_, urn=record.entityUrn: emitter.emit(described("again", urn)))

        threads = [threading.Thread(target=write, args=[start]) for start in (0, 50, 100)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    assert sorted(target.histories().values()) == sorted([str(number), "again"] for number in range(150))


def test_deliver_hands_back_what_its_deadline_left_and_then_works_again(target):
    proposals = [to_proposals(record)[0] for record in numbered(range(3))]
    with target.emitter() as emitter:
        with target.sandbox.faults.status(503):
            failures = emitter.deliver(proposals, Deadline(0.3))
        assert [failure.proposal for failure in failures] == proposals
        assert all(isinstance(failure.error, UnavailableError) for failure in failures)
        assert emitter.deliver(proposals, Deadline(120)) == []
    assert len(target.messages()) == 3


def test_an_absent_broker_is_named(target):
    nobody = f"127.0.0.1:{free_ports(1)[0]}"
    with (
        target.emitter({"bootstrap": nobody}, retry_deadline_sec=5) as emitter,
        pytest.raises(UnavailableError, match=f"Kafka at {nobody}"),
    ):
        emitter.emit_all([described("a")])


def test_a_missing_topic_is_named(kafka):
    settings = {"topic.metadata.propagation.max.ms": 0}
    connection = {"bootstrap": kafka.bootstrap, "producer_config": settings}
    with MockServer(
        lambda _: (200, {"id": 1, "schema": json.dumps(avro_schema("MetadataChangeProposal"))})
    ) as registry:
        connection["schema_registry_url"] = registry.url
        emitter = MetahubKafkaEmitter(connection=connection, topic_routes={"MetadataChangeProposal": "absent"})
        with emitter, pytest.raises(WrongAddressError, match="has no topic absent"):
            emitter.emit_all([described("a")])


def test_a_misspelt_setting_is_refused_at_once():
    with pytest.raises(ConfigError, match=r"No such configuration property: \"lingr\.ms\""):
        MetahubKafkaEmitter(connection={"bootstrap": "127.0.0.1:1", "producer_config": {"lingr.ms": 1}})


@pytest.mark.parametrize("settings", [{"acks": 1}, {"enable.idempotence": False}])
def test_weaker_settings_still_send_one_request_at_a_time(target, settings):
    with target.emitter({"producer_config": settings}) as emitter:
        emitter.emit(described("a"))
    assert emitter.config.connection.producer_settings()["max.in.flight.requests.per.connection"] == 1
    assert target.histories() == {ORDERS: ["a"]}


@pytest.mark.parametrize("auto_register", [True, False])
def test_a_read_only_registry_is_never_written_to(kafka, auto_register):
    with Target(kafka, registry_read_only=True) as target:
        with target.emitter({"schema_registry_config": {"auto.register.schemas": auto_register}}) as emitter:
            emitter.emit(described("a"))
        assert [request.method for request in target.sandbox.requests] == ["GET"]
        assert target.histories() == {ORDERS: ["a"]}


def test_the_oldest_registry_gives_its_id_in_answer_to_a_registration(kafka):
    with Target(kafka, older=True) as target:
        with target.emitter() as emitter:
            emitter.emit(described("a"))
        assert target.messages()[0].value()[:5] == bytes(5)


def test_a_topic_that_the_registry_does_not_know_is_named(target):
    with (
        target.emitter(topic_routes={"MetadataChangeProposal": "other"}) as emitter,
        pytest.raises(WrongAddressError, match=r"no schema for other; check .* 'topic_routes'"),
    ):
        emitter.emit_all([described("a")])


def test_messages_follow_an_older_servers_schema_and_drop_no_condition(target):
    schema = avro_schema("MetadataChangeProposal")
    del schema["fields"][-1]
    del schema["fields"][-1]["type"][1]["fields"][2:]
    schema["fields"][4]["type"]["symbols"].remove("CREATE_ENTITY")
    stamped = described("a", systemMetadata={"lastObserved": 5, "runId": "run", "pipelineName": "newer"})
    unfit = [described("b", headers={"If-Version-Match": "1"}), described("c", changeType="CREATE_ENTITY")]
    errors = []
    with (
        MockServer(lambda _: (200, {"id": 7, "schema": json.dumps(schema)})) as registry,
        target.emitter({"schema_registry_url": registry.url}) as emitter,
    ):
        for record in [*unfit, stamped]:
            emitter.emit(record, lambda error, _: errors.append(type(error)))
    assert errors == [RejectedError, RejectedError, type(None)]
    [record] = target.records(fastavro.parse_schema(schema))
    assert record["systemMetadata"] == {"lastObserved": 5, "runId": "run"}


def test_a_topic_of_other_records_is_not_written_to(target):
    with (
        MockServer(lambda _: (200, {"id": 7, "schema": json.dumps(avro_schema("MetadataChangeLog"))})) as registry,
        target.emitter({"schema_registry_url": registry.url}) as emitter,
        pytest.raises(WrongAddressError, match="MetadataChangeLog, not proposals"),
    ):
        emitter.emit_all([described("a")])
    assert target.messages() == []


def test_the_registry_takes_a_login_and_a_second_address(kafka):
    with Target(kafka, registry_auth="reader:registry-secret") as target:
        urls = f"http://127.0.0.1:{free_ports(1)[0]},{target.sandbox.registry_url}"
        login = {"basic.auth.user.info": "reader:registry-secret"}
        with target.emitter({"schema_registry_url": urls, "schema_registry_config": login}) as emitter:
            emitter.emit(described("a"))
        with target.emitter() as emitter, pytest.raises(AuthenticationError, match=r"schema registry .* login"):
            emitter.emit_all([described("b")])
        assert target.histories() == {ORDERS: ["a"]}


def test_proposals_of_one_kind_share_neither_metadata_nor_headers(target):
    variants = [{}, {"systemMetadata": {"runId": "a"}}, {"systemMetadata": {"runId": "b"}}, {"headers": {"k": "v"}}]
    with target.emitter() as emitter:
        emitter.emit_all(described("é" * 40**place, **fields) for place, fields in enumerate(variants))
        emitter.emit(described(""))
    found = [((one["systemMetadata"] or {}).get("runId"), one["headers"]) for one in target.records()]
    assert found == [(None, None), ("a", None), ("b", None), (None, {"k": "v"}), (None, None)]
    assert list(map(len, target.histories()[ORDERS])) == [1, 40, 1600, 64000, 0]


def test_an_interrupt_while_the_client_logs_stays_an_interrupt(target, monkeypatch):
    emitter = target.emitter({"bootstrap": f"127.0.0.1:{free_ports(1)[0]}"})

    def interrupt(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("airflow_provider_metahub.transport.kafka.errors.ClientLog.log", interrupt)
    with pytest.raises(KeyboardInterrupt), emitter:
        emitter.emit(described("a"), lambda *_: None)


def test_an_interrupted_close_still_calls_back_and_nothing_is_taken_afterwards(target):
    errors = []
    emitter = target.emitter({"bootstrap": f"127.0.0.1:{free_ports(1)[0]}"})
    emitter.emit(described("a"), lambda error, _: errors.append(error))
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(2, signal.raise_signal, [signal.SIGUSR1]).start()
        emitter.close()
    signal.signal(signal.SIGUSR1, before)
    emitter.close()
    assert [type(error) for error in errors] == [DeliveryError]
    with pytest.raises(DeliveryError, match="closed"):
        emitter.emit(described("b"))
