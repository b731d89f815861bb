import json
import logging
import threading

import pytest

from airflow_provider_metahub.errors import (
    AuthenticationError,
    ConfigError,
    InvalidRecordError,
    RejectedError,
    UnavailableError,
    WrongAddressError,
)
from airflow_provider_metahub.model import PropertiesPatch, Proposal
from airflow_provider_metahub.sandbox import Sandbox
from airflow_provider_metahub.transport import MetahubClient, MetahubRestEmitter
from tests.support import wire
from tests.support.records import ORDERS, described, description, descriptions, table
from tests.transport.servers import web_server

TOKEN = "eyJhbGciOi.very-secret"


def emit(server, item=None, **options):
    with MetahubRestEmitter(server, **options) as emitter:
        emitter.emit(item or described("sent"))


def test_a_callback_is_told_each_outcome_instead_of_an_error_being_raised(sandbox):
    sandbox.faults.reject(table("refused"))
    outcomes = []
    with MetahubRestEmitter(sandbox.url) as emitter:
        for item in (described("a"), described(5), described("a", table("refused"))):
            emitter.emit(item, lambda error, message: outcomes.append(type(error)))
        emitter.flush()
    assert outcomes == [type(None), InvalidRecordError, RejectedError]


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
def test_good_records_arrive_before_a_batch_raises(sandbox, endpoint):
    sandbox.faults.reject(table(37))
    records = [described(5), *(described("a", table(number)) for number in range(100))]
    with MetahubRestEmitter(sandbox.url, endpoint=endpoint) as emitter, pytest.raises(InvalidRecordError) as raised:
        emitter.emit_all(records)

    assert len(sandbox.urns()) == 99
    assert [table(37) in note and "refused by policy" in note for note in raised.value.__notes__] == [True]
    assert len(sandbox.requests) <= 15


def test_openapi_keeps_patches_in_order_with_upserts(sandbox):
    with MetahubRestEmitter(sandbox.url, endpoint="OPENAPI") as emitter:
        emitter.emit_all([described("1"), PropertiesPatch(ORDERS).set_description("2"), described("3")])
    assert descriptions(sandbox) == ["1", "2", "3"]


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
def test_an_aspect_that_the_server_would_pass_over_in_silence_is_reported(endpoint):
    custom = [{"entityUrn": ORDERS, "aspectName": name, "aspect": {"json": {"a": 1}}} for name in ("known", "unknown")]
    with Sandbox(custom_aspects=["known"]) as sandbox, MetahubRestEmitter(sandbox.url, endpoint=endpoint) as emitter:
        with pytest.raises(RejectedError, match=r"^unknown of urn"):
            emitter.emit_all([*custom, described("a")])
        assert (sandbox.aspect(ORDERS, "known"), description(sandbox)) == ({"a": 1}, "a")


def test_base_path_token_and_headers():
    with Sandbox(base_path="/api/gms", token=TOKEN) as sandbox:
        emit(f" {sandbox.url}/ ", token=f"{TOKEN}\n", extra_headers={"X-Team": "data"})
        assert (description(sandbox), sandbox.requests[0].headers["X-Team"]) == ("sent", "data")


def test_a_refused_token_is_not_tried_again():
    with Sandbox(token=TOKEN) as sandbox, pytest.raises(AuthenticationError, match="401"):
        emit(sandbox.url, token="another-token")
    assert len(sandbox.requests) == 1


def test_retry_after_is_honoured(sandbox):
    sandbox.faults.status(429, retry_after=1, times=1)
    emit(sandbox.url)
    first, second = sandbox.requests
    assert second.received - first.received >= 1


def test_a_wait_beyond_the_deadline_is_not_begun(sandbox):
    sandbox.faults.status(503, retry_after=3600)
    with pytest.raises(UnavailableError, match="503"):
        emit(sandbox.url)
    assert len(sandbox.requests) == 1


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize(("status", "attempts"), [(503, 3), (429, 6)])
def test_being_throttled_weighs_half_a_failure(sandbox, status, attempts):
    sandbox.faults.status(status)
    with pytest.raises(UnavailableError):
        emit(sandbox.url, retry_max_times=2)
    assert len(sandbox.requests) == attempts


@pytest.mark.parametrize("fault", ["hang", "trickle"])
def test_no_reply_outlasts_the_deadline(sandbox, fault):
    sandbox.faults.hang() if fault == "hang" else sandbox.faults.trickle(seconds_per_byte=0.3)
    with pytest.raises(UnavailableError, match="timed out"):
        emit(sandbox.url, retry_deadline_sec=0.5, timeout_sec=3600)


def test_async_wait_returns_only_when_the_write_is_stored(sandbox):
    writer = threading.Thread(target=emit, args=(sandbox.url,), kwargs={"emit_mode": "async_wait"})
    with sandbox.paused():
        writer.start()
        sandbox.wait_for(lambda: sum("/trace/" in request.path for request in sandbox.requests) >= 2)
        assert writer.is_alive()
    writer.join()
    assert description(sandbox) == "sent"


def test_async_wait_stores_a_write_that_another_clients_bad_record_cost(sandbox):
    writer = threading.Thread(target=emit, args=(sandbox.url,), kwargs={"emit_mode": "ASYNC_WAIT"})
    with sandbox.paused():
        writer.start()
        sandbox.wait_for(lambda: any("/trace/" in request.path for request in sandbox.requests))
        wire.send(sandbox, wire.proposal(wire.RAW, "status", {"removed": 3}), asynchronous=True)
    writer.join()
    assert (len(sandbox.dropped), description(sandbox)) == (2, "sent")


