"""Reading aspects, entities and timeseries."""

import json
from urllib.parse import quote

from tests.support.wire import described, entity_path, operation, proposal, tags

BATCH_GET = "/openapi/v3/entity/dataset/batchGet"


def read(catalog, urn, name, version=0):
    return catalog.call("GET", f"/aspects/{quote(urn, safe='')}", aspect=name, version=version)


def series(catalog, urn, name, **query):
    body = {"urn": urn, "entity": urn.split(":")[2], "aspect": name, "limit": 10, **query}
    values = catalog.call("POST", "/aspects", body, action="getTimeseriesAspectValues").json()["value"]["values"]
    return [json.loads(value["aspect"]["value"]) for value in values]


def where(**fields):
    return {
        "or": [{"and": [{"field": field, "values": [value], "condition": "EQUAL"} for field, value in fields.items()]}]
    }


def test_an_aspect_is_read_at_once_under_its_class_name_and_an_absent_one_is_a_404(catalog):
    catalog.send(described("café 😀", orders := catalog.dataset()))
    value = {"com.linkedin.dataset.DatasetProperties": {"description": "café 😀"}}
    assert read(catalog, orders, "datasetProperties").json() == {"version": 0, "aspect": value}
    assert [read(catalog, urn, "status").status for urn in (orders, catalog.dataset("absent"))] == [404, 404]


def test_version_one_is_the_oldest_that_was_replaced(catalog):
    orders = catalog.dataset()
    for text in "abc":
        catalog.send(described(text, orders))
    values = [read(catalog, orders, "datasetProperties", version).json()["aspect"] for version in range(3)]
    assert [value["com.linkedin.dataset.DatasetProperties"]["description"] for value in values] == ["c", "a", "b"]
    assert read(catalog, orders, "datasetProperties", 3).status == 404


def test_openapi_reads_an_entity_or_one_aspect(catalog):
    catalog.send(described("a", orders := catalog.dataset()))
    shown = {"value": {"description": "a"}}
    assert catalog.call("GET", entity_path(orders, "datasetProperties")).json() == shown
    only = catalog.call("GET", entity_path(orders), aspects="datasetProperties").json()
    assert only == {"urn": orders, "datasetProperties": shown}
    assert catalog.call("GET", entity_path(orders)).json().keys() >= {"urn", "datasetKey", "datasetProperties"}
    absent = entity_path(orders, "status"), entity_path(catalog.dataset("absent"))
    assert [catalog.call("GET", path).status for path in absent] == [404, 404]


def test_restli_reads_an_entity_with_its_key(catalog):
    catalog.send(described("a", orders := catalog.dataset()))
    aspects = catalog.call("GET", f"/entitiesV2/{quote(orders, safe='')}?aspects=List(datasetProperties)").json()[
        "aspects"
    ]
    assert (sorted(aspects), aspects["datasetProperties"]["value"]) == (
        ["datasetKey", "datasetProperties"],
        {"description": "a"},
    )


def test_batch_get_takes_mixed_types_and_omits_misses(catalog):
    job, orders = catalog.job(), catalog.dataset()
    catalog.send(proposal(job, "globalTags", tags(catalog.name("a"))), described("a", orders))
    wanted = [{"urn": job, "globalTags": {}, "status": {}}, {"urn": orders, "datasetProperties": {}}]
    wanted.append({"urn": catalog.dataset("absent"), "status": {}})

    found = {one.pop("urn"): one for one in catalog.call("POST", BATCH_GET, wanted, systemMetadata="true").json()}

    assert {urn: list(aspects) for urn, aspects in found.items()} == {
        job: ["globalTags"],
        orders: ["datasetProperties"],
    }
    assert found[job]["globalTags"]["systemMetadata"]["version"] == "1"


def test_batch_get_takes_500_entities_and_reads_soft_deleted_ones(catalog):
    catalog.write(orders := catalog.dataset(), "status", {"removed": True})
    urns = [*(orders.replace("orders", f"t{number}") for number in range(499)), orders]
    found = catalog.call("POST", BATCH_GET, [{"urn": urn, "status": {}} for urn in urns]).json()
    assert found == [{"urn": orders, "status": {"value": {"removed": True}}}]


def test_exists_counts_soft_deleted_entities_and_head_does_not(catalog):
    urns = orders, removed, _ = [catalog.dataset(name) for name in ("orders", "removed", "absent")]
    catalog.send(described("a", orders), proposal(removed, "status", {"removed": True}))

    def exists(**more):
        return [
            catalog.call("POST", "/entities", {"urn": urn, **more}, action="exists").json()["value"] for urn in urns
        ]

    assert (exists(), exists(includeSoftDelete=False)) == ([True, True, False], [True, False, False])
    assert [catalog.call("HEAD", entity_path(urn)).status for urn in urns] == [204, 404, 404]


def test_timeseries_reads_filter_and_come_newest_first(catalog):
    orders = catalog.dataset()
    for time, kind in ((2, "INSERT"), (4, "INSERT"), (3, "DROP"), (1, "INSERT")):
        catalog.write(
            orders, "operation", operation(time, operationType=kind, partitionSpec={"partition": f"Day={time}"})
        )

    def times(**query):
        return [value["timestampMillis"] for value in series(catalog, orders, "operation", **query)]

    catalog.wait_for(lambda: len(times()) == 4)
    assert times() == [4, 3, 2, 1]
    assert times(limit=2, filter=where(operationType="INSERT")) == [4, 2]
    assert times(startTimeMillis=2, endTimeMillis=3, filter=where()) == [3, 2]
    assert times(filter=where(**{"partitionSpec.partition": "Day=2"})) == [2]
    latest = catalog.call("POST", BATCH_GET, [{"urn": orders, "operation": {}}]).json()
    assert latest[0]["operation"]["value"]["timestampMillis"] == 4


def test_checkpoints_are_read_by_pipeline_from_a_soft_deleted_job(catalog):
    catalog.write(job := catalog.job(), "status", {"removed": True})
    state = {"formatVersion": "1.0", "serde": "utf-8", "payload": '{"urns": []}'}
    for time, name in enumerate(("Shop (EU), daily", "Shop (EU), daily", "Shop (EU)"), 1):
        checkpoint = {
            "timestampMillis": time,
            "pipelineName": name,
            "platformInstanceId": "",
            "runId": "run",
            "config": "",
        }
        catalog.write(job, "datahubIngestionCheckpoint", checkpoint | {"state": state})
    catalog.wait_for(lambda: len(catalog.timeseries(job, "datahubIngestionCheckpoint")) == 3)

    (found,) = series(
        catalog, job, "datahubIngestionCheckpoint", limit=1, filter=where(pipelineName="Shop (EU), daily")
    )

    assert (found["timestampMillis"], found["state"]) == (2, state)
