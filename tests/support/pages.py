"""What DataHub's web pages show, asked of a `Catalog` with the fields and arguments that the pages use.

On a real server all but `inputs_and_outputs`, `owners`, `tags` and `sql` lag behind writes, so wait with `shows`.
"""

from contextlib import suppress

_LABELLED = {"dataset": "Dataset", "dataJob": "DataJob", "dataFlow": "DataFlow", "tag": "Tag"}


def shows(catalog, page, expected):
    """Assert that `page()` comes to equal `expected`."""
    with suppress(AssertionError):
        catalog.wait_for(lambda: page() == expected)
    assert (shown := page()) == expected, f"the page shows {shown!r}, not {expected!r}"


def inputs_and_outputs(catalog, task):
    """Sorted URNs as `inputs`, `outputs` and `tasks`, and `columns` as ((dataset, column), (dataset, column)) pairs."""
    fields = """inputOutput {
      inputDatasets { urn } outputDatasets { urn } inputDatajobs { urn }
      fineGrainedLineages { upstreams { urn path } downstreams { urn path } }
    }"""
    shown = _entity(catalog, task, "DataJob", fields)["inputOutput"] or {}
    columns = {
        ((source["urn"], source["path"]), (target["urn"], target["path"]))
        for entry in shown.get("fineGrainedLineages") or ()
        for source in entry["upstreams"] or ()
        for target in entry["downstreams"] or ()
    }
    lists = {"inputs": "inputDatasets", "outputs": "outputDatasets", "tasks": "inputDatajobs"}
    urns = {name: sorted(one["urn"] for one in shown.get(field) or ()) for name, field in lists.items()}
    return urns | {"columns": sorted(columns)}


def owners(catalog, urn):
    fields = "ownership { owners { owner { ... on CorpUser { urn } ... on CorpGroup { urn } } } }"
    ownership = _entity(catalog, urn, _LABELLED[urn.split(":")[2]], fields)["ownership"]
    return sorted(one["owner"]["urn"] for one in ownership["owners"]) if ownership else []


def tags(catalog, urn):
    shown = _entity(catalog, urn, _LABELLED[urn.split(":")[2]], "globalTags { tags { tag { urn } } }")["globalTags"]
    return sorted(one["tag"]["urn"] for one in shown["tags"]) if shown else []


def sql(catalog, task):
    """The statements of the task's logic."""
    fields = "dataTransformLogic { transforms { queryStatement { value language } } }"
    logic = _entity(catalog, task, "DataJob", fields)["dataTransformLogic"]
    return [one["queryStatement"]["value"] for one in logic["transforms"]] if logic else []


def runs(catalog, urn):
    """The runs of a task, or from 1.6 on of a DAG, newest first. `result` is None while one is running."""
    fields = """runs(start: 0, count: 100) { runs {
      urn name
      state(startTimeMillis: null, endTimeMillis: null, limit: 1) { status attempt result { resultType } }
      inputs: relationships(input: {types: ["Consumes"], direction: OUTGOING, start: 0, count: 20}) { ...ends }
      outputs: relationships(input: {types: ["Produces"], direction: OUTGOING, start: 0, count: 20}) { ...ends }
    } }""".replace("...ends", "relationships { entity { urn } }")
    return [
        {"urn": run["urn"], "name": run["name"], "status": state.get("status"), "attempt": state.get("attempt")}
        | {"result": (state.get("result") or {}).get("resultType")}
        | {side: _urns(run[side]["relationships"]) for side in ("inputs", "outputs")}
        for run in _entity(catalog, urn, _LABELLED[urn.split(":")[2]], fields)["runs"]["runs"]
        for state in run["state"] or [{}]
    ]


def tasks(catalog, dag, with_removed=False):
    """The page goes on listing soft-deleted tasks, as `with_removed` does."""
    fields = """relationships(input: {types: ["IsPartOf"], direction: INCOMING, start: 0, count: 1000}) {
      relationships { entity { urn ... on DataJob { status { removed } } } }
    }"""
    listed = _entity(catalog, dag, "DataFlow", fields)["relationships"]["relationships"]
    return _urns(one for one in listed if with_removed or not (one["entity"]["status"] or {}).get("removed"))


def lineage(catalog, urn, direction):
    """The neighbours in the graph, UPSTREAM or DOWNSTREAM. Entities that are absent or soft-deleted are not drawn."""
    given = f"direction: {direction}, start: 0, count: 1000, separateSiblings: true, includeGhostEntities: false"
    fields = f"lineage(input: {{{given}}}) {{ relationships {{ entity {{ urn }} }} }}"
    return _urns(_entity(catalog, urn, "EntityWithRelationships", fields)["lineage"]["relationships"])


