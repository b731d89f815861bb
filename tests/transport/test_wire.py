"""Our requests against those that the official client sent for the same records."""

import json
from urllib.parse import unquote

import pytest

from airflow_provider_metahub.model import to_proposals
from airflow_provider_metahub.transport import MetahubRestEmitter
from airflow_provider_metahub.transport.queueing import risk_of
from tests.support.needs import shared

CAPTURES = {path.name[:2]: json.loads(path.read_text()) for path in shared("data/wire").glob("*.json")}
PROPOSALS = [f"{number:02}" for number in range(1, 31)]
ROUTES = {
    "restli_single": {},
    "restli_batch": {"emit_mode": "ASYNC"},
    "openapi": {"endpoint": "OPENAPI"},
}
# The official client's faults: it garbles a URN on one route, and turns CREATE into an overwrite on another.
SAME_AS = {("03", "restli_single"), ("04", "restli_single")}
GOES_BY_RESTLI = ("23", "openapi")


def sent(sandbox, records, batched=False, **options):
    with MetahubRestEmitter(sandbox.url, **options) as emitter:
        proposals = [proposal for record in records for proposal in to_proposals(record)]
        emitter.deliver(proposals, None, batched)
    return [
        {"method": one.method, "path": one.path, "query": one.query, "body": one.json() if one.body else None}
        for one in sandbox.requests
        if not one.path.endswith("/batchGet")
    ]


def meaning(value):
    """Parse the JSON inside strings, and drop the official client's signature."""
    if isinstance(value, list):
        return [meaning(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "contentType" in value:
        return value | {"value": json.loads(value["value"])}
    if "runId" in value and "clientId" in value.get("properties", {}):
        return {key: item for key, item in value.items() if key != "properties"}
    return {key: meaning(item) for key, item in value.items()}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("number", PROPOSALS)
def test_a_proposal_is_sent_as_the_official_client_sends_it(sandbox, number, route):
    capture = CAPTURES[number]
    theirs = capture["restli_single" if (number, route) == GOES_BY_RESTLI else route]["requests"]
    if (number, route) in SAME_AS:
        (proposal,) = capture["restli_batch"]["requests"][0]["body"]["proposals"]
        theirs = [theirs[0] | {"body": {"proposal": proposal, "async": "false"}}]
    if route == "restli_batch" and risk_of(to_proposals(capture["input"])[0]):
        theirs = [theirs[0] | {"body": theirs[0]["body"] | {"async": "false"}}]

    ours = sent(sandbox, [capture["input"]], batched=route == "restli_batch", **ROUTES[route])

    # DataHub refuses these two, and we then ask again to find the cause.
    assert meaning(ours[:1] if number in ("19", "30") else ours) == meaning(theirs)


@pytest.mark.parametrize("route", ["restli_batch", "openapi"])
@pytest.mark.parametrize("number", ["33", "34"])
def test_a_snapshot_is_sent_as_its_aspects(sandbox, number, route):
    def writes(requests):
        if route == "restli_batch":
            return [meaning(proposal) for one in requests for proposal in one["body"]["proposals"]]
        return [
            (entity["urn"], name, meaning(value))
            for one in requests
            for entity in one["body"]
            for name, value in entity.items()
            if name != "urn"
        ]

    ours = sent(sandbox, [CAPTURES[number]["input"]], batched=True, **ROUTES[route])

    assert writes(ours) == writes(CAPTURES[number][route]["requests"])


def test_a_mixed_batch_keeps_its_order(sandbox):
    ours = sent(sandbox, CAPTURES["90"]["input"], batched=True)
    assert meaning(ours) == meaning(CAPTURES["90"]["restli_batch"]["requests"])


@pytest.mark.parametrize("route", ["restli_single", "openapi"])
@pytest.mark.parametrize("mode", ["SYNC_PRIMARY", "SYNC_WAIT", "ASYNC", "ASYNC_WAIT"])
def test_emit_modes(sandbox, route, mode):
    ours = sent(sandbox, [CAPTURES["91"]["input"]], emit_mode=mode, endpoint=route.partition("_")[0])
    # Only OpenAPI can confirm a queued write, so over Rest.li it is not queued.
    same = "SYNC_PRIMARY" if (route, mode) == ("restli_single", "ASYNC_WAIT") else mode
    assert meaning(ours[0]) == meaning(CAPTURES["91"][f"{route}_{same}"]["requests"][0])


@pytest.mark.parametrize(("endpoint", "route"), [("RESTLI", "restli_single"), ("OPENAPI", "openapi_single")])
def test_deleting_an_entity(sandbox, endpoint, route):
    (ours,), (theirs,) = sent(sandbox, [CAPTURES["31"]["input"]], endpoint=endpoint), CAPTURES["31"][route]["requests"]
    assert ours | {"path": unquote(ours["path"])} == theirs | {"body": theirs["body"] or None}


def test_deleting_an_aspect_spares_the_entity_unlike_the_official_client(sandbox):
    record = CAPTURES["32"]["input"]
    (ours,) = sent(sandbox, [record])
    assert (ours["method"], ours["path"].rpartition("/")[2]) == ("DELETE", record["aspectName"])


def test_raw_utf8_is_escaped_for_restli_unlike_the_official_client(sandbox):
    record = CAPTURES["35"]["input"]
    (ours,) = sent(sandbox, [record])
    text = ours["body"]["proposal"]["aspect"]["value"]
    assert text.isascii()
    assert json.loads(text).items() >= (record["aspect"].get("json") or json.loads(record["aspect"]["value"])).items()
