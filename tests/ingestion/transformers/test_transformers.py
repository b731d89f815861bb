import itertools
from contextlib import ExitStack

import pytest

from airflow_provider_metahub.delivery import PipelineContext
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.ingestion import Pipeline
from airflow_provider_metahub.ingestion.transformers import BUILT_IN
from airflow_provider_metahub.ingestion.transformers.labels import SimpleTags
from airflow_provider_metahub.model import TagsPatch, to_proposals
from airflow_provider_metahub.sandbox import Sandbox
from tests.ingestion.official import ingest_officially
from tests.ingestion.recipes import catalog, file_source, record, rest_sink, run, succeed, tables
from tests.support.records import table

ORDERS, USERS, SCHEMA = table("orders"), table("users"), "urn:li:container:public"
CHART = "urn:li:chart:(looker,sales)"
STAMP = {"time": 5, "actor": "urn:li:corpuser:ana"}


def tags(*names):
    return {"tags": [{"tag": f"urn:li:tag:{name}"} for name in names]}


def curation(urn, name):
    return [
        record(urn, "globalTags", tags(name)),
        record(urn, "glossaryTerms", {"terms": [{"urn": f"urn:li:glossaryTerm:{name}"}], "auditStamp": STAMP}),
        record(urn, "ownership", {"owners": [{"owner": f"urn:li:corpuser:{name}", "type": "DATA_STEWARD"}]}),
        record(urn, "domains", {"domains": [f"urn:li:domain:{name}"]}),
        record(urn, "datasetProperties", {"customProperties": {name: "1"}}),
    ]


def schema(**columns):
    kind = {"type": {"com.linkedin.schema.StringType": {}}}
    fields = [
        {"fieldPath": path, "type": kind, "nativeDataType": "text"} | ({"globalTags": tags(tag)} if tag else {})
        for path, tag in columns.items()
    ]
    other = {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}}
    head = {"schemaName": "s", "platform": "urn:li:dataPlatform:postgres", "version": 0, "hash": ""}
    return record(ORDERS, "schemaMetadata", head | {"platformSchema": other, "fields": fields})


PATH = record(ORDERS, "browsePathsV2", {"path": [{"id": SCHEMA, "urn": SCHEMA}]})
STORED = [*curation(ORDERS, "curated"), *curation(USERS, "curated"), PATH]
FOUND = [
    *curation(ORDERS, "found"),
    schema(id=None, email="found"),
    PATH,
    record(USERS, "status", {"removed": False}),
    record(SCHEMA, "containerProperties", {"name": "public"}),
    record(CHART, "status", {"removed": False}),
]


def rules(kind, **options):
    return {"rules": {".*orders": [f"urn:li:{kind}:a"], ".*(orders|sales)": [f"urn:li:{kind}:b"]}, **options}


ADDING = {
    "simple_add_dataset_tags": {"tag_urns": ["urn:li:tag:a", "urn:li:tag:found"]},
    "pattern_add_dataset_tags": {"tag_pattern": rules("tag", first_match_only=False)},
    "simple_add_dataset_terms": {"term_urns": ["urn:li:glossaryTerm:a"]},
    "pattern_add_dataset_terms": {"term_pattern": rules("glossaryTerm")},
    "pattern_add_dataset_schema_tags": {"tag_pattern": {"rules": {"email": ["urn:li:tag:pii"]}}},
    "pattern_add_dataset_schema_terms": {"term_pattern": {"rules": {"email": ["urn:li:glossaryTerm:pii"]}}},
    "simple_add_ownership": {"owner_urns": ["urn:li:corpGroup:a"], "entity_types": ["container", "chart"]},
    "pattern_add_ownership": {"owner_pattern": rules("corpuser"), "ownership_type": "urn:li:ownershipType:x"},
    "simple_add_dataset_ownership": {"owner_urns": ["urn:li:corpuser:a"], "ownership_type": "PRODUCER"},
    "pattern_add_dataset_ownership": {"owner_pattern": rules("corpuser"), "is_container": True},
    "simple_add_domain": {"domains": ["urn:li:domain:a"], "on_conflict": "DO_NOTHING"},
    "pattern_add_domain": {"domain_pattern": rules("domain")},
    "simple_add_dataset_domain": {"domains": ["urn:li:domain:a"]},
    "pattern_add_dataset_domain": {"domain_pattern": rules("domain"), "is_container": True},
    "simple_add_dataset_properties": {"properties": {"a": "1", "found": "2"}},
}
CASES = [
    *(
        {"type": name, "config": config | {"semantics": semantics, "replace_existing": replace}}
        for (name, config), semantics, replace in itertools.product(
            ADDING.items(), ["OVERWRITE", "PATCH"], [False, True]
        )
    ),
    {"type": "simple_remove_dataset_ownership", "config": {}},
    {"type": "mark_dataset_status", "config": {"removed": True}},
]


