"""What the ingestion history says of a recipe."""

import json
import logging

import pytest
from pydantic import ConfigDict

from airflow_provider_metahub.ingestion import Source, SourceConfig
from tests.ingestion.recipes import rest_sink, run
from tests.support.planted import Planter, sent_to


class AnyOptions(SourceConfig):
    model_config = ConfigDict(extra="allow")


class Quiet(Source):
    config_class = AnyOptions

    def records(self):
        yield from ()


class Quoting(Quiet):
    def records(self):
        raise ConnectionError(f"cannot connect with {self.config.model_extra}")


def recipe_of(source, sandbox, options):
    return {"source": {"type": f"{__name__}:{source.__name__}", "config": options}, "sink": rest_sink(sandbox)}


@pytest.mark.parametrize("seed", range(10))
def test_no_planted_value_is_in_a_request_a_log_or_the_report(sandbox, caplog, seed):
    caplog.set_level(logging.DEBUG)
    planter = Planter(seed)

    pipeline = run(recipe_of(Quiet, sandbox, planter.recipe_options() | {"platform_instance": "emea"}))

    [source] = sandbox.urns("dataHubIngestionSource")
    shown = json.loads(sandbox.aspect(source, "dataHubIngestionSourceInfo")["config"]["recipe"])
    assert shown["source"]["config"]["platform_instance"] == "emea"
    assert planter.found_in(sent_to(sandbox), caplog.text, pipeline.report()) == []


@pytest.mark.parametrize("seed", range(10))
def test_a_failure_that_quotes_the_options_takes_none_to_the_catalog(sandbox, seed):
    planter = Planter(seed)

    run(recipe_of(Quoting, sandbox, planter.recipe_options()))

    assert "cannot connect with" in sent_to(sandbox)
    assert planter.found_in(sent_to(sandbox)) == []


def test_the_urn_of_the_source_is_made_from_values_that_are_not_shown(sandbox):
    run(recipe_of(Quiet, sandbox, {"platform_instance": "a=b"}) | {"pipeline_name": "nightly"})

    assert sandbox.urns("dataHubIngestionSource") == [
        "urn:li:dataHubIngestionSource:cli-88ac3c2b61cd8f9cf64cfd9cd1e47a1f"
    ]
