import pytest

from airflow_provider_metahub.errors import InvalidRecordError, RejectedError
from airflow_provider_metahub.model import (
    JobLineagePatch,
    OwnersPatch,
    PropertiesPatch,
    Proposal,
    TagsPatch,
    TermsPatch,
    UpstreamLineagePatch,
    hard_delete,
    make_data_job_urn,
    make_dataplatform_instance_urn,
    make_dataset_urn,
    make_domain_urn,
    make_schema_field_urn,
    make_term_urn,
    soft_delete,
)
from airflow_provider_metahub.model.catalogue import KEY_ASPECTS
from airflow_provider_metahub.model.urns import key_of
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.support import pages, wire
from tests.support.records import ORDERS, described

RAW = make_dataset_urn("s3", "lake/raw~1")
JOB, EARLIER_JOB = (make_data_job_urn("airflow", "daily", task) for task in ("load", "extract"))
COLUMNS = make_schema_field_urn(RAW, "a/b"), make_schema_field_urn(ORDERS, "id")


@pytest.fixture(params=["RESTLI", "OPENAPI"])
def emit(catalog, request):
    with MetahubRestEmitter(**catalog.rest, endpoint=request.param) as emitter:
        yield emitter.emit


@pytest.fixture
def orders(catalog):
    return catalog.dataset()


def values(catalog, urn, aspect, field, key):
    return [item[key] for item in catalog.aspect(urn, aspect).get(field, [])]


def test_tags_terms_and_owners_keep_the_others(catalog, emit, orders):
    for patch in (TagsPatch, TermsPatch, OwnersPatch):
        emit(patch(orders).add("kept").add("a/b"))
        emit(patch(orders).remove("a/b").remove("a/b").remove("absent").add("new"))

    for aspect, field, key, kind in (
        ("globalTags", "tags", "tag", "tag"),
        ("glossaryTerms", "terms", "urn", "glossaryTerm"),
        ("ownership", "owners", "owner", "corpuser"),
    ):
        assert values(catalog, orders, aspect, field, key) == [f"urn:li:{kind}:kept", f"urn:li:{kind}:new"]


@pytest.mark.parametrize(
    ("patch", "aspect", "field", "key", "urn"),
    [
        (TagsPatch, "globalTags", "tags", "tag", "urn:li:tag:pii"),
        (TermsPatch, "glossaryTerms", "terms", "urn", "urn:li:glossaryTerm:pii"),
    ],
)
def test_the_entries_of_others_keep_their_notes_and_attributions(catalog, emit, orders, patch, aspect, field, key, urn):
    theirs = [{key: urn, "context": "A note"}]
    theirs += [
        {key: urn, "attribution": {**wire.STAMP, "source": one, "sourceDetail": {}}} for one in (JOB, EARLIER_JOB)
    ]
    catalog.write(orders, aspect, {field: theirs} | ({"auditStamp": wire.STAMP} if field == "terms" else {}))

    emit(patch(orders).add("other").add(urn))
    assert catalog.aspect(orders, aspect)[field] == [*theirs, {key: urn.replace("pii", "other")}]

    emit(patch(orders).remove(urn))
    assert values(catalog, orders, aspect, field, key) == [urn.replace("pii", "other")]


def test_an_owner_can_lose_one_role_or_change_it(catalog, emit, orders):
    emit(OwnersPatch(orders).add("ana").add("ana", "DATA_STEWARD"))
    emit(OwnersPatch(orders).remove("ana", "TECHNICAL_OWNER"))
    assert values(catalog, orders, "ownership", "owners", "type") == ["DATA_STEWARD"]
    emit(OwnersPatch(orders).remove("ana").add("ana", "BUSINESS_OWNER").add("ana", "NONE").remove("ana", "NONE"))
    assert values(catalog, orders, "ownership", "owners", "type") == ["BUSINESS_OWNER"]


def test_properties(catalog, emit, orders):
    emit(described("kept", orders))
    emit(PropertiesPatch(orders).set_name("Orders").add("a/b~", "1").add("gone", "2").remove("gone"))

    stored = catalog.aspect(orders, "datasetProperties")
    assert (stored["description"], stored["name"], stored["customProperties"]) == ("kept", "Orders", {"a/b~": "1"})
    with pytest.raises(InvalidRecordError, match="properties can be patched on"):
        PropertiesPatch("urn:li:tag:a")


def test_properties_of_what_does_not_exist_yet(catalog, emit):
    others = [catalog.own(f"urn:li:{kind}:(looker,{catalog.name('a')})") for kind in ("chart", "dashboard")]
    for urn in (catalog.dataset(), catalog.job(), catalog.flow(), catalog.urn("dataProduct", "a"), *others):
        emit(patch := PropertiesPatch(urn).set_description("New").add("a", "1"))
        stored = catalog.aspect(urn, patch.aspect_name)
        assert (stored["description"], stored["customProperties"]) == ("New", {"a": "1"})
    assert catalog.aspect(catalog.job(), "dataJobInfo")["name"] == "load"


