"""The routes of the sandbox's manual: the status that each gives to a good request, and the keys of its reply."""

import http.client
import json
from contextlib import closing
from urllib.parse import quote

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.records import ORDERS

_ENTITY = "/openapi/v3/entity/dataset"
_SUBJECT = "/schema-registry/api/subjects/MetadataChangeProposal_v1-value/versions"
_PROPOSAL = {
    "entityType": "dataset",
    "entityUrn": ORDERS,
    "changeType": "UPSERT",
    "aspectName": "status",
    "aspect": {"value": '{"removed": false}', "contentType": "application/json"},
}
_SNAPSHOT = {"urn": ORDERS, "aspects": [{"com.linkedin.common.Status": {"removed": False}}]}
_TAG = {"patch": [{"op": "add", "path": "/tags/urn:li:tag:pii", "value": {"tag": "urn:li:tag:pii"}}]}
_QUERIES = {
    "me": "{ me { corpUser { username } } }",
    "reportOperation": """mutation {
        reportOperation(input: {urn: "URN", operationType: INSERT, sourceType: DATA_PROCESS})
    }""",
    "dataset": '{ dataset(urn: "URN") { operations { timestampMillis } assertions { total } } }',
    "scrollAcrossEntities": '{ scrollAcrossEntities(input: {query: "*"}) { searchResults { entity { urn } } } }',
}
# In order, since the reads need the writes.
_REQUESTS = (
    ("GET /health", None),
    ("GET /config", None),
    ("POST /aspects?action=ingestProposal", {"proposal": _PROPOSAL}),
    ("POST /aspects?action=ingestProposalBatch", {"proposals": [_PROPOSAL]}),
    (
        "POST /entities?action=ingest",
        {"entity": {"value": {"com.linkedin.metadata.snapshot.DatasetSnapshot": _SNAPSHOT}}},
    ),
    ("POST /entities?action=exists", {"urn": ORDERS}),
    ("POST /aspects?action=getTimeseriesAspectValues", {"urn": ORDERS, "entity": "dataset", "aspect": "operation"}),
    ("GET /aspects/URN?aspect=status&version=0", None),
    ("GET /entitiesV2/URN", None),
    (f"POST {_ENTITY}?async=false", [{"urn": ORDERS, "status": {"value": {"removed": False}}}]),
    (f"PATCH {_ENTITY}?async=false", [{"urn": ORDERS, "globalTags": {"value": _TAG}}]),
    (f"POST {_ENTITY}/URN/datasetProperties", {"value": {"name": "orders"}}),
    (f"PATCH {_ENTITY}/URN/globalTags", _TAG),
    (f"POST {_ENTITY}/batchGet", [{"urn": ORDERS, "status": {}}]),
    (f"GET {_ENTITY}/URN?aspects=status", None),
    (f"GET {_ENTITY}/URN/status", None),
    (f"HEAD {_ENTITY}/URN", None),
    (f"HEAD {_ENTITY}/URN/status", None),
    ("POST /openapi/v1/trace/write/0123456789abcdef0123456789abcdef", {ORDERS: ["status"]}),
    *(
        (f"GET /openapi/v1/events/poll?topic={topic}&lookbackWindowDays=1&pollTimeoutSeconds=0", None)
        for topic in ("PlatformEvent_v1", "MetadataChangeLog_Versioned_v1", "MetadataChangeLog_Timeseries_v1")
    ),
    ("GET /schema-registry/api/subjects", None),
    (f"GET {_SUBJECT}", None),
    (f"GET {_SUBJECT}/latest", None),
    (f"POST {_SUBJECT}", {"schema": "{}"}),
    ("GET /schema-registry/api/schemas/ids/0", None),
    *((f"GET /{page}", None) for page in ("", "dataset/URN", "tasks/URN", "pipelines/URN")),
    (f"DELETE {_ENTITY}/URN/globalTags", None),
    ("POST /entities?action=delete", {"urn": ORDERS}),
    (f"DELETE {_ENTITY}/URN", None),
)


def describe():
    with Sandbox() as sandbox:
        for request, body in _REQUESTS:
            status, reply = _send(sandbox, request, body)
            yield f"route {request}", [status, *_keys(reply)]
        for name, query in _QUERIES.items():
            status, reply = _send(sandbox, "POST /api/graphql", {"query": query.replace("URN", ORDERS)})
            yield f"route POST /api/graphql {name}", [status, *_keys(reply["data"]), *_keys(reply["data"], name)]


def _send(sandbox, request, body):
    method, path = request.replace("URN", quote(ORDERS, safe="")).split()
    with closing(http.client.HTTPConnection("127.0.0.1", sandbox.port, timeout=60)) as connection:
        connection.request(method, path, body and json.dumps(body))
        reply = connection.getresponse()
        text = reply.read()
    return reply.status, json.loads(text) if text.startswith((b"{", b"[")) else None


def _keys(reply, under=None):
    reply = reply[0] if isinstance(reply, list) and reply else reply
    reply = reply.get(under) if under and reply else reply
    return sorted(reply) if isinstance(reply, dict) else []
