"""Sensors that wait for a catalog event, or for a dataset to be fit to read."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.sensors.checks import AssertionSensor, OperationSensor
    from airflow_provider_metahub.sensors.event import MetahubEventSensor
else:
    __getattr__ = lazy_exports(__name__, {"checks": "AssertionSensor OperationSensor", "event": "MetahubEventSensor"})

__all__ = ["AssertionSensor", "MetahubEventSensor", "OperationSensor"]
