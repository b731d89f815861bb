import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from airflow_provider_metahub.errors import AuthenticationError, ConfigError, UnavailableError
from airflow_provider_metahub.events import CursorExpiredError, EventFilter, open_reader
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport.kafka import KafkaConnection
from tests.events.mock_server import wait_for
from tests.events.stream import CHANGE_LOG, LONG_AGO, Stream, dataset, framed, log_record, platform_record, tag_change


def reader_of(stream, wanted=None, connection=None, **start):
    source = KafkaConnection(**stream.connection() | (connection or {}))
    return open_reader(source, wanted or EventFilter.of(), topic_routes=stream.routes, **start)


def catch_up(reader):
    events = []
    wait_for(lambda: events.extend(reader.read(0.1)) or reader.caught_up)
    return sorted(event.event.entityUrn for event in events)


def test_starts_at_a_time_resumes_at_a_cursor_and_leaves_no_group(kafka, registry):
    from confluent_kafka.admin import AdminClient

    stream, since = Stream(kafka, registry, partitions=3), datetime.now(UTC) - timedelta(minutes=5)
    stream.send(log_record("old"), timestamp=int(since.timestamp() * 1000) - 1)
    stream.send(log_record("a"), platform_record(tag_change("b")), None, b"junk")
    stream.send(log_record("late but old"), timestamp=int(since.timestamp() * 1000) - 1)

    with reader_of(stream, since=since) as reader:
        assert not reader.caught_up
        assert catch_up(reader) == [dataset("a"), dataset("b")]
        cursor = json.loads(json.dumps(reader.cursor))
    stream.send(log_record("c"), log_record("d"))
    with reader_of(stream, cursor=cursor) as reader:
        assert catch_up(reader) == [dataset("c"), dataset("d")]
        stream.send(log_record("e"))
        assert wait_for(reader.read)[0].event.entityUrn == dataset("e")

    admin = AdminClient({"bootstrap.servers": kafka.bootstrap})
    assert "metahub-reader" not in {group.group_id for group in admin.list_consumer_groups().result().valid}


def test_an_expired_cursor_fails_loudly(stream):
    from confluent_kafka import TopicPartition
    from confluent_kafka.admin import AdminClient

    with reader_of(stream) as reader:
        assert catch_up(reader) == []
    stream.send(log_record("lost"), log_record("kept"))
    admin = AdminClient({"bootstrap.servers": stream.broker.bootstrap})
    for deleted in admin.delete_records([TopicPartition(stream.routes["mcl"], 0, 1)]).values():
        deleted.result()

    with reader_of(stream, cursor=reader.cursor) as again, pytest.raises(CursorExpiredError, match="from 1 to 2"):
        again.read()


def test_a_registry_outage_skips_nothing(stream):
    stream.send(log_record("a"), log_record("b"))
    stream.registry.down = True

    with reader_of(stream, connection={"client_timeout_seconds": 0.5}, since=LONG_AGO) as reader:
        with pytest.raises(UnavailableError):
            catch_up(reader)
        stream.registry.down = False
        assert catch_up(reader) == [dataset("a"), dataset("b")]


@pytest.mark.parametrize("older", [False, True])
def test_a_wrong_registry_address_is_told_from_an_unknown_schema(stream, older):
    stream.send(b"\0\0\0\1\0junk")

    with Sandbox(older=older) as sandbox:
        wrong, right = ({"schema_registry_url": url} for url in (sandbox.url, sandbox.registry_url))
        with (
            reader_of(stream, connection=wrong, since=LONG_AGO) as reader,
            pytest.raises(ConfigError, match="point at"),
        ):
            catch_up(reader)
        with reader_of(stream, connection=right, since=LONG_AGO) as reader:
            assert catch_up(reader) == []


def test_catches_up_past_transaction_markers(stream):
    from confluent_kafka import Producer

    producer = Producer({"bootstrap.servers": stream.broker.bootstrap, "transactional.id": f"t{time.time_ns()}"})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(stream.routes["mcl"], framed(log_record("a")))
    producer.commit_transaction(60)
    wait_for(lambda: stream.broker.end_offsets(stream.routes["mcl"]) == {0: 2})

    with reader_of(stream, since=LONG_AGO) as reader:
        assert catch_up(reader) == [dataset("a")]


def test_reads_a_message_larger_than_its_queue(stream):
    stream.routes["mcl"] = stream.broker.topic("large", config={"max.message.bytes": 8_000_000})
    stream.send(log_record("a", value={"description": "x" * 5_000_000}), log_record("b"))

    with reader_of(stream, since=LONG_AGO) as reader:
        assert catch_up(reader) == [dataset("a"), dataset("b")]


def test_a_missing_topic_is_named_and_the_others_are_read(stream, caplog):
    stream.routes["mcl_timeseries"] = "misspelt"
    stream.send(log_record("a"))

    with reader_of(stream, since=LONG_AGO) as reader:
        assert catch_up(reader) == [dataset("a")]
    assert "misspelt does not exist" in caplog.text


def test_reads_with_an_oauth_token(stream):
    settings = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
    settings["oauth_cb"] = "tests.support.services:oauth_token"
    stream.send(log_record("a"))

    secured = {"bootstrap": stream.broker.sasl_bootstrap, "consumer_config": settings}
    with reader_of(stream, connection=secured, since=LONG_AGO) as reader:
        assert catch_up(reader) == [dataset("a")]


def test_a_wrong_password_is_not_taken_for_an_outage(stream, monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.events.kafka.consumer.TIMEOUT_SECONDS", 1)
    settings = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN"}
    settings |= {"sasl.username": stream.broker.user, "sasl.password": "mistyped"}

    def refusal():
        try:
            reader.read()
        except UnavailableError:  # On a busy machine the handshake can outlast the shortened timeout.
            return None
        except AuthenticationError as error:
            return str(error)

    with reader_of(
        stream, connection={"bootstrap": stream.broker.sasl_bootstrap, "consumer_config": settings}
    ) as reader:
        assert "mistyped" not in wait_for(refusal)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"cursor": {"version": 2}}, "format version 2"),
        ({"cursor": {"version": 1, "source": "http", "since_ms": 0}}, "made by reading http"),
        ({"cursor": "abc"}, "Not an event cursor"),
        ({"since": datetime(2024, 1, 1)}, "time zone"),
        ({"topic_routes": {"pe": "events"}}, "None of the topics events carries MetadataChangeLogEvent_v1"),
        ({"topic_routes": {"mlc": "events"}}, "Unknown topic route 'mlc'"),
    ],
)
def test_a_bad_start_is_refused_before_connecting(start, message):
    with pytest.raises(ConfigError, match=message):
        open_reader(KafkaConnection(), EventFilter.of(CHANGE_LOG), **start)