def impact(catalog, urn, direction="DOWNSTREAM", types=()):
    """`{urn: steps}` for all that lineage leads to."""
    return {one["entity"]["urn"]: one["degree"] for one in _across_lineage(catalog, urn, direction, types)}


def column_impact(catalog, dataset, column, direction="DOWNSTREAM"):
    """The sorted (dataset, column) pairs that a column leads to. The page lists datasets, each with its paths."""
    found = _across_lineage(catalog, f"urn:li:schemaField:({dataset},{column})", direction, ["DATASET"])
    ends = {each["path"][-1]["urn"] for one in found for each in one["paths"]}
    return sorted(tuple(urn.removeprefix("urn:li:schemaField:(")[:-1].rsplit(",", 1)) for urn in ends)


def last_update(catalog, dataset):
    """In milliseconds, or None."""
    shown = _entity(catalog, dataset, "Dataset", "operations(limit: 1) { timestampMillis lastUpdatedTimestamp }")
    return next((one["lastUpdatedTimestamp"] for one in shown["operations"]), None)


def assertions(catalog, dataset):
    """`{assertion: its latest result, or None}`."""
    fields = """assertions(start: 0, count: 1000, includeSoftDeleted: false) {
      assertions { urn runEvents(status: COMPLETE, limit: 1) { runEvents { result { type } } } }
    }"""
    return {
        one["urn"]: next((event["result"]["type"] for event in one["runEvents"]["runEvents"]), None)
        for one in _entity(catalog, dataset, "Dataset", fields)["assertions"]["assertions"]
    }


def ingestion_history(catalog):
    """The sources with the catalog's prefix in their name, each with its `runs`, newest first."""
    query = """{ listIngestionSources(input: {start: 0, count: 1000}) { ingestionSources {
      urn name type config { recipe }
      executions(start: 0, count: 100) { executionRequests {
        urn input { requestedAt source { type } } result { status report structuredReport { serializedValue } }
      } }
    } } }"""
    return [
        {"urn": source["urn"], "name": source["name"], "type": source["type"], "recipe": source["config"]["recipe"]}
        | {"runs": [{"urn": run["urn"], **(run["result"] or {})} for run in source["executions"]["executionRequests"]]}
        for source in catalog.graphql(query)["listIngestionSources"]["ingestionSources"]
        if catalog.prefix in source["name"]
    ]


def browse(catalog, entity_type, path=(), **filters):
    """`{folder: how many entities are under it}`. A folder is a name, or a URN."""
    query = "query ($input: BrowseV2Input!) { browseV2(input: $input) { groups { name count } } }"
    given = {"types": [entity_type], "path": path, "start": 0, "count": 1000, "orFilters": _where(**filters)}
    return {one["name"]: one["count"] for one in catalog.graphql(query, input=given)["browseV2"]["groups"]}


def search(catalog, text, *types, **filters):
    """The sorted URNs. `types` are such as DATASET, and a filter is such as `platform=[urn]`."""
    query = """query ($input: SearchAcrossEntitiesInput!) {
      searchAcrossEntities(input: $input) { searchResults { entity { urn } } }
    }"""
    given = {"query": text, "types": types, "start": 0, "count": 1000, "orFilters": _where(**filters)}
    return _urns(catalog.graphql(query, input=given)["searchAcrossEntities"]["searchResults"])


def _entity(catalog, urn, kind, fields):
    query = f"query ($urn: String!) {{ entity(urn: $urn) {{ ... on {kind} {{ {fields} }} }} }}"
    return catalog.graphql(query, urn=urn)["entity"]


def _across_lineage(catalog, urn, direction, types):
    query = """query ($input: SearchAcrossLineageInput!) {
      searchAcrossLineage(input: $input) { searchResults { entity { urn } degree paths { path { urn } } } }
    }"""
    given = {"urn": urn, "direction": direction, "types": types, "query": "*", "start": 0, "count": 1000}
    given |= {"orFilters": _where(degree=["1", "2", "3+"]), "searchFlags": {"skipCache": True}}
    return catalog.graphql(query, input=given)["searchAcrossLineage"]["searchResults"]


def _where(**filters):
    return [{"and": [{"field": field, "values": values} for field, values in filters.items()]}] if filters else []


def _urns(results):
    return sorted(one["entity"]["urn"] for one in results)