def comparable(value):
    """Without the order of labels, and without who added terms and when."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in sorted(value.items()) if key != "auditStamp"}
    return sorted(map(comparable, value), key=str) if isinstance(value, list) else value


@pytest.mark.service
def test_every_transformer_leaves_what_the_official_one_leaves(tmp_path):
    stored, found = file_source(tmp_path / "stored.json", STORED), file_source(tmp_path / "found.json", FOUND)

    def recipe(case, sandbox):
        succeed({"source": stored, "sink": rest_sink(sandbox)})
        return {"source": found, "transformers": [case], "sink": rest_sink(sandbox, mode="SYNC")}

    assert {case["type"] for case in CASES} == set(BUILT_IN)
    with ExitStack() as stack:
        official = [stack.enter_context(Sandbox()) for _ in CASES]
        ingest_officially(*map(recipe, CASES, official))
        for case, theirs in zip(CASES, official, strict=True):
            with Sandbox() as ours:
                succeed(recipe(case, ours))

                assert comparable(catalog(ours)) == comparable(catalog(theirs)), case


@pytest.fixture
def transform(sandbox, tmp_path):
    def transform(records, name=None, **config):
        transformers = [{"type": name, "config": config}] if name else []
        source = file_source(tmp_path / "records.json", records)
        return run({"source": source, "transformers": transformers, "sink": rest_sink(sandbox)})

    return transform


@pytest.mark.parametrize("tag_urns", [["urn:li:tag:A"], []])
def test_patch_keeps_what_people_added_with_its_notes(sandbox, transform, tag_urns):
    curated = {"tags": [{"tag": "urn:li:tag:A", "context": "agreed with legal"}, {"tag": "urn:li:tag:B"}]}
    transform([record(ORDERS, "globalTags", curated)])

    for found in (tables("orders"), [record(ORDERS, "globalTags", tags())]):
        transform(found, "simple_add_dataset_tags", tag_urns=tag_urns, semantics="patch").raise_from_status()

        assert sandbox.aspect(ORDERS, "globalTags") == curated


def test_patch_keeps_the_tags_of_every_column_and_no_dropped_column(sandbox, transform):
    transform([schema(id="key", email="curated", dropped="old")])

    pattern = {"rules": {"email": ["urn:li:tag:pii"]}}
    transform([schema(id=None, email=None)], "pattern_add_dataset_schema_tags", tag_pattern=pattern, semantics="PATCH")

    columns = {each["fieldPath"]: each["globalTags"] for each in sandbox.aspect(ORDERS, "schemaMetadata")["fields"]}
    assert columns == {"id": tags("key"), "email": tags("curated", "pii")}


def test_a_patch_from_the_source_survives(sandbox, transform):
    patch = TagsPatch(ORDERS).add("urn:li:tag:patched").build().to_obj()

    transform([patch, *tables("orders")], "simple_add_dataset_tags", tag_urns=["urn:li:tag:a"])

    assert comparable(sandbox.aspect(ORDERS, "globalTags")) == tags("a", "patched")


def test_patch_reads_the_catalog_in_batches(sandbox, transform):
    transform(tables(*range(300)), "simple_add_dataset_tags", tag_urns=["urn:li:tag:a"], semantics="PATCH")

    assert sandbox.aspect(table(299), "globalTags") == tags("a")
    assert sum("batchGet" in request.path for request in sandbox.requests) == 2


def test_a_failed_read_overwrites_nothing(sandbox, transform):
    transform([record(ORDERS, "globalTags", tags("curated"))])
    with sandbox.faults.status(403, when=lambda request: "batchGet" in request.path):
        pipeline = transform(FOUND, "simple_add_dataset_tags", tag_urns=["urn:li:tag:a"], semantics="PATCH")

    assert (pipeline.report()["status"], sandbox.aspect(ORDERS, "globalTags")) == ("FAILURE", tags("curated"))


def test_a_domain_is_found_by_its_name(sandbox, transform):
    transform([record("urn:li:domain:7f3", "domainProperties", {"name": "Sales"})])

    unknown = transform(tables("users"), "simple_add_domain", domains=["Seles"])
    transform(tables("orders"), "simple_add_domain", domains=["Sales"])

    assert sandbox.aspect(ORDERS, "domains") == {"domains": ["urn:li:domain:7f3"]}
    assert "'Seles' is not a domain in the catalog" in unknown.summary()
    assert USERS not in sandbox.urns()


def test_transformers_stream():
    endless = (to_proposals(record(table(number), "globalTags", tags()))[0] for number in itertools.count())
    transformer = SimpleTags.create({"tag_urns": ["urn:li:tag:a"]}, PipelineContext("run"))

    assert [each.json() for each in itertools.islice(transformer.transform(endless), 2)] == [tags("a")] * 2


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("simple_add_dataset_tags", {"tag_urns": ["pii"]}, "'pii' is not a valid URN of the form urn:li:tag:NAME"),
        ("simple_add_dataset_tags", {"tag_urns": [], "semantics": "PATCH"}, "needs a REST sink or datahub_api"),
        ("simple_add_dataset_tag", {}, "did you mean 'simple_add_dataset_tags'"),
        ("pattern_add_dataset_tags", {"tag_pattern": {"rules": {"(": []}}}, "is not a regular expression"),
        ("simple_add_ownership", {"owner_urns": [], "ownership_type": "BOSS"}, "TECHNICAL_OWNER"),
        ("set_browse_path", {}, "    transformers:\n      - type: set_browse_path"),
        ("json:loads", {}, "is not a subclass of airflow_provider_metahub.ingestion.Transformer"),
    ],
)
def test_a_mistake_is_named_before_the_run(name, config, message):
    recipe = {"source": file_source("a.json"), "transformers": [{"type": name, "config": config}]}
    with pytest.raises(ConfigError, match=rf"^transformers\.0 \({name}\)") as caught:
        Pipeline.create(recipe | {"sink": {"type": "console"}})

    assert message in str(caught.value)
