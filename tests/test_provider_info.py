"""What the provider tells Airflow that it has."""

import importlib
import inspect
import json
import pkgutil

import jsonschema
import pytest
from airflow.providers.common.compat.sdk import BaseHook, BaseOperator, BaseOperatorLink, BaseSensorOperator
from airflow.triggers.base import BaseTrigger

from airflow_provider_metahub.provider_info import get_provider_info
from tests.support.needs import python_of


def classes_in(package, base):
    root = importlib.import_module(f"airflow_provider_metahub.{package}")
    for found in pkgutil.walk_packages(root.__path__, f"{root.__name__}."):
        for _, each in inspect.getmembers(importlib.import_module(found.name), inspect.isclass):
            if issubclass(each, base) and each.__module__ == found.name:
                yield each


@pytest.mark.parametrize("environment", ["dev", pytest.param("airflow2", marks=pytest.mark.service)])
def test_it_fits_the_schema_of_each_airflow(environment):
    [schema] = python_of(environment).parents[1].glob("lib/*/site-packages/airflow/provider_info.schema.json")
    jsonschema.validate(get_provider_info(), json.loads(schema.read_text()))


@pytest.mark.parametrize(
    ("kind", "base"),
    [("hooks", BaseHook), ("operators", BaseOperator), ("sensors", BaseSensorOperator), ("triggers", BaseTrigger)],
)
def test_it_lists_every_module_of_each_kind(kind, base):
    info = get_provider_info()
    [listed], [integration] = info[kind], info["integrations"]
    modules = {each.__module__ for each in classes_in(kind, base)} - {"airflow_provider_metahub.sensors.base"}
    assert listed == {"integration-name": integration["integration-name"], "python-modules": sorted(modules)}


def test_it_lists_every_link():
    links = [f"{each.__module__}.{each.__name__}" for each in classes_in("plugin", BaseOperatorLink)]
    assert get_provider_info()["extra-links"] == links
