"""One model-labelled statement for each kind of fault that the first release had."""

import json

import pytest

from airflow_provider_metahub.sql import parse_lineage
from tests.support.needs import shared

CASES = json.loads(shared("data/sql_faults.json").read_text())


def name(urn):
    return urn.split(",")[1]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_it_is_right_with_only_the_schemas_that_it_asks_for(case):
    first = parse_lineage(
        case["sql"], case["platform"], default_db=case["default_db"], default_schema=case.get("default_schema")
    )
    catalog = case.get("schemas", {})

    found = first.with_schemas(
        {urn: dict.fromkeys(catalog[name(urn)], "") for urn in first.wanted_schemas if name(urn) in catalog}
    )

    assert [sorted(map(name, side)) for side in (found.inputs, found.outputs)] == [case["inputs"], case["outputs"]]
    edges = sorted([f"{name(up)}.{a}", f"{name(down)}.{b}"] for up, a, down, b in found.columns if down)
    assert edges == sorted(case.get("columns", edges))
