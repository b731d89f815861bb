"""Many waiters on one topic, each with a cursor of its own, on the poll route and on Kafka."""

import asyncio
import random
from contextlib import ExitStack

import pytest

from airflow_provider_metahub.errors import UnavailableError
from airflow_provider_metahub.events import CursorExpiredError, EventFilter
from airflow_provider_metahub.events.offsets import Offset
from airflow_provider_metahub.events.reader import Cursor
from airflow_provider_metahub.events.shared.reader import SharedReader
from airflow_provider_metahub.transport import RestConfig
from tests.events.http.route import PollRoute, names
from tests.events.stream import ENTITY_CHANGE, Registry, Stream, dataset, platform_record, tag_change
from tests.triggers.triggerer import PATIENCE_SECONDS, kafka_clients, until

HUB = "airflow_provider_metahub.events.shared.hub"


class HttpTopic:
    def __init__(self, route):
        self.route, self.add, self.is_exact = route, route.add, len(route.logs) == 1
        self.partitions = list(route.logs)

    def reader(self, offset, event=None):
        cursor = Cursor(1, "http", 0)
        if offset is not None:
            cursor.move("PlatformEvent_v1", Offset.of(dict.fromkeys(self.partitions, offset)))
        wanted = EventFilter.of(ENTITY_CHANGE, event)
        return SharedReader(RestConfig(server=self.route.url), wanted, {"PlatformEvent_v1": "pe"}, cursor)

    def delete_before(self, offset):
        self.route.oldest = dict.fromkeys(self.partitions, offset)


class KafkaTopic:
    is_exact = True

    def __init__(self, stream):
        self.stream, self.name, self.size = stream, stream.routes["pe"], 0
        self.partitions = [f"pe-{number}" for number in range(stream.partitions)]

    def add(self, count=1):
        new = [f"{name}.{self.size + more}" for more in range(count) for name in self.partitions]
        self.stream.send(*(platform_record(tag_change(name)) for name in new))
        self.size += count

    def reader(self, offset, event=None):
        from airflow_provider_metahub.transport.kafka import KafkaConnection

        offsets = {} if offset is None else {self.name: dict.fromkeys(range(len(self.partitions)), offset)}
        source, wanted = KafkaConnection.parse(self.stream.connection(), "test"), EventFilter.of(ENTITY_CHANGE, event)
        return SharedReader(source, wanted, {self.name: "pe"}, Cursor(1, "kafka", 0, offsets))

    def delete_before(self, offset):
        from confluent_kafka import TopicPartition
        from confluent_kafka.admin import AdminClient

        admin = AdminClient({"bootstrap.servers": self.stream.broker.bootstrap})
        places = [TopicPartition(self.name, number, offset) for number in range(len(self.partitions))]
        for done in admin.delete_records(places).values():
            done.result()


