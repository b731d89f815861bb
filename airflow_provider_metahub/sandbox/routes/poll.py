"""The route that serves the event topics to clients that cannot reach a broker."""

import base64
import json
import sys
import threading
import time

import msgspec

from airflow_provider_metahub.sandbox.events.feed import EVENT_TOPICS, Feed
from airflow_provider_metahub.sandbox.events.schemas import to_avro_json
from airflow_provider_metahub.sandbox.messages import HttpError, Reply, Request, Route, json_reply
from airflow_provider_metahub.sandbox.options import STANDARD_TOPICS, Options, Topic
from airflow_provider_metahub.sandbox.store import now_ms

_MAX_LIMIT = 5000
_CONSUMERS = 5
_WAIT_SECONDS = 10
_DAY_MS = 86_400_000


class Poll:
    def __init__(self, feed: Feed, options: Options) -> None:
        self._feed = feed.playing(options.release)
        self._options = options
        # DataHub 1.3 makes a consumer for every caller, and lets it wait longer.
        is_limited = options.release > (1, 3)
        self._consumers = threading.Semaphore(_CONSUMERS if is_limited else sys.maxsize)
        self._longest_wait = _WAIT_SECONDS if is_limited else 60
        self._topics = {STANDARD_TOPICS[topic]: topic for topic in EVENT_TOPICS if topic == "pe" or not options.older}

    def routes(self) -> list[Route]:
        return [("GET", "/openapi/v1/events/poll", self._poll)]

    def _poll(self, request: Request) -> Reply:
        if (topic := self._topics.get(request.query.get("topic", ""))) is None:
            # DataHub 1.3 first looks for a privilege to read the topic, and there is none for an unknown one.
            status = 403 if self._options.release <= (1, 3) and not self._options.older else 500
            raise HttpError(status, f"Topic not supported: {request.query.get('topic')}")
        seconds = min(request.number("pollTimeoutSeconds", _WAIT_SECONDS), self._longest_wait)
        until = time.monotonic() + seconds
        if not self._consumers.acquire(timeout=seconds):
            raise HttpError(429, "Too many simultaneous requests: every consumer is in use")
        try:
            return self._page(request, topic, until)
        finally:
            self._consumers.release()

    def _page(self, request: Request, topic: Topic, until: float) -> Reply:
        partition = f"{self._options.topic(topic)}-0"
        start, end = self._start(request, topic, partition), self._feed.end(topic)
        # Kafka moves a consumer whose offset does not exist to the end, past the events that are still kept.
        first = start if self._feed.start(topic) <= start <= end else end
        limit = min(request.number("limit", 100), _MAX_LIMIT)
        # A call lasts until the page is full or the time is up, not until the first event.
        while self._feed.end(topic) < first + limit and time.monotonic() < until and not request.cancelled.wait(0.05):
            pass
        events = self._feed.read(topic, first, limit)
        offsets = json.dumps({partition: events[-1].offset + 1 if events else start}, separators=(",", ":"))
        values = to_avro_json(topic, [event.record for event in events])
        shown = [{"contentType": "application/json", "value": value} for value in values]
        return json_reply(
            {"offsetId": base64.b64encode(offsets.encode()).decode(), "count": len(shown), "events": shown}
        )

    def _start(self, request: Request, topic: Topic, partition: str) -> int:
        if "offsetId" in request.query:
            try:
                offsets = msgspec.json.decode(base64.b64decode(request.query["offsetId"]), type=dict[str, int])
                return offsets[partition]
            except (ValueError, KeyError, msgspec.DecodeError) as error:
                raise HttpError(500, f"Failed to decode and parse offsetId: {request.query['offsetId']}") from error
        if days := request.number("lookbackWindowDays", 0):
            return self._feed.offset_at(topic, max(now_ms() - days * _DAY_MS, 0))
        return self._feed.end(topic)
