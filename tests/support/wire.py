"""Plain HTTP to a sandbox or a `Catalog`, with none of our client in between, and records in the form of the wire."""

import http.client
import json
import uuid
from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

ORDERS = "urn:li:dataset:(urn:li:dataPlatform:postgres,shop.public.orders,PROD)"
RAW = "urn:li:dataset:(urn:li:dataPlatform:s3,lake/raw~1,PROD)"
JOB = "urn:li:dataJob:(urn:li:dataFlow:(airflow,daily,prod),load)"
STAMP = {"time": 0, "actor": "urn:li:corpuser:unknown"}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


def call(server, method, path, body=None, headers=None, timeout=60, **query):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    address = urlsplit(server.url)
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    target = getattr(server, "base_path", "") + (f"{path}?{urlencode(query)}" if query else path)
    with closing(kind(address.netloc, timeout=timeout)) as connection:
        connection.request(method, target, data, getattr(server, "headers", {}) | (headers or {}))
        reply = connection.getresponse()
        return Answer(reply.status, reply.headers, reply.read())


def proposal(urn, name, value, change="UPSERT", **more):
    content_type = "application/json-patch+json" if change == "PATCH" else "application/json"
    aspect = {"value": value if isinstance(value, str) else json.dumps(value), "contentType": content_type}
    head = {"entityType": urn.split(":")[2], "entityUrn": urn, "changeType": change, "aspectName": name}
    return {**head, "aspect": aspect, **more}


def send(server, *proposals, asynchronous=False, **options):
    body = {"proposals": proposals, "async": str(asynchronous).lower()}
    return call(server, "POST", "/aspects", body, action="ingestProposalBatch", **options)


def write(server, urn, name, value, change="UPSERT", **more):
    answer = send(server, proposal(urn, name, value, change, **more))
    assert answer.status == 200, answer.body


def described(text, urn=ORDERS, change="UPSERT", **more):
    return proposal(urn, "datasetProperties", {"description": text}, change, **more)


def entity_path(urn, *more):
    return "/".join(["/openapi/v3/entity", urn.split(":")[2], quote(urn, safe=""), *more])


def operation(time, **more):
    return {"timestampMillis": time, "lastUpdatedTimestamp": time, "operationType": "INSERT", **more}


def tags(*names):
    return {"tags": [{"tag": f"urn:li:tag:{name}"} for name in names]}


def field(urn, name):
    return f"urn:li:schemaField:({urn},{name})"


def column(name, native="TEXT", **more):
    kind = {"type": {"com.linkedin.schema.StringType": {}}}
    return {"fieldPath": name, "nativeDataType": native, "type": kind, **more}


def schema(*columns):
    head = {"schemaName": "table", "platform": "urn:li:dataPlatform:postgres", "version": 0, "hash": ""}
    return {**head, "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}}, "fields": list(columns)}


def column_lineage(downstream, *upstreams):
    kinds = {"upstreamType": "FIELD_SET", "downstreamType": "FIELD"}
    return {**kinds, "upstreams": list(upstreams), "downstreams": [downstream]}


def upstreams(*urns, columns=()):
    return {"upstreams": [{"dataset": urn, "type": "TRANSFORMED"} for urn in urns], "fineGrainedLineages": [*columns]}


def unique_topics(*routes):
    return {route: f"sandbox_{route}_{uuid.uuid4().hex[:12]}" for route in routes}
