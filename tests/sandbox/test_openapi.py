from tests.support.wire import JOB, ORDERS, RAW, call, described, entity_path, operation, proposal, send, tags

DATASETS = "/openapi/v3/entity/dataset"
SYNC = {"async": "false"}


def entity(urn, text, **more):
    return {"urn": urn, "datasetProperties": {"value": {"description": text}, **more}}


def trace(sandbox, answer, urn, name, **query):
    path = f"/openapi/v1/trace/write/{answer.headers['traceparent'].split('-')[1]}"
    return call(sandbox, "POST", path, {urn: [name]}, detailed="true", **query).json().get(urn, {}).get(name)


def test_a_batch_is_asynchronous_unless_it_says_otherwise(sandbox):
    assert call(sandbox, "POST", DATASETS, [entity(ORDERS, "a")]).status == 202
    answer = call(sandbox, "POST", DATASETS, [entity(ORDERS, "b"), entity(ORDERS, "c")], **SYNC)
    assert (answer.status, answer.json()) == (200, [entity(ORDERS, "c")])


def test_a_body_that_is_no_list_writes_nothing_and_answers_200(sandbox):
    assert (call(sandbox, "POST", DATASETS, entity(ORDERS, "a"), **SYNC).status, sandbox.urns()) == (200, [])


def test_a_failing_type_leaves_earlier_types_written(sandbox):
    body = {"dataset": [entity(ORDERS, "a")], "dataJob": [{"urn": JOB, "status": {"value": {"removed": 3}}}]}
    assert call(sandbox, "POST", "/openapi/v3/entity/generic", body, **SYNC).status == 400
    assert sandbox.urns() == [ORDERS]


def test_the_single_aspect_route_creates_unless_told_to_overwrite(sandbox):
    path = entity_path(RAW, "globalTags")
    assert call(sandbox, "POST", path, {"value": tags("a")}).status == 200
    assert call(sandbox, "POST", path, {"value": tags("b")}).status == 400
    assert call(sandbox, "POST", path, {"value": tags("c")}, createIfNotExists="false").status == 200
    add = {"op": "add", "path": "/tags/urn:li:tag:d", "value": {"tag": "urn:li:tag:d"}}
    assert call(sandbox, "PATCH", path, {"patch": [add], "arrayPrimaryKeys": {"tags": ["tag"]}}).status == 200
    assert call(sandbox, "GET", path).json() == {"value": tags("c", "d")}


def test_deletes_from_narrow_to_wide(sandbox):
    series = [proposal(ORDERS, "operation", operation(time)) for time in (1, 2)]
    send(sandbox, described("a"), proposal(ORDERS, "globalTags", tags()), proposal(ORDERS, "status", {}), *series)

    call(sandbox, "DELETE", entity_path(ORDERS, "operation"))
    call(sandbox, "DELETE", entity_path(ORDERS, "status"))
    call(sandbox, "DELETE", entity_path(ORDERS), aspects="datasetProperties")
    assert sandbox.dump() == {ORDERS: {"globalTags": tags(), "operation": [operation(1)]}}
    call(sandbox, "DELETE", entity_path(ORDERS), clear="true")
    assert list(call(sandbox, "GET", entity_path(ORDERS)).json()) == ["urn", "datasetKey"]
    call(sandbox, "DELETE", entity_path(ORDERS))
    assert sandbox.dump() == {}


def test_a_trace_follows_a_write_from_pending_to_historic(sandbox):
    def status(answer):
        found = trace(sandbox, answer, ORDERS, "datasetProperties", onlyIncludeErrors="false")
        return found["success"], found["primaryStorage"]["writeStatus"]

    with sandbox.paused():
        first = call(sandbox, "POST", DATASETS, [entity(ORDERS, "a")])
        assert status(first) == (True, "PENDING")
        assert trace(sandbox, first, ORDERS, "datasetProperties") is None
    assert status(first) == (True, "ACTIVE_STATE")
    assert status(call(sandbox, "POST", DATASETS, [entity(ORDERS, "a")])) == (True, "NO_OP")
    other = call(sandbox, "POST", DATASETS, [entity(RAW, "a")])
    send(sandbox, described("b"))
    assert (status(first), status(other)) == ((True, "HISTORIC_STATE"), (True, "UNKNOWN"))


def test_a_trace_names_the_reason_of_an_asynchronous_failure(sandbox):
    answer = call(sandbox, "POST", DATASETS, [entity(ORDERS, "a", headers={"If-Version-Match": "4"})])
    found = trace(sandbox, answer, ORDERS, "datasetProperties")
    assert (answer.status, found["success"]) == (202, False)
    assert "Expected version 4, actual version -1" in found["primaryStorage"]["writeExceptions"][0]["message"]
