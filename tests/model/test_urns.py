import json

import pytest

from airflow_provider_metahub import model
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.model import Urn, make_container_urn, make_dataset_urn, make_process_instance_urn
from airflow_provider_metahub.model.urns import escape, validate_urn
from tests.support.official import run_official_python

ODD_NAMES = ["plain", "Mixed.Case", "a,b(c)", "50% off/1 2", "café 注文 😀", "x␟y", "a:b"]


def test_guids_are_datahubs():
    assert make_process_instance_urn("airflow", "prod", "daily_load_manual__1").endswith(
        ":979e57449c344cae35c4b3272d39cfdc"
    )
    assert make_container_urn(platform="postgres", database="shop", schema="public", instance=None, env="DEV").endswith(
        ":432b4af9ea9c9a40bfc156459398da10"
    )


@pytest.mark.service
def test_the_official_builders_give_the_same_urns():
    dataset = make_dataset_urn("s3", "a")
    calls = [
        call
        for name in ODD_NAMES
        for call in [
            ("make_dataset_urn", "postgres", name, "DEV"),
            ("make_dataset_urn_with_platform_instance", "postgres", name, "eu", "PROD"),
            ("make_dataplatform_instance_urn", "postgres", name),
            ("make_schema_field_urn", dataset, name),
            ("make_data_flow_urn", "airflow", name, "prod", "eu"),
            ("make_data_job_urn", "airflow", name, name),
            ("make_tag_urn", name),
            ("make_term_urn", name),
            ("make_domain_urn", name),
            ("make_user_urn", name),
            ("make_group_urn", name),
        ]
    ]
    script = """
import json, sys
from datahub.emitter import mce_builder, mcp_builder
calls, names = json.load(sys.stdin)
keys = [mcp_builder.SchemaKey(platform="postgres", instance="eu", env="DEV", database=n, schema=n) for n in names]
print(json.dumps([getattr(mce_builder, name)(*rest) for name, *rest in calls] + [key.as_urn() for key in keys]))
"""
    theirs = json.loads(run_official_python(script, input=json.dumps([calls, ODD_NAMES])).stdout)

    ours = [getattr(model, name)(*arguments) for name, *arguments in calls]
    ours += [make_container_urn(platform="postgres", instance="eu", database=name, schema=name) for name in ODD_NAMES]
    # These three leave commas and brackets as they are, in URNs that servers refuse.
    for place, (name, *arguments) in enumerate(calls):
        if name in ("make_term_urn", "make_domain_urn", "make_dataplatform_instance_urn"):
            theirs[place] = theirs[place].replace(arguments[-1], escape(arguments[-1]))
    assert ours == theirs


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_built_urn_parses_back_into_its_parts(name):
    flow = model.make_data_flow_urn("airflow", name)
    job = model.make_data_job_urn_with_flow(flow, name)

    parsed = validate_urn(job)

    assert (parsed.entity_type, parsed.parts[0], len(parsed.parts)) == ("dataJob", flow, 2)
    assert str(parsed) == job


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("orders", "must look like"),
        ("urn:li:tag:a ", "white space"),
        ("urn:li:tag:a␟b", "U\\+241F"),
        ("urn:li:tag:" + "é" * 90, "limit is 512"),
        ("urn:li:tag:\ud800", "not valid Unicode"),
        ("urn:li:dataset:(urn:li:dataPlatform:s3,a,LIVE)", "must be one of"),
        ("urn:li:dataset:(s3,a,PROD)", "platform must be a URN"),
        ("urn:li:dataset:(urn:li:dataPlatform:s3,a,b,PROD)", "is named by"),
        ("urn:li:dataset:(urn:li:dataPlatform:s3,,PROD)", "empty"),
        ("urn:li:dataset:(urn:li:dataPlatform:s3,a(,PROD)", "balance"),
    ],
)
def test_a_urn_that_the_server_would_drop_is_refused(text, cause):
    with pytest.raises(InvalidRecordError, match=cause):
        validate_urn(text)


def test_custom_entity_types_and_long_columns_pass():
    assert validate_urn("urn:li:pipeline:(a,b)") == Urn("pipeline", ("a", "b"))
    assert validate_urn(model.make_schema_field_urn(make_dataset_urn("s3", "a"), "x" * 600)).parts[1] == "x" * 600
