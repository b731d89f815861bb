"""A recipe shows only the values that are known to be harmless."""

from pathlib import Path

import pytest

from airflow_provider_metahub.config.harmless_options import masked
from airflow_provider_metahub.operators.recipe_secrets import hide, reveal
from tests.support.planted import Planter


def recipe_with(options):
    return {"source": {"type": "postgres", "config": options}}


def test_an_ordinary_recipe_is_shown_whole():
    options = {
        "host_port": "db:5432",
        "database": 2024,
        "password": "${DB_PASSWORD}",
        "include_views": False,
        "table_pattern": {"deny": [r"^tmp_.*\d?$"]},
        "domain": {"Sales": {"allow": ["shop.*"]}},
        "profiling": {"enabled": True, "max_workers": 4, "limit": None},
    }
    rules = {"owner_pattern": {"rules": {".*token.*": ["urn:li:corpuser:ann@example.com"]}}}
    recipe = recipe_with(options) | {
        "pipeline_name": "nightly",
        "transformers": [{"type": "pattern_add_dataset_ownership", "config": rules}],
        "sink": {"type": "datahub-rest", "config": {"server": "https://catalog/api/gms", "timeout_sec": 2.5}},
    }

    assert masked(recipe) == recipe


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sqlalchemy_uri", "mssql+pyodbc:///?odbc_connect=UID%3Detl%3BPWD%3DX"),
        ("dsn", "host=db password=X"),
        ("pasword", "X"),
        ("tokne", 1234),
        ("password", "${UNSET:-X}"),
        ("password", b"X"),
        ("key_file", Path("X")),
        ("server", "https://etl:X@catalog"),
        ("host_port", "db password=X"),
    ],
)
def test_any_other_value_is_masked(key, value):
    assert masked(recipe_with({key: value})) == recipe_with({key: "***"})


@pytest.mark.parametrize("section", ["extra_headers", "credential", "env"])
def test_a_harmless_key_means_nothing_in_an_unknown_section(section):
    def options(value):
        return {section: {"type": value, "config": [{"database": value}]}}

    assert masked(recipe_with(options("X"))) == recipe_with(options("***"))


def test_the_operator_prints_no_planted_value_and_loses_none():
    for seed in range(200):
        planter = Planter(seed)
        recipe = recipe_with(planter.recipe_options())

        assert planter.found_in(masked(recipe), hide(recipe), hide(str(recipe))) == []
        assert reveal(hide(recipe)) == recipe
