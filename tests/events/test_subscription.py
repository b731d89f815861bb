"""What waiting cannot cure stops every reader of events at once, as it stops a producer."""

import threading
from contextlib import contextmanager

import pytest

from airflow_provider_metahub.actions import ActionPipeline
from airflow_provider_metahub.errors import AuthenticationError, WrongAddressError
from airflow_provider_metahub.events import EventFilter, open_reader
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport.kafka import KafkaConnection
from tests.transport.kafka.test_security import way_in
from tests.transport.test_tls import certified

PATIENCE_SECONDS = 30
TROUBLES = {
    "untrusted": ("mutual TLS", {"ssl__ca__location": None}, WrongAddressError, "certificate verify failed"),
    "no certificate": (
        "mutual TLS",
        {"ssl__certificate__location": None, "ssl__key__location": None},
        WrongAddressError,
        "TLS with Kafka",
    ),
    "wrong password": ("SCRAM-SHA-256", {"sasl__password": "not-the-one"}, AuthenticationError, "refused the login"),
}


@pytest.fixture(params=TROUBLES.values(), ids=TROUBLES)
def trouble(request, stream, monkeypatch):
    """A connection, and what using it must raise."""
    monkeypatch.setattr("airflow_provider_metahub.events.kafka.consumer.TIMEOUT_SECONDS", 2)
    way, changes, error, words = request.param
    access = way_in(stream.broker, way, **changes)
    connection = stream.connection() | {"bootstrap": access["bootstrap"], "consumer_config": access["producer_config"]}
    return connection, pytest.raises(error, match=words)


@contextmanager
def pipeline_of(source, tmp_path, **more):
    """It is stopped after a while, so that one which waits for ever fails its test."""
    config = {"name": "p", "source": source, "action": {"type": "hello_world"}}
    with ActionPipeline.create(config | {"options": {"failed_events_dir": str(tmp_path)}, **more}) as pipeline:
        timer = threading.Timer(PATIENCE_SECONDS, pipeline.stop)
        timer.start()
        try:
            yield pipeline
        finally:
            timer.cancel()


def test_a_reader_of_kafka(stream, trouble):
    connection, raises = trouble
    with open_reader(KafkaConnection(**connection), EventFilter.of(), topic_routes=stream.routes) as reader, raises:
        reader.read()


def test_an_action_pipeline_on_kafka(stream, trouble, tmp_path):
    connection, raises = trouble
    source = {"type": "kafka", "config": {"connection": connection, "topic_routes": stream.routes}}
    with pipeline_of(source, tmp_path) as pipeline, raises:
        pipeline.run()


def test_an_action_pipeline_over_http(tmp_path):
    with (
        Sandbox(tls=certified()) as sandbox,
        pipeline_of({"type": "http"}, tmp_path, datahub={"server": sandbox.url}) as pipeline,
        pytest.raises(WrongAddressError, match="is not trusted"),
    ):
        pipeline.run()
