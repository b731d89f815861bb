import http.client
import socket

import pytest

from tests.support.wire import JOB, ORDERS, RAW, call, described, proposal, send


def test_a_status_lasts_for_a_number_of_requests(sandbox):
    fault = sandbox.faults.status(429, retry_after=7, times=2)
    answers = [send(sandbox, described("a")) for _ in range(3)]
    assert [(one.status, one.headers["Retry-After"]) for one in answers] == [(429, "7"), (429, "7"), (200, None)]
    assert (fault.hits, [request.status for request in sandbox.requests]) == (2, [429, 429, 200])


def test_a_status_lasts_for_a_time(sandbox):
    sandbox.faults.status(500, for_seconds=0)
    sandbox.faults.status(503, for_seconds=3600)
    assert send(sandbox, described("a")).status == 503


def test_a_predicate_picks_the_requests(sandbox):
    with sandbox.faults.status(500, after_write=True, when=lambda request: request.writes):
        assert (call(sandbox, "GET", "/config").status, send(sandbox, described("a")).status) == (200, 500)
    assert sandbox.urns() == [ORDERS]
    assert send(sandbox, described("a")).status == 200


def test_batches_are_refused_for_what_they_hold(sandbox):
    sandbox.faults.reject(RAW)
    sandbox.faults.forbid("dataJob")
    sandbox.faults.limit_body(1000)

    rejected = send(sandbox, described("a"), described("a", RAW))
    assert (rejected.status, RAW in rejected.json()["message"]) == (422, True)
    assert call(sandbox, "POST", "/openapi/v3/entity/dataset", [{"urn": RAW, "status": {"value": {}}}]).status == 422
    assert send(sandbox, described("a"), proposal(JOB, "status", {})).status == 403
    assert send(sandbox, described("a" * 1000)).status == 413
    assert sandbox.urns() == []
    assert send(sandbox, described("a")).status == 200


@pytest.mark.parametrize("after_write", [False, True])
def test_a_reset_comes_before_or_after_the_write(sandbox, after_write):
    sandbox.faults.reset(after_write=after_write)
    with pytest.raises(ConnectionResetError) as raised:
        send(sandbox, described("a"))
    assert not isinstance(raised.value, http.client.RemoteDisconnected)
    assert bool(sandbox.urns()) == after_write


def test_a_hang_never_answers(sandbox):
    sandbox.faults.hang()
    with pytest.raises(TimeoutError):
        send(sandbox, described("a"), timeout=0.2)
    assert sandbox.urns() == []


def test_a_delayed_write_is_applied_after_its_client_gave_up(sandbox):
    with sandbox.faults.delay(3600) as fault:
        with pytest.raises(TimeoutError):
            send(sandbox, described("a"), timeout=0.2)
        sandbox.wait_for(lambda: fault.hits)
        assert sandbox.urns() == []
    assert sandbox.wait_for(sandbox.urns) == [ORDERS]


def test_a_reply_trickles_until_the_fault_is_lifted(sandbox):
    with socket.create_connection(("127.0.0.1", sandbox.port)) as connection:
        with sandbox.faults.trickle(0.5):
            connection.sendall(b"GET /config HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            start = connection.recv(10_000)
        assert len(start) < 100
        assert b'"noCode":"true"' in start + connection.makefile("rb").read()


def test_a_misspelt_scope_is_refused(sandbox):
    with pytest.raises(TypeError, match="not seconds"):
        sandbox.faults.status(503, seconds=3)
