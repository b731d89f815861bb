"""Assertions and their results, in the form of the wire."""

from tests.support.wire import proposal


def assertion_info(urn, dataset):
    details = {"dataset": dataset, "scope": "DATASET_ROWS", "operator": "GREATER_THAN"}
    return proposal(urn, "assertionInfo", {"type": "DATASET", "datasetAssertion": details})


def assertion_result(urn, dataset, result, time_ms):
    event = {"timestampMillis": time_ms, "runId": "run", "assertionUrn": urn, "asserteeUrn": dataset}
    return proposal(urn, "assertionRunEvent", event | {"status": "COMPLETE", "result": {"type": result}})
