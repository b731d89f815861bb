"""The actions that hand the event itself on."""

import base64
import json

import pytest

from airflow_provider_metahub.errors import AuthenticationError, ConfigError, RejectedError, WrongAddressError
from airflow_provider_metahub.events import EventEnvelope, EventFilter, open_reader
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import RestConfig
from tests.actions.builtin.services import AirflowApi, Receiver, is_signed
from tests.actions.running import whole_lines
from tests.events.mock_server import NOTICES
from tests.events.stream import CHANGE_LOG, LONG_AGO, dataset, tag_event
from tests.support.wire import ORDERS, RAW, call, entity_path, operation, tags, write

AWKWARD = tag_event(parameters={"description": 'é📦 "}\n{"forged": 1}\x1b[2J {{ 7 * 7 }}'})


def test_hello_world_prints_the_event_without_control_characters(action, capsys):
    action("hello_world").act(AWKWARD)
    greeting, _, text = capsys.readouterr().out.partition("\n")
    assert (greeting, json.loads(text)) == ("Hello world! Received event:", AWKWARD.to_dict())
    assert "\x1b" not in text

    action("hello_world", to_upper=True).act(AWKWARD)
    assert '"URN:LI:TAG:PII"' in capsys.readouterr().out


def test_audit_writes_a_line_for_each_event_across_a_torn_line_and_a_rotation(action, tmp_path):
    path = tmp_path / "new" / "audit.jsonl"
    auditing = action("audit", path=str(path))
    path.write_text('{"torn')

    auditing.act(AWKWARD)
    rotated = path.rename(tmp_path / "old.jsonl")
    auditing.act(tag_event())

    _, line = whole_lines(rotated)
    assert (json.loads(line)["version"], EventEnvelope.from_dict(json.loads(line))) == (1, AWKWARD)
    assert json.loads(path.read_text())["id"] == tag_event().id


def test_the_receiver_of_these_tests_agrees_with_the_specifications_example():
    headers = {"webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp": "1614265330"}
    headers["webhook-signature"] = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="

    assert is_signed(base64.b64decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"), headers, b'{"test": 2432232314}')


@pytest.mark.parametrize("secret", [Receiver.secret, Receiver.secret + "\n", Receiver.key.decode()])
def test_a_webhook_is_signed_and_keeps_its_id_over_retries(opened, action, secret):
    receiver = opened(Receiver())
    receiver.script += [(429, "", {"Retry-After": 0}), (502, "")]

    action("webhook", url=f"{receiver.url}/in?team=a", secret=secret, extra_headers={"X-Key": "k"}).act(AWKWARD)

    assert receiver.events == [AWKWARD.to_dict()]
    seen = [(request.target, request.headers["webhook-id"], request.headers["X-Key"]) for request in receiver.requests]
    assert seen == [("/in?team=a", AWKWARD.id, "k")] * 3


def test_a_webhook_fails_when_refused_and_follows_no_redirect(opened, action):
    receiver = opened(Receiver())
    posting = action("webhook", url=receiver.url, secret="another key")

    with pytest.raises(RejectedError, match="No matching signature"):
        posting.act(AWKWARD)
    receiver.script.append((307, "", {"Location": f"{receiver.url}/elsewhere"}))
    with pytest.raises(WrongAddressError, match="redirects"):
        posting.act(AWKWARD)
    assert len(receiver.requests) == 2


@pytest.mark.parametrize(
    ("kind", "config", "message"),
    [
        ("webhook", {"url": "127.0.0.1/hook", "secret": "key1"}, "must begin with https://"),
        ("webhook", {"url": "http://127.0.0.1/hook", "secret": "whsec_not base64"}, "Base64"),
        ("webhook", {"url": "http://127.0.0.1/hook", "secret": " "}, "'secret' is empty"),
        ("webhook", {"url": "http://127.0.0.1/hook", "secret": "whsec_"}, "'secret' is empty"),
        ("webhook", {"url": "http://127.0.0.1/hook"}, "'secret' is required"),
        ("trigger_dag", {"server": "http://127.0.0.1", "dag_id": "a", "username": "bot"}, "both 'username' and"),
        ("audit", {"path": "/"}, "Cannot write the audit log"),
        ("hello_world", {"to_uper": True}, "did you mean 'to_upper'"),
        ("metadata_change_sync", {"gms_server": "http://127.0.0.1", "urn_regex": "("}, "urn_regex"),
        ("metadata_change_sync", {"gms_server": "127.0.0.1:8080"}, "gms_server"),
    ],
)
def test_bad_options_are_refused_at_the_start(action, kind, config, message):
    with pytest.raises(ConfigError, match=message):
        action(kind, **config)


@pytest.fixture
def trigger_dag(opened, action):
    def make(**changes):
        api = opened(AirflowApi())
        options = {"server": api.url, "dag_id": api.dag_id, "username": api.user, "password": api.password}
        return api, action("trigger_dag", **options | changes)

    return make


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_repeated_event_starts_no_second_run(trigger_dag, version):
    api, triggering = trigger_dag(api_version=version, conf={"team": "a"})

    for event in (AWKWARD, AWKWARD, tag_event()):
        triggering.act(event)

    assert api.runs == {f"metahub__{e.id}": {"team": "a", "metahub_event": e.to_dict()} for e in (AWKWARD, tag_event())}
    assert api.logins == (version == "v2")


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_gateways_200_is_no_login_and_no_run(trigger_dag, version):
    api, triggering = trigger_dag(api_version=version)
    api.script += [(200, notice) for notice in NOTICES]

    triggering.act(AWKWARD)

    assert list(api.runs) == [f"metahub__{AWKWARD.id}"]


@pytest.mark.parametrize("status", [401, 403])
def test_trigger_dag_logs_in_again_when_its_token_ends_and_waits_out_limits(trigger_dag, status):
    api, triggering = trigger_dag()
    triggering.act(tag_event("a"))
    api.valid_token, api.bad_token_status = "another", status
    api.script += [(429, "", {"Retry-After": 0}), (503, "")]

    triggering.act(tag_event("b"))

    assert (len(api.runs), api.logins) == (2, 2)


def test_a_clash_of_dates_on_airflow_2_is_not_taken_for_a_repeat(trigger_dag):
    api, triggering = trigger_dag(api_version="v1")
    api.script.append((409, {"detail": "DAGRun with DAG ID: 'review' and DAGRun logical date: '2026' already exists"}))

    triggering.act(tag_event())

    assert len(api.runs) == 1


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"password": "mistyped"}, AuthenticationError, "refused the password of bot"),
        ({"username": None, "password": None, "token": "expired"}, AuthenticationError, "401"),
        ({"dag_id": "re/view"}, RejectedError, "'re/view' not found"),
    ],
)
def test_airflows_refusals_are_passed_on(trigger_dag, changes, error, message):
    with pytest.raises(error, match=message):
        trigger_dag(**changes)[1].act(tag_event())


