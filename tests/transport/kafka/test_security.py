"""Logins and TLS on the real broker, with the official SDK as the reader."""

import json
import logging

import pytest

from airflow_provider_metahub.errors import AuthenticationError, ConfigError, WrongAddressError
from airflow_provider_metahub.transport.kafka import KafkaConnection, KafkaEmitterConfig
from tests.delivery.sinks import write_all
from tests.support.needs import shared
from tests.support.official import run_official_python
from tests.support.records import ORDERS, described
from tests.support.services import oauth_token

CALLBACK = "tests.support.services:oauth_token"
WAYS_IN = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "mutual TLS"]

DECODE = """
import json, sys
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext
from datahub.emitter.mcp import MetadataChangeProposalWrapper as Wrapper
from datahub.ingestion.source.file import _from_obj_for_file
from datahub.metadata.schema_classes import MetadataChangeProposalClass

bootstrap, registry, topic, rounds = sys.argv[1:]
sent = [_from_obj_for_file(record) for record in json.load(sys.stdin)] * int(rounds)
decode = AvroDeserializer(SchemaRegistryClient({"url": registry}), return_record_name=True)
consumer = Consumer({"bootstrap.servers": bootstrap, "group.id": "official", "enable.auto.commit": False})
consumer.assign([TopicPartition(topic, number, 0) for number in range(3)])

def meaning(proposal):
    typed = proposal if isinstance(proposal, Wrapper) else Wrapper.try_from_mcpc(proposal)
    obj = (typed.make_mcp() if typed else proposal).to_obj()
    obj["aspect"]["value"] = json.loads(obj["aspect"]["value"])
    return obj

expected, found = {}, {}
for record in sent:
    if record.changeType == "PATCH":
        # The SDK's patch builders set this, and its file reader forgets it.
        record.aspect.contentType = "application/json-patch+json"
    expected.setdefault(record.entityUrn, []).append(meaning(record))
    message = consumer.poll(120)
    value = decode(message.value(), SerializationContext(topic, MessageField.VALUE))
    proposal = MetadataChangeProposalClass.from_obj(value, tuples=True)
    assert proposal.validate()
    found.setdefault(message.key().decode(), []).append(meaning(proposal))
print(json.dumps([expected, found]))
"""


def way_in(broker, way, **changes):
    if way == "mutual TLS":
        files = {"ssl.ca.location": broker.ca, "ssl.certificate.location": broker.certificate}
        address, settings = broker.tls_bootstrap, {"security.protocol": "SSL", "ssl.key.location": broker.key, **files}
    else:
        address, settings = broker.sasl_bootstrap, {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": way}
        login = {"sasl.username": broker.user, "sasl.password": broker.password}
        settings |= {"oauth_cb": CALLBACK} if way == "OAUTHBEARER" else login
    changed = {key.replace("__", "."): value for key, value in changes.items()}
    return {"bootstrap": address, "producer_config": settings | changed}


@pytest.mark.parametrize("way", WAYS_IN)
def test_each_way_in_delivers(target, way):
    with target.emitter(way_in(target.broker, way)) as emitter:
        emitter.emit(described(way))
    assert target.histories() == {ORDERS: [way]}


def test_the_official_sdk_decodes_our_messages_to_the_records_it_would_have_sent(target):
    captures = sorted(shared("data/wire").glob("*.json"))[:30]
    records = [json.loads(path.read_text())["input"] for path in captures]
    for way in WAYS_IN:
        with target.emitter(way_in(target.broker, way)) as emitter:
            emitter.emit_all(records)
    arguments = target.broker.bootstrap, target.sandbox.registry_url, target.topic, len(WAYS_IN)
    expected, found = json.loads(run_official_python(DECODE, *arguments, input=json.dumps(records)).stdout)
    assert sum(map(len, found.values())) == 150
    for urn, history in expected.items():
        for ours, theirs in zip(found[urn], history, strict=True):
            assert ours == theirs


@pytest.mark.parametrize(
    ("missing", "words"),
    [
        ({"ssl__ca__location": None}, "certificate verify failed"),
        ({"ssl__certificate__location": None, "ssl__key__location": None}, "alert"),
    ],
)
def test_tls_trouble_is_not_waited_out(target, missing, words):
    with (
        target.emitter(way_in(target.broker, "mutual TLS", **missing), retry_deadline_sec=100_000) as emitter,
        pytest.raises(WrongAddressError, match=f"TLS with Kafka .*{words}"),
    ):
        emitter.emit_all([described("a")])


@pytest.mark.parametrize("way", ["PLAIN", "SCRAM-SHA-512", "OAUTHBEARER"])
def test_a_refused_login_ends_the_run_and_shows_no_secret(target, way, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    secrets = ["wrong-password-1", "wrong.token.abc", "registry-password-2", "password-in-url-3"]
    wrong = {"oauth_cb": lambda _: (secrets[1], 2**32)} if way == "OAUTHBEARER" else {"sasl__password": secrets[0]}
    connection = way_in(target.broker, way, debug="security,conf,broker", **wrong)
    connection["schema_registry_config"] = {"basic.auth.user.info": f"user:{secrets[2]}"}
    connection["schema_registry_url"] = target.sandbox.registry_url.replace("//", f"//user:{secrets[3]}@")
    with target.sink(connection, retry_deadline_sec=100_000) as sink:
        outcomes = write_all(sink, [described("a")])
    assert isinstance(outcomes.calls[0][1], AuthenticationError)
    with open(sink.report.failed_records_file) as file:
        shown = [caplog.text, *capfd.readouterr(), repr(sink.config), repr(sink.report), file.read()]
    assert "SASL" in caplog.text
    assert [secret for secret in secrets if secret in "".join(shown)] == []


def test_a_callback_that_fails_says_why(target):
    def no_credentials(_):
        raise OSError("no credentials here")

    with pytest.raises(AuthenticationError, match="oauth_cb raised OSError: no credentials here"):
        target.emitter(way_in(target.broker, "OAUTHBEARER", oauth_cb=no_credentials))
    with pytest.raises(AuthenticationError, match="the token and its expiry"):
        target.emitter(way_in(target.broker, "OAUTHBEARER", oauth_cb=lambda _: "token"))


def test_a_named_callback_serves_producers_and_consumers():
    named = {"oauth_cb": CALLBACK}
    connection = KafkaConnection(producer_config=named, consumer_config=named)
    for settings in (connection.producer_settings(), connection.consumer_settings()):
        assert settings["oauth_cb"](None)[0].startswith(oauth_token(None)[0][:20])


@pytest.mark.parametrize(("path", "words"), [("no.such:thing", "cannot import"), ("os:getpid", "of one argument")])
def test_a_wrong_callback_is_a_configuration_error(path, words):
    with pytest.raises(ConfigError, match=words):
        KafkaEmitterConfig.parse({"connection": {"producer_config": {"oauth_cb": path}}}, "sink")


def test_the_msk_callback_signs_for_the_region_and_gives_seconds(monkeypatch):
    signer = "aws_msk_iam_sasl_signer.MSKAuthTokenProvider.generate_auth_token"
    monkeypatch.setattr(signer, lambda region: (f"for-{region}", 9000))
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    connection = KafkaConnection(producer_config={"oauth_cb": "datahub_actions.utils.kafka_msk_iam:oauth_cb"})
    assert connection.producer_settings()["oauth_cb"](None) == ("for-eu-west-1", 9)
