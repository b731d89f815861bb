"""Airflow 2.11 stores a dataclass in XCom as its class path and its fields, and calls that class to read it."""

import pkgutil

from airflow_provider_metahub import lineage, model
from tests.compatibility.contents import read_json


def test_each_stored_value_loads_as_the_public_class(release):
    for stored in read_json(release / "xcom.json"):
        path, fields = stored["__classname__"], stored["__data__"]

        value = pkgutil.resolve_name(path)(**fields)

        assert type(value) is getattr(lineage if ".lineage." in path else model, path.rpartition(".")[2])
        assert {name: getattr(value, name) for name in fields} == fields
