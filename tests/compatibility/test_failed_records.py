from airflow_provider_metahub.sandbox import Sandbox
from tests.compatibility.scenarios.events import tag
from tests.compatibility.scenarios.records import CUSTOM_ASPECT, OBSOLETE, OPERATION, ingest, one_of_each_kind
from tests.support.records import ORDERS, descriptions


def test_the_file_source_replays_every_kind_of_record_in_order(stored):
    with Sandbox(custom_aspects=[CUSTOM_ASPECT]) as sandbox:
        tag(sandbox, ORDERS, "kept")
        tag(sandbox, OBSOLETE)

        counts = ingest(sandbox, {"path": "failed_records"})

    assert (counts["records_read"], counts["records_failed"], counts["warnings"]) == (len(one_of_each_kind()), 0, 0)
    assert descriptions(sandbox) == ["first", "Café ☕\non two lines"]
    assert {each["tag"] for each in sandbox.aspect(ORDERS, "globalTags")["tags"]} == {
        "urn:li:tag:kept",
        "urn:li:tag:pii",
    }
    assert [OPERATION.items() <= each.items() for each in sandbox.timeseries(ORDERS, "operation")] == [True]
    assert sandbox.aspect(ORDERS, CUSTOM_ASPECT) == {"days": 30}
    assert OBSOLETE not in sandbox.urns()
