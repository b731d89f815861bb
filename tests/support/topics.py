"""A catalog's event topics over plain HTTP, with none of our client in between."""

import base64
import json

from tests.support.wire import call

PLATFORM = "PlatformEvent_v1"
VERSIONED, TIMESERIES = "MetadataChangeLog_Versioned_v1", "MetadataChangeLog_Timeseries_v1"


def poll_once(server, topic=PLATFORM, **query):
    return call(server, "GET", "/openapi/v1/events/poll", topic=topic, **{"pollTimeoutSeconds": 1, **query})


def poll(server, topic=PLATFORM, **query):
    """Other clients may hold every consumer of a real server for a while."""
    return server.wait_for(lambda: (answer := poll_once(server, topic, **query)).status != 429 and answer)


def end_of(server, topic=PLATFORM):
    return poll(server, topic, limit=0).json()["offsetId"]


def partitions(offset_id):
    return json.loads(base64.b64decode(offset_id))


def offset_id_of(offsets):
    return base64.b64encode(json.dumps(offsets).encode()).decode()


def distance(first, second):
    return sum(partitions(second).values()) - sum(partitions(first).values())


def unpack(generic):
    return json.loads(generic["value"].encode("latin-1"))


class Recording:
    """The records that a topic gets from now on and that hold the catalog's prefix, in Avro's JSON encoding."""

    def __init__(self, catalog, topic=PLATFORM):
        self._catalog, self._topic = catalog, topic
        self._offset_id = end_of(catalog, topic)
        self._records = []

    def records(self):
        if count := distance(self._offset_id, end_of(self._catalog, self._topic)):
            page = poll(self._catalog, self._topic, offsetId=self._offset_id, limit=min(count, 2000)).json()
            self._offset_id = page["offsetId"]
            self._records += [
                json.loads(one["value"]) for one in page["events"] if self._catalog.prefix in one["value"]
            ]
        return self._records

    def events(self, name="entityChangeEvent"):
        return [unpack(record["payload"]) for record in self.records() if record["name"] == name]

    def wait_for(self, count):
        return self._catalog.wait_for(lambda: len(found := self.records()) >= count and found)
