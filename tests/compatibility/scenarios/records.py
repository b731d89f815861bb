"""Records for a sink to fail on, and a stateful recipe."""

import json
from pathlib import Path

from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.model import (
    GenericAspect,
    MetadataChangeProposal,
    MetadataChangeProposalWrapper,
    TagsPatch,
    aspects,
    hard_delete,
)
from tests.support.records import ORDERS, described, table

OBSOLETE = table("obsolete")
CUSTOM_ASPECT = "retention"
OPERATION = {"timestampMillis": 1000, "lastUpdatedTimestamp": 1000, "operationType": "INSERT"}
TABLES = [table(f"stateful_{number}") for number in range(3)]
STATE_PROVIDERS = {
    "file": {"type": "file", "config": {"filename": "checkpoints.json"}},
    "catalog": {"type": "datahub"},
}


def one_of_each_kind():
    return [
        described("first"),
        described("Café ☕\non two lines", systemMetadata=aspects.SystemMetadata(runId="nightly")),
        TagsPatch(ORDERS).add("pii"),
        MetadataChangeProposalWrapper(entityUrn=ORDERS, aspect=aspects.Operation(**OPERATION)),
        MetadataChangeProposal(entityUrn=ORDERS, aspectName=CUSTOM_ASPECT, aspect=GenericAspect(b'{"days": 30}')),
        hard_delete(OBSOLETE),
    ]


def ingest(sandbox, source, **more):
    """Run a `file` source with these options, and return the counts."""
    sink = {"type": "datahub-rest", "config": {"server": sandbox.url, "mode": "SYNC"}}
    pipeline = Pipeline.create({"source": {"type": "file", "config": source}, "sink": sink, **more}, history=False)
    pipeline.run()
    pipeline.raise_from_status()
    return pipeline.counts()


def ingest_with_state(sandbox, urns, provider):
    """Its files are in the working directory."""
    source = Path("tables.json")
    source.write_text(json.dumps([described("A table", urn).to_obj() for urn in urns]))
    state = {"enabled": True, "state_provider": STATE_PROVIDERS[provider]}
    try:
        return ingest(sandbox, {"path": source.name, "stateful_ingestion": state}, pipeline_name=f"in_{provider}")
    finally:
        source.unlink()
