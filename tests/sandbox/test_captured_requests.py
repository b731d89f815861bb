"""Replays requests that the official client really sent."""

import json

import pytest

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.needs import shared
from tests.support.wire import call

CAPTURES = {path.stem: json.loads(path.read_text()) for path in sorted(shared("data/wire").glob("[0-3]*.json"))}
ROUTES = ("restli_single", "restli_batch", "openapi")
# On these routes the official client garbles text, or sends what no server accepts.
FAULTY = {
    ("03", "restli_single"),
    ("04", "restli_single"),
    ("35", "restli_single"),
    ("35", "restli_batch"),
    *((number, route) for number in ("19", "30", "31", "32") for route in ROUTES),
}


def replay(requests):
    with Sandbox() as sandbox:
        answers = [call(sandbox, one["method"], one["path"], one["body"], **one["query"]) for one in requests]
    assert [answer.body for answer in answers if answer.status >= 300] == []
    assert sandbox.dropped == []
    return sandbox.dump()


@pytest.mark.parametrize("name", [name for name in CAPTURES if (name[:2], "openapi") not in FAULTY])
def test_every_route_leaves_what_the_record_says(name):
    capture, record = CAPTURES[name], CAPTURES[name]["input"]
    first, *others = (replay(capture[route]["requests"]) for route in ROUTES if (name[:2], route) not in FAULTY)

    assert first
    assert all(other == first for other in others)
    if record.get("changeType") in ("UPSERT", "CREATE"):
        value = record["aspect"].get("json") or json.loads(record["aspect"]["value"])
        assert first[record["entityUrn"]][record["aspectName"]] in (value, [value])


@pytest.mark.parametrize(("number", "status"), [("19", 422), ("30", 500)])
def test_what_datahub_refuses_is_refused(sandbox, number, status):
    [request] = next(one for name, one in CAPTURES.items() if name.startswith(number))["restli_single"]["requests"]
    assert call(sandbox, "POST", request["path"], request["body"], **request["query"]).status == status


@pytest.mark.parametrize("route", ["restli_single", "openapi_single"])
def test_a_captured_delete_removes_the_entity(route):
    written, deleted = CAPTURES["01_status"]["restli_single"], CAPTURES["31_delete_key_aspect"][route]
    assert replay(written["requests"] + deleted["requests"]) == {}
