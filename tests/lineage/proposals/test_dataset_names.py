import re

import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage import Dataset, Urn
from airflow_provider_metahub.lineage.masking import bare_uri, mask_credentials, mask_literals
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.report import Observed, Script
from tests.lineage.world import lineage_of, settings
from tests.support.manual import example
from tests.support.needs import ROOT


def urn(platform, name, env="PROD"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},{name},{env})"


def namer(**options):
    return DatasetNamer(settings(**options), {"pg": "postgres://db.internal:5432/shop"}.get)


def read_by(sql, named_by, **place):
    return lineage_of(Observed(scripts=(Script(statements=(sql,), **place),)), named_by).inputs


@pytest.mark.parametrize(
    ("reference", "platform", "name"),
    [
        ("s3://Lake/Raw/Orders.parquet", "s3", "Lake/Raw/Orders.parquet"),
        ("s3a://aws_default@lake/raw/", "s3", "lake/raw"),
        ("gs://reports/daily", "gcs", "reports/daily"),
        ("abfss://raw@account.dfs.core.windows.net/orders", "abs", "raw/orders"),
        ("file:///data/out.txt", "file", "/data/out.txt"),
        ("kafka://broker:9092/clicks", "kafka", "clicks"),
        ("postgres://h:5432/shop/public/orders", "postgres", "shop.public.orders"),
        ("postgresql://h/shop.public.Orders", "postgres", "shop.public.Orders"),
        ("mysql://h:3306/shop/orders", "mysql", "shop.orders"),
        ("sqlite:///data/shop.db/orders", "sqlite", "shop.orders"),
        ("bigquery://project/set/events_20260101", "bigquery", "project.set.events"),
        ("bigquery:///project.set.events", "bigquery", "project.set.events"),
        ("awsathena://athena.eu-west-1.amazonaws.com/AwsDataCatalog.Shop.Orders", "athena", "shop.orders"),
        ("plain name, odd (one)", "airflow", "plain name%2C odd %28one%29"),
        (str(Dataset("hive", "a|b", platform_instance="eu")), "hive", "eu.a|b"),
    ],
)
def test_a_reference_names_its_dataset(reference, platform, name):
    assert namer().urn(reference) == urn(platform, name)


def test_sql_a_facet_and_an_asset_give_one_snowflake_urn():
    by_sql = read_by("SELECT 1 FROM T", namer(), platform="snowflake", database="DB", schema="S")
    by_uri = namer().urns(["snowflake://acct/DB.S.T", "snowflake://acct/DB/S/T", "snowflake://db.s.t"])

    assert list(by_sql) == by_uri == [urn("snowflake", "db.s.t")]


def test_the_rule_of_a_connection_covers_its_sql_and_the_assets_on_its_server():
    named = namer(cluster="dev", dataset_naming={"pg": {"platform_instance": "eu", "env": "qa", "lowercase": True}})
    expected = urn("postgres", "eu.shop.public.orders", "QA")

    assert read_by('TABLE "Orders"', named, platform="postgres", database="shop", conn_id="pg") == (expected,)
    assert named.urn("postgresql://DB.internal/shop/public/Orders") == expected
    assert named.urn("postgres://other/shop/public/Orders") == urn("postgres", "shop.public.Orders", "DEV")


def test_a_rule_for_a_prefix_matches_whole_segments():
    named = namer(dataset_naming={"s3://scratch": {"env": "DEV"}})

    assert named.urns(["s3://scratch/a", "s3://scratchy/a"]) == [urn("s3", "scratch/a", "DEV"), urn("s3", "scratchy/a")]


def test_a_connection_without_a_database_gives_no_none():
    assert read_by("SELECT id FROM a", namer(), platform="mysql") == (urn("mysql", "a"),)


def test_denied_and_invalid_datasets_are_left_out(caplog):
    references = ["s3://tmp/a", "s3://lake/" + "x" * 600, "urn:li:tag:pii", "urn:li:dataset:(broken", "s3://lake/a"]

    assert namer(dataset_pattern={"deny": ["s3:tmp/.*"]}).urns(references) == [urn("s3", "lake/a")]
    assert len(caplog.records) == 3


def test_installations_have_urns_of_their_own():
    a, b = settings(platform_instance="a"), settings(platform_instance="b")

    assert a.job_urn("d", "t") == "urn:li:dataJob:(urn:li:dataFlow:(airflow,a.d,prod),t)"
    assert len({a.run_urn("d", "r"), b.run_urn("d", "r"), a.run_urn("d", "r", "t"), a.run_urn("d", "r", "t", 0)}) == 4


def test_only_datasets_and_tasks_are_inlets():
    with pytest.raises(ValueError, match="must be a dataset or a dataJob"):
        Urn("urn:li:tag:pii")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("env", "live", "'env': must be one of"),
        ("dataset_naming", "{'pg': {}}", "'dataset_naming': Invalid JSON"),
        ("dataset_naming", {"pg": {"instance": "eu"}}, "'dataset_naming.pg.instance' is not a known option"),
        ("dag_filter_str", {"deny": ["("]}, "is not a regular expression"),
        ("timeout_seconds", "0", "'timeout_seconds'"),
    ],
)
def test_a_bad_option_is_named(option, value, message):
    with pytest.raises(ConfigError, match=message):
        settings(**{option: value})


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE USER u PASSWORD 'hunter22'",
        "ALTER USER u IDENTIFIED BY 'hunter22'",
        "COPY t FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=A;aws_secret_access_key=hunter22'",
        "COPY INTO t FROM 's3://b' CREDENTIALS=(AWS_KEY_ID='a' AWS_SECRET_KEY='hunter22')",
        "SELECT dblink('host=h password=hunter22', 'SELECT 1')",
        "SELECT * FROM url('https://u:hunter22@h/x')",
        "SELECT 'known-secret hunter22'",
    ],
)
def test_credentials_in_sql_are_masked(sql):
    masked = mask_literals(sql, lambda text: text.replace("known-secret hunter22", "***"))

    assert "hunter22" not in masked
    assert masked.count("'") == sql.count("'")


def test_masking_leaves_names_alone():
    sql = "SELECT token, password FROM shop WHERE password=other AND kind = 'shop'"

    assert mask_literals(sql, lambda text: text.replace("shop", "***")) == sql.replace("'shop'", "'***'")
    assert mask_credentials("see https://h/x?sig=abc") == "see https://h/x?sig=***"


def test_a_uri_loses_its_password_and_signature():
    assert bare_uri("sftp://u:p@ss@h/in.csv?sig=abc") == "sftp://h/in.csv"


def test_the_manuals_names_and_rules():
    page = (ROOT / "docs/lineage-sources.md").read_text().partition("## One table, one URN")[2].partition("###")[0]
    rows = re.findall(r"^\| `(.+)` \| (\w+) \| `(.+)` \|$", page, re.MULTILINE)
    rules = example("lineage-sources.md", "Naming rules", "ini").partition("dataset_naming =")[2]
    names = {}
    exec(example("lineage-sources.md", "Naming a dataset yourself", "python"), names)

    assert len(rows) == 6
    assert [namer().urn(reference) for reference, *_ in rows] == [urn(*row[1:]) for row in rows]
    assert namer(dataset_naming=rules).urn("s3://scratch/a") == urn("s3", "scratch/a", "DEV")
    assert len(namer().urns(map(str, names["inlets"]))) == 2