@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
def test_patches_get_through_the_proxy_of_the_web_frontend(endpoint):
    with Sandbox(base_path="/api/gms") as sandbox, MetahubRestEmitter(sandbox.url, endpoint=endpoint) as emitter:
        sandbox.faults.status(404, when=lambda request: request.method == "PATCH")
        for text in "ab":
            emitter.emit(PropertiesPatch(wire.ORDERS).set_description(text))
            assert description(sandbox) == text


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("endpoint", ["RESTLI", "OPENAPI"])
def test_many_records_that_the_server_crashes_on_are_no_outage(catalog, endpoint):
    patch = [{"op": "add", "path": "/note", "value": "a"}]
    bad = [Proposal.from_json(catalog.dataset(f"t{n}"), "deprecation", patch, "PATCH") for n in range(5)]
    with MetahubRestEmitter(**catalog.rest, endpoint=endpoint) as emitter:
        failures = emitter.deliver([*bad, Proposal.from_json(catalog.dataset("t4"), "status", {})], None)
    assert [(one, type(error)) for one, error in failures] == [(one, RejectedError) for one in bad]
    assert catalog.exists(catalog.dataset("t4"))


def test_a_refusal_gives_the_servers_verdict_and_not_the_record(catalog):
    stale = described("private " * 500, catalog.dataset(), headers={"If-Version-Match": "7"})
    with MetahubRestEmitter(**catalog.rest) as emitter, pytest.raises(RejectedError) as refusal:
        emitter.emit(stale)
    assert str(refusal.value).endswith("answered 422: Expected version 7, actual version -1")


@pytest.mark.parametrize("write_status", [200, 404])
def test_the_frontend_is_named_as_such(write_status):
    config = json.dumps({"status": "ok", "config": {"application": "datahub-frontend"}})
    frontend = web_server({"/config": (200, config)}, otherwise=(write_status, "<html></html>"))
    with frontend as server, pytest.raises(WrongAddressError, match=f"web frontend; .* or {server.url}/api/gms"):
        emit(server.url)


def test_another_service_is_not_taken_for_datahub():
    with web_server({}) as server, pytest.raises(WrongAddressError, match="not a DataHub metadata server"):
        emit(server.url)


def test_a_server_without_openapi_is_told_to_use_restli():
    config = json.dumps({"noCode": "true", "versions": {"acryldata/datahub": {"version": "v0.13.3"}}})
    with web_server({"/config": (200, config)}) as server, pytest.raises(WrongAddressError, match="endpoint: RESTLI"):
        emit(server.url, endpoint="OPENAPI")


@pytest.mark.parametrize("source", ["option", "environment"])
def test_a_proxy_carries_the_requests(sandbox, monkeypatch, source):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with web_server({}, otherwise=(200, '{"value": "success"}')) as proxy:
        address = proxy.url.replace("//", "//ana:p%40ss@")
        if source == "environment":
            monkeypatch.setenv("http_proxy", address)
        emit(sandbox.url, **({"proxy": address} if source == "option" else {}))

    ((path, headers),) = proxy.requests
    assert path == f"{sandbox.url}/aspects?action=ingestProposal"
    assert headers["Proxy-Authorization"] == "Basic YW5hOnBAc3M="
    assert sandbox.requests == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"server": "localhost:8080"}, "must be a URL"),
        ({"server": "http://ana:hunter2@localhost"}, "must hold no credentials"),
        ({"token": "hunter2\r\nX-Other: 1"}, "line break"),
        ({"extra_headers": {"X-A\n": "hunter2"}}, "line break"),
        ({"emit_mode": "LATER"}, "'SYNC_PRIMARY', 'SYNC_WAIT', 'ASYNC' or 'ASYNC_WAIT'"),
        ({"timeout_secs": 5}, "did you mean 'timeout_sec'"),
        ({"proxy": "socks5://ana:hunter2@localhost"}, "proxy must be"),
    ],
)
def test_bad_options_are_refused_at_once(options, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        MetahubRestEmitter(**{"server": "http://localhost"} | options)
    assert "hunter2" not in str(raised.value)


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("status", [400, 401, 403, 429, 500, 503])
def test_a_token_that_the_server_echoes_is_hidden(sandbox, caplog, status):
    caplog.set_level(logging.DEBUG)
    sandbox.faults.status(status, message=f"{'x' * 980} Bearer {TOKEN}")
    options = {"token": TOKEN, "retry_max_times": 1, "extra_headers": {"X-Key": "very-secret-key"}}
    with MetahubRestEmitter(sandbox.url, **options) as emitter, MetahubClient(sandbox.url, **options) as client:
        with pytest.raises((AuthenticationError, RejectedError, UnavailableError)) as raised:
            emitter.emit(described("a"))
        shown = [
            caplog.text,
            str(raised.value),
            repr(raised.value),
            repr(vars(emitter)),
            repr(vars(client.session.config)),
        ]

    assert [text for text in shown if "very-secret" in text or "eyJ" in text] == []


def test_the_official_names_work(sandbox):
    with MetahubRestEmitter(gms_server=sandbox.url, extra_headers={}) as emitter:
        emitter.test_connection()
        emitter.emit_mcp(described("a", table(1)))
        emitter.emit_mce(described("a", table(2)))
        emitter.emit_mcps([described("a", table(3))])
    assert set(sandbox.urns()) == {table(1), table(2), table(3)}


def test_the_connection_test_proves_the_token():
    with Sandbox(token=TOKEN) as sandbox, pytest.raises(AuthenticationError):
        MetahubRestEmitter(sandbox.url, "expired-token").test_connection()


def test_a_slow_upload_has_the_whole_timeout():
    with web_server({}, otherwise=(200, '{"value": "success"}'), read_after_seconds=1.5) as server:
        emit(server.url, described("x" * 15_000_000), connect_timeout_sec=1, retry_max_times=0)
    assert len(server.requests) == 1
