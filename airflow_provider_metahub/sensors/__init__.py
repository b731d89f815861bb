"""Sensors that wait for a catalog event, or for a dataset to be fit to read."""

from airflow_provider_metahub.sensors.checks import AssertionSensor, OperationSensor
from airflow_provider_metahub.sensors.event import MetahubEventSensor

__all__ = ["AssertionSensor", "MetahubEventSensor", "OperationSensor"]
