from tests.compatibility.command import metahub
from tests.compatibility.contents import lacking, read_json
from tests.compatibility.scenarios import shop


def test_every_entry_and_the_count_of_drops_are_listed(stored):
    dropped = read_json("outbox/dropped.json")["dropped"]

    listing = metahub("outbox", "list", AIRFLOW__METAHUB__OUTBOX_URL=str(stored / "outbox")).stdout

    for subject in ("DAG shop", "task shop.extract", "task shop.summarise"):
        assert f"metahub_default  The start of {subject} in run first" in listing
        assert f"metahub_default  The end of {subject} in run first" in listing
    assert f"; {dropped} were dropped" in listing


def test_draining_records_all_that_the_release_would_have(stored, sandbox):
    outbox = stored / "outbox"

    done = metahub(
        "outbox", "drain", AIRFLOW__METAHUB__OUTBOX_URL=str(outbox), AIRFLOW_CONN_METAHUB_DEFAULT=sandbox.url
    )

    assert done.returncode == 0, done.stderr
    assert [path.name for path in outbox.glob("*.json*")] == ["dropped.json"]
    shop.assert_first_edition(sandbox)
    assert lacking(corrected(read_json("lineage.json")), sandbox.dump()) == []


def corrected(lineage):
    """Without what the release got wrong."""
    for urn, aspects in lineage.items():
        aspects.get("dataFlowInfo", {}).get("customProperties", {}).pop("task_ids_digest", None)
        if edges := aspects.get("dataJobInputOutput"):
            del edges["inputDatasets"], edges["outputDatasets"]
            for entry in edges.get("fineGrainedLineages", ()):
                entry["transformOperation"] = ""
        for operation in aspects.get("operation", ()):
            operation["operationType"] = "INSERT" if "shop.totals" in urn else "UPDATE"
        if logic := aspects.get("dataTransformLogic"):
            statements = [one["queryStatement"]["value"] for one in logic["transforms"]]
            logic["transforms"] = [{"queryStatement": {"value": ";\n\n".join(statements)}}]
    return lineage