@pytest.fixture(params=["http 1", "http 2", pytest.param("kafka 3", marks=pytest.mark.service)])
def topic(request, monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.events.http.shared_topic.END_SECONDS", 0.02)
    monkeypatch.setattr(f"{HUB}._ALONE_SECONDS", 0.02)
    transport, partitions = request.param.split()
    if transport == "http":
        with PollRoute(int(partitions)) as route:
            yield HttpTopic(route)
    else:
        with Registry() as registry:
            yield KafkaTopic(Stream(request.getfixturevalue("kafka"), registry, int(partitions)))


def run(scenario):
    async def bounded():
        with ExitStack() as stack:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await scenario(stack.enter_context)

    return asyncio.run(bounded())


async def read_all(reader, expected):
    found = []
    while not set(found) >= set(expected):
        found += names(await reader.read(None))
    return found


def span(topic, first, last):
    return [f"{name}.{offset}" for name in topic.partitions for offset in range(first, last)]


@pytest.mark.parametrize("seed", range(2))
def test_each_waiter_gets_exactly_its_own_events_wherever_and_whenever_it_starts(topic, seed, monkeypatch):
    monkeypatch.setattr(f"{HUB}.FAR_EVENTS", 20)
    monkeypatch.setattr(f"{HUB}.MAX_WAITING_EVENTS", 15)
    chance, rounds, step = random.Random(seed), 6, 12

    async def scenario(enter):
        waiters = []
        for size in range(step, rounds * step + 1, step):
            topic.add(step)
            for _ in range(6):
                start = chance.choice([None, size, chance.randint(0, size)])
                expected, event = span(topic, start or 0, rounds * step), None
                if chance.random() < 0.5 and expected:
                    expected = chance.sample(expected, min(3, len(expected)))
                    event = {"entityUrn": list(map(dataset, expected))}
                reader = enter(topic.reader(start, event))
                # Some take nothing until the end, as a watcher that Airflow keeps waiting.
                reading = read_all(reader, expected)
                waiters.append((asyncio.create_task(reading) if chance.random() < 0.7 else reading, expected))
            await asyncio.sleep(chance.choice([0, 0.05]))
        return [(await reading, expected) for reading, expected in waiters]

    for found, expected in run(scenario):
        # Events of the poll route do not name their partition, so there a waiter may get a page's events again.
        assert sorted(found) == sorted(expected) if topic.is_exact else set(found) >= set(expected)


def test_a_cursor_lies_after_what_was_read_and_moves_without_a_match(topic):
    async def scenario(enter):
        reader = enter(topic.reader(0, {"entityUrn": dataset("pe-0.1")}))
        topic.add(4)
        await read_all(reader, ["pe-0.1"])
        while set(place_of(reader)) != {4}:
            assert await reader.read(0.02) == []

    def place_of(reader):
        cursor = Cursor.load(reader.cursor, reader.cursor["source"])
        return cursor.place_in(next(iter(cursor.partitions or cursor.offset_ids))).partitions.values()

    run(scenario)


def test_only_the_waiters_whose_events_were_deleted_fail(topic):
    async def scenario(enter):
        topic.add(10)
        topic.delete_before(5)
        expired, sound = enter(topic.reader(2)), enter(topic.reader(7))
        with pytest.raises(CursorExpiredError):
            await read_all(expired, ["never"])
        return await read_all(sound, span(topic, 7, 10))

    assert sorted(run(scenario)) == sorted(span(topic, 7, 10))


def test_a_cursor_beyond_the_end_fails_and_the_others_go_on(topic, monkeypatch):
    monkeypatch.setattr(f"{HUB}.AHEAD_SECONDS", 0.05)

    async def scenario(enter):
        topic.add(2)
        sound = enter(topic.reader(0))
        await read_all(sound, span(topic, 0, 2))
        with pytest.raises(CursorExpiredError):
            await read_all(enter(topic.reader(50)), ["never"])
        topic.add()
        return await read_all(sound, span(topic, 2, 3))

    assert sorted(run(scenario)) == span(topic, 2, 3)


def test_one_far_behind_holds_back_neither_the_live_ones_nor_one_a_moment_late(monkeypatch):
    monkeypatch.setattr("airflow_provider_metahub.events.http.shared_topic.PAGE_EVENTS", 1)
    monkeypatch.setattr(f"{HUB}.FAR_EVENTS", 20)

    async def scenario(enter):
        route.add(3_000)
        live, far = enter(topic.reader(3_000)), enter(topic.reader(0, {"entityUrn": dataset("pe-0.2999")}))
        await until(lambda: route.events_sent > 3)
        route.add()
        await read_all(live, ["pe-0.3000"])
        await read_all(enter(topic.reader(2_995)), span(topic, 2_995, 3_001))
        assert not far.caught_up and await far.read(0) == []

    with PollRoute() as route:
        topic = HttpTopic(route)
        run(scenario)


def test_an_outage_is_told_once_and_skips_nothing(monkeypatch):
    monkeypatch.setattr(f"{HUB}.OUTAGE_SECONDS", (0.01, 0.01))

    async def scenario(enter):
        reader = enter(HttpTopic(route).reader(0))
        with pytest.raises(UnavailableError):
            await reader.read(None)
        return await read_all(reader, ["pe-0.0"])

    with PollRoute() as route:
        route.add()
        route.script = [(503, "")] * 4
        assert run(scenario) == ["pe-0.0"]


def test_three_hundred_waiters_end_up_on_one_consumer_and_leave_none(kafka):
    async def scenario(enter):
        topic.add(30)
        readers = [enter(topic.reader(number % 30, {"entityUrn": dataset("pe-0.30")})) for number in range(300)]
        await until(lambda: all(one.caught_up for one in readers) and len(kafka_clients() - others) == 1)
        topic.add()
        return [await read_all(reader, ["pe-0.30"]) for reader in readers]

    with Registry() as registry:
        topic, others = KafkaTopic(Stream(kafka, registry, 3)), kafka_clients()
        assert run(scenario) == [["pe-0.30"]] * 300
    asyncio.run(until(lambda: not kafka_clients() - others))
