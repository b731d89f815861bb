"""Random records, modes and faults, from a fixed seed."""

import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from airflow_provider_metahub.delivery import RecordEnvelope
from airflow_provider_metahub.model import PropertiesPatch
from airflow_provider_metahub.sandbox import Sandbox
from tests.delivery.sinks import MODES, Outcomes, open_sink, saved
from tests.support.records import described, descriptions, table

PENDING_BYTES = 8_000
LARGEST_BODY = 6_000
PADDING = {"small": 0, "large": 2_500, "too large": LARGEST_BODY}

FAULTS = {
    "503": lambda faults, **scope: faults.status(503, **scope),
    "429": lambda faults, **scope: faults.status(429, **scope),
    "504 after the write": lambda faults, **scope: faults.status(504, after_write=True, **scope),
    "reset": lambda faults, **scope: faults.reset(**scope),
    "reset after the write": lambda faults, **scope: faults.reset(after_write=True, **scope),
    "delay": lambda faults, **scope: faults.delay(0.005, **scope),
}

options = st.fixed_dictionaries(
    {
        "mode": st.sampled_from(MODES),
        "endpoint": st.sampled_from(["RESTLI", "OPENAPI"]),
        "max_threads": st.integers(1, 4),
        "max_per_batch": st.integers(1, 10),
        "max_pending_requests": st.integers(1, 30),
    }
)


def record(number, entity, kind):
    if kind == "patch":
        return PropertiesPatch(table(entity)).set_description(str(number))
    return described(number if kind == "invalid" else str(number) + " " * PADDING[kind], table(entity))


@pytest.mark.usefixtures("quick_retries")
@settings(derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(options, st.sets(st.sampled_from(list(FAULTS))), st.integers(0, 2**32))
def test_one_callback_a_record_order_per_urn_and_bounded_pending_bytes(options, faults, seed):
    chance = random.Random(seed)
    kinds = ["small", "small", "large", "patch", "invalid", "too large"]
    plan = [(chance.randrange(5), chance.choice(kinds)) for _ in range(chance.randint(1, 50))]
    good = [number for number, (entity, kind) in enumerate(plan) if entity and kind not in ("invalid", "too large")]
    outcomes = Outcomes()

    with Sandbox() as sandbox:
        sandbox.faults.reject(table(0))
        sandbox.faults.limit_body(LARGEST_BODY)
        for name in sorted(faults):
            FAULTS[name](sandbox.faults, when=lambda _: chance.random() < 0.08)
        with open_sink(sandbox, max_pending_bytes=PENDING_BYTES, **options) as sink:
            for number, (entity, kind) in enumerate(plan):
                sink.write_record_async(RecordEnvelope(record(number, entity, kind), {"workunit_id": number}), outcomes)
                pending = set(range(number + 1)) - {unit for unit, _ in outcomes.calls.copy()}
                assert sum(PADDING.get(plan[unit][1], 0) for unit in pending) <= PENDING_BYTES
                assert len(pending) <= options["max_pending_requests"]
        stored = {entity: [int(text) for text in descriptions(sandbox, table(entity))] for entity in range(5)}

    assert sorted(unit for unit, _ in outcomes.calls) == list(range(len(plan)))
    assert sorted(unit for unit, error in outcomes.calls if not error) == good
    for entity, history in stored.items():
        wanted = [number for number in good if plan[number][0] == entity]
        # The server stores only the last value of each batch.
        assert (history, history[-1:]) == ([number for number in wanted if number in history], wanted[-1:])
    if not any(kind == "invalid" for _, kind in plan):
        assert len(saved(sink.report)) == len(plan) - len(good)