def test_dataset_lineage(catalog, emit, orders):
    emit(UpstreamLineagePatch(orders).add(RAW).add_column(*COLUMNS))
    assert values(catalog, orders, "upstreamLineage", "upstreams", "dataset") == [RAW]
    assert values(catalog, orders, "upstreamLineage", "fineGrainedLineages", "upstreams") == [[COLUMNS[0]]]

    emit(UpstreamLineagePatch(orders).remove(RAW).remove_column(*COLUMNS))
    assert values(catalog, orders, "upstreamLineage", "upstreams", "dataset") == []
    assert values(catalog, orders, "upstreamLineage", "fineGrainedLineages", "upstreams") == []


def test_column_entries_that_the_servers_template_cannot_hold_stay(catalog, emit, orders):
    def edges():
        entries = catalog.aspect(orders, "upstreamLineage")["fineGrainedLineages"]
        return [(entry["upstreams"], entry["downstreams"]) for entry in entries]

    source, a, b, constant = COLUMNS[0], *(wire.field(orders, name) for name in ("a", "b", "constant"))
    entries = [wire.column_lineage(a, source) | {"downstreams": [a, b]}, wire.column_lineage(constant)]
    catalog.write(orders, "upstreamLineage", wire.upstreams(columns=entries))

    emit(UpstreamLineagePatch(orders).add(RAW))
    assert values(catalog, orders, "upstreamLineage", "upstreams", "dataset") == [RAW]
    assert edges() == [([source], [a, b]), ([], [constant])]

    emit(UpstreamLineagePatch(orders).remove_column(source, a).add_column(COLUMNS[1], a))
    assert edges() == [([source], [b]), ([], [constant]), ([COLUMNS[1]], [a])]


def test_job_lineage(catalog, emit):
    def edges():
        fields = ("inputDatasetEdges", "inputDatajobEdges", "outputDatasetEdges")
        stored = [values(catalog, job, "dataJobInputOutput", field, "destinationUrn") for field in fields]
        assert [pages.inputs_and_outputs(catalog, job)[side] for side in ("inputs", "tasks", "outputs")] == stored
        return stored

    job = catalog.job()
    emit(JobLineagePatch(job).add_input(RAW).add_input(EARLIER_JOB).add_output(ORDERS))
    assert edges() == [[RAW], [EARLIER_JOB], [ORDERS]]
    emit(JobLineagePatch(job).remove_input(EARLIER_JOB).remove_output(ORDERS))
    assert edges() == [[RAW], [], []]


def test_deletes_remove_no_more_than_was_asked(catalog, emit, orders):
    emit(described("kept", orders))
    emit(soft_delete(orders))
    assert catalog.aspect(orders, "status") == {"removed": True}
    emit(hard_delete(orders, "status"))
    assert (catalog.aspect(orders, "status"), catalog.aspect(orders, "datasetProperties")["description"]) == (
        None,
        "kept",
    )
    emit(hard_delete(orders))
    assert not catalog.exists(orders)


def test_conditional_writes(catalog, emit, orders):
    emit(described("first", orders, headers={"If-Version-Match": "-1"}))
    emit(described("skipped", orders, changeType="CREATE", headers={"If-None-Match": "*"}))
    for refused in ({"headers": {"If-Version-Match": "7"}}, {"changeType": "CREATE"}):
        with pytest.raises(RejectedError):
            emit(described("again", orders, **refused))
    assert catalog.aspect(orders, "datasetProperties")["description"] == "first"


def test_a_skipped_write_does_not_reach_the_patch_after_it(catalog, orders):
    skipped = described("skipped", orders, changeType="CREATE", headers={"If-None-Match": "*"})
    with MetahubRestEmitter(**catalog.rest) as emitter:
        emitter.emit_all([described("first", orders), skipped, PropertiesPatch(orders).set_name("Orders")])
    assert catalog.aspect(orders, "datasetProperties").items() >= {"description": "first", "name": "Orders"}.items()


def test_a_condition_that_the_server_would_ignore_is_refused(emit, orders):
    with pytest.raises(InvalidRecordError, match="ignores the conditions of a generic patch"):
        emit(OwnersPatch(orders).add("ana").to_obj() | {"headers": {"If-Version-Match": "7"}})


def test_names_with_commas_and_brackets_are_stored_or_refused_aloud(catalog, emit, orders):
    name = catalog.name("Rev (net), EU")
    instance = make_dataplatform_instance_urn("postgres", name)
    for urn in (make_term_urn(name), make_domain_urn(name), instance, make_schema_field_urn(orders, "sum(a)")):
        emit(Proposal.from_json(catalog.own(urn), KEY_ASPECTS[urn.split(":")[2]], key_of(urn)))
        assert catalog.exists(urn)
    for raw in (f"urn:li:glossaryTerm:{name}", wire.field(orders, "sum(a)")):
        with pytest.raises(RejectedError):
            emit(soft_delete(catalog.own(raw)))


@pytest.mark.parametrize(
    "add",
    [
        UpstreamLineagePatch(ORDERS).add,
        JobLineagePatch(JOB).add_input,
        JobLineagePatch(JOB).add_output,
        lambda name: JobLineagePatch(JOB).add_column(name, COLUMNS[1]),
        lambda name: JobLineagePatch(JOB).add_column(COLUMNS[0], name),
    ],
)
def test_an_edge_to_a_plain_name_is_refused_before_it_is_queued(add):
    with pytest.raises(InvalidRecordError, match="'orders' is not a valid URN"):
        add("orders")
