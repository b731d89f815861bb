"""A poll route with what the sandbox's lacks: several partitions, short pages, and a count of the calls in progress."""

import random
import threading
import time

from airflow_provider_metahub.events import EventFilter, open_reader
from airflow_provider_metahub.transport import RestConfig
from tests.events.mock_server import MockServer
from tests.events.stream import ENTITY_CHANGE, LONG_AGO, avro_json, platform_record, tag_change
from tests.support.topics import offset_id_of, partitions


class PollRoute(MockServer):
    """An event's name is `PARTITION.OFFSET`. Each number in `page_sizes` cuts one page short."""

    def __init__(self, partition_count=1):
        self.logs = {f"pe-{number}": [] for number in range(partition_count)}
        self.oldest = dict.fromkeys(self.logs, 0)
        self.page_sizes, self.before_page = [], lambda: None
        self.most_at_once = self.events_sent = self._at_once = 0
        self._lock, self._random = threading.Lock(), random.Random(1)
        super().__init__(self._counted)

    def add(self, count=1):
        """Add this many events to each partition, and return the names of all that there are."""
        for name, log in self.logs.items():
            log += [avro_json(platform_record(tag_change(f"{name}.{len(log) + more}"))) for more in range(count)]
        return [f"{name}.{offset}" for name, log in self.logs.items() for offset in range(len(log))]

    def reader(self, offsets=None, token=None):
        """It resumes at these offsets, or else looks back to the beginning."""
        cursor = {"version": 1, "source": "http", "since_ms": 0}
        offset_ids = offsets and {"PlatformEvent_v1": offset_id_of(dict(zip(self.logs, offsets, strict=True)))}
        start = {"cursor": cursor | {"offset_ids": offset_ids}} if offsets else {"since": LONG_AGO}
        return open_reader(RestConfig(server=self.url, token=token), EventFilter.of(ENTITY_CHANGE), **start)

    def _counted(self, request):
        if request.headers.get("Authorization") == "Bearer unprivileged":
            return 403, ""
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        time.sleep(0.002)
        with self._lock:
            self._at_once -= 1
            return 200, self._page(request.query)

    def _page(self, query):
        if limit := int(query["limit"]):
            self.before_page()
            limit = min(limit, self.page_sizes.pop(0)) if self.page_sizes else limit
        ends = {name: len(log) for name, log in self.logs.items()}
        offsets = dict(self.oldest) if "lookbackWindowDays" in query else ends
        offsets, events = partitions(query["offsetId"]) if "offsetId" in query else offsets, []
        for name in self._random.sample(list(self.logs), len(self.logs)):
            values = self.logs[name][offsets[name] :][: limit - len(events)] * (offsets[name] >= self.oldest[name])
            events += [{"value": value} for value in values]
            offsets[name] += len(values)
        self.events_sent += len(events)
        return {"offsetId": offset_id_of(offsets), "count": len(events), "events": events}


def names(events):
    return [event.event.entityUrn.split(",")[1] for event in events]


def read_up_to(reader, count):
    found, give_up = [], time.monotonic() + 60
    while len(found) < count and time.monotonic() < give_up:
        found += names(reader.read(0.1))
    return found


def by_partition(found):
    """Keeps the order within each partition."""
    return sorted(found, key=lambda name: name.split(".")[0])