def changes_in(sandbox):
    routes = {"mcl": "versioned", "mcl_timeseries": "timeseries"}
    wanted, events = EventFilter.of(CHANGE_LOG), []
    with open_reader(RestConfig(server=sandbox.url), wanted, since=LONG_AGO, topic_routes=routes) as reader:
        while not reader.caught_up:
            events += reader.read()
    return events


def test_sync_makes_a_second_catalog_equal_to_the_first(sandbox, opened, action):
    second = opened(Sandbox(token="token-of-the-second"))
    write(sandbox, ORDERS, "datasetProperties", {"description": "Größe 📦", "customProperties": {}, "tags": []})
    write(sandbox, ORDERS, "globalTags", tags("pii"))
    patch = [{"op": "add", "path": "/tags/urn:li:tag:gold", "value": {"tag": "urn:li:tag:gold"}}]
    write(sandbox, ORDERS, "globalTags", patch, "PATCH")
    write(sandbox, ORDERS, "operation", operation(1, partitionSpec={"partition": "2026", "type": "PARTITION"}))
    write(sandbox, ORDERS, "status", {"removed": True})
    write(sandbox, RAW, "status", {"removed": False})
    assert {call(sandbox, "DELETE", path).status for path in (entity_path(ORDERS, "status"), entity_path(RAW))} == {200}
    syncing = action("metadata_change_sync", gms_server=second.url, gms_auth_token="token-of-the-second")
    second.faults.status(429, retry_after=0, times=2)

    for event in changes_in(sandbox):
        syncing.act(event)

    assert second.urns() == sandbox.urns() == [ORDERS]
    for name in ("datasetProperties", "globalTags", "status"):
        assert second.aspect(ORDERS, name) == sandbox.aspect(ORDERS, name)
    assert len(second.aspect(ORDERS, "globalTags")["tags"]) == 2
    assert second.timeseries(ORDERS, "operation") == sandbox.timeseries(ORDERS, "operation") != []


def change(urn, name, value):
    body = {"entityType": urn.split(":")[2], "entityUrn": urn, "changeType": "RESTATE", "aspectName": name}
    aspect = {"value": value, "contentType": "application/json"}
    return EventEnvelope.from_dict({"event_type": CHANGE_LOG, "event": body | {"aspect": aspect}})


CHANGES = [
    change(dataset("a"), "status", {"removed": False}),
    change(dataset("b"), "globalTags", tags("pii")),
    change("urn:li:tag:pii", "status", {"removed": False}),
    change("urn:li:dataHubSecret:s", "dataHubSecretValue", {"name": "s", "value": "sealed"}),
]


@pytest.mark.parametrize(
    ("options", "copied"),
    [
        ({}, [0, 1, 2]),
        ({"aspects_to_exclude": ["status"]}, [1]),
        ({"aspects_to_include": ["status"], "entity_type_to_exclude": ["tag"]}, [0]),
        ({"urn_regex": "urn:li:tag"}, [2]),
    ],
)
def test_sync_copies_what_its_options_choose_and_no_credentials(sandbox, action, options, copied):
    syncing = action("metadata_change_sync", gms_server=sandbox.url, **options)

    for event in CHANGES:
        syncing.act(event)

    assert sandbox.urns() == sorted(CHANGES[number].event.entityUrn for number in copied)


def test_a_change_that_the_second_catalog_refuses_fails_the_event(sandbox, action):
    sandbox.faults.reject(dataset("a"))

    with pytest.raises(RejectedError, match="refused by policy"):
        action("metadata_change_sync", gms_server=sandbox.url).act(CHANGES[0])
