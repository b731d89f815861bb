"""A run as DataHub's ingestion page lists it, under the same source as the official command's runs of the recipe."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from airflow_provider_metahub import __version__
from airflow_provider_metahub.config.secrets import MASK, MIN_SECRET_LENGTH, redact
from airflow_provider_metahub.ingestion.recipe import Recipe
from airflow_provider_metahub.ingestion.reporting.summary import problems, summarise
from airflow_provider_metahub.model import Proposal
from airflow_provider_metahub.model.urns import escape, make_guid

# The page knows runs that it did not start by these names.
_EXECUTOR = "__datahub_cli_"
_MAX_PROBLEMS = 100


def history_records(recipe: Recipe, shown_recipe: str, report: Mapping[str, Any]) -> list[Proposal]:
    instance, name = recipe.source.config.get("platform_instance"), recipe.pipeline_name or None
    key = {"type": recipe.source.type, "pipeline_name": name, "platform_instance": instance}
    source_urn = f"urn:li:dataHubIngestionSource:cli-{make_guid(key)}"
    run_urn = f"urn:li:dataHubExecutionRequest:{escape(report['run_id'])}"
    arguments = {"recipe": shown_recipe, "version": f"metahub {__version__}"}
    source = {
        "name": f"[CLI] {recipe.source.type}" + (f" ({instance})" if instance else "") + (f" [{name}]" if name else ""),
        "type": recipe.source.type,
        "config": {**arguments, "executorId": _EXECUTOR},
    }
    request = {
        "task": "CLI Ingestion",
        "args": arguments,
        "executorId": _EXECUTOR,
        "requestedAt": report["started_at_ms"],
        "source": {"type": "CLI_INGESTION_SOURCE", "ingestionSource": source_urn},
    }
    result = {
        "status": report["status"],
        "startTimeMs": report["started_at_ms"],
        "durationMs": int(report["duration_seconds"] * 1000),
        "report": summarise(report),
        "structuredReport": {
            "type": "CLI_INGEST",
            "serializedValue": json.dumps({side: _structured(report[side]) for side in ("source", "sink")}),
            "contentType": "application/json",
        },
    }
    return [
        Proposal.from_json(source_urn, "dataHubIngestionSourceInfo", source),
        Proposal.from_json(run_urn, "dataHubExecutionRequestInput", request),
        Proposal.from_json(run_urn, "dataHubExecutionRequestResult", result),
    ]


def without_values(report: Mapping[str, Any], values: Iterable[str]) -> dict[str, Any]:
    """A copy of a report whose problems quote none of `values`, as a driver's error may."""
    long_enough = (value for value in values if len(value) >= MIN_SECRET_LENGTH)
    forms = {form for value in long_enough for form in (value, repr(value)[1:-1], json.dumps(value)[1:-1])}
    # The messages have already lost the parts of a value that are known secrets.
    longest_first = sorted(forms | set(map(redact, forms)), key=len, reverse=True)

    def clean(data: Any) -> Any:
        if isinstance(data, Mapping):
            return {key: clean(value) for key, value in data.items()}
        if isinstance(data, list):
            return [clean(item) for item in data]
        for form in longest_first if isinstance(data, str) else ():
            data = data.replace(form, MASK)
        return data

    sides = {side: {**report[side], "report": clean(report[side]["report"])} for side in ("source", "sink")}
    return {**report, **sides}


def _structured(side: Mapping[str, Any]) -> dict[str, Any]:
    listed = {
        f"{kind}s": [
            {"message": message, "context": [where]}
            for where, message in problems(side["report"], kind)[:_MAX_PROBLEMS]
        ]
        for kind in ("failure", "warning")
    }
    return {"type": side["type"], "report": {**side["report"], **listed}}
