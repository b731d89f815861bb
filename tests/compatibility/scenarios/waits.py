"""Sensors and a watcher as a DAG declares them, and their triggers run as Airflow's triggerer would."""

import asyncio
import json
import pkgutil
from contextlib import aclosing
from datetime import timedelta
from types import SimpleNamespace

from airflow_provider_metahub.model import aspects
from tests.compatibility.scenarios.events import APPROVED, write
from tests.support.records import ORDERS

PATIENCE_SECONDS = 120
SINCE = "2020-01-01T00:00:00+00:00"
CONTEXT = {"dag_run": SimpleNamespace(conf={})}


def sensor(kind):
    from airflow_provider_metahub import sensors

    common = {"task_id": kind, "conn_id": "catalog", "deferrable": True, "poke_interval": 1}
    if kind == "assertion":
        return sensors.AssertionSensor(urn=[ORDERS], check_last_assertion_time=False, **common)
    if kind == "operation":
        return sensors.OperationSensor(urn=ORDERS, time_delta=timedelta(days=7), operation_type="INSERT", **common)
    return sensors.MetahubEventSensor(event=APPROVED, since=SINCE, **common)


def watcher():
    from airflow_provider_metahub.triggers import MetahubEventTrigger

    return MetahubEventTrigger(conn_id="catalog", event=APPROVED, since=SINCE, min_interval=timedelta(seconds=1))


def satisfy(sandbox, kind, time_ms):
    """Write what the check sensor of this kind waits for, as of that time."""
    if kind == "operation":
        change = aspects.Operation(timestampMillis=time_ms, lastUpdatedTimestamp=time_ms, operationType="INSERT")
        return write(sandbox, ORDERS, change)
    urn = "urn:li:assertion:not_null"
    about = aspects.DatasetAssertionInfo(dataset=ORDERS, scope="DATASET_ROWS", operator="NOT_NULL")
    write(sandbox, urn, aspects.AssertionInfo(type="DATASET", datasetAssertion=about))
    run = {"runId": "1", "asserteeUrn": ORDERS, "assertionUrn": urn, "status": "COMPLETE"}
    result = aspects.AssertionResult(type="SUCCESS")
    return write(sandbox, urn, aspects.AssertionRunEvent(timestampMillis=time_ms, result=result, **run))


def load(stored):
    """The trigger of a row of Airflow's database."""
    return pkgutil.resolve_name(stored["classpath"])(**stored["kwargs"])


def fire(trigger):
    """The payload with which a deferred task resumes."""

    async def first():
        async with asyncio.timeout(PATIENCE_SECONDS), aclosing(trigger.run()) as events:
            return (await anext(events)).payload

    return asyncio.run(first())


class AssetState(dict):
    def set(self, key, value):
        self[key] = json.loads(json.dumps(value))


def watch(trigger, state, *, until_saved=False):
    """The first payload of a watcher. With `until_saved`, it is told that this is stored, and moves its cursor."""

    async def turns():
        while not payloads:
            yield None
        before = dict(state)
        while until_saved and state == before:
            yield None

    async def follow():
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for event in trigger.filter_shared_stream(turns()):
                payloads.append(event.payload)

    payloads = []
    trigger.trigger_id, trigger.asset_state_store = 1, SimpleNamespace(_by_name={"asset": state})
    asyncio.run(follow())
    return payloads[0]
