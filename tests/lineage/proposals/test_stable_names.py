import pytest

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.lineage.proposals.dataset_names import DatasetNamer
from airflow_provider_metahub.lineage.summary import summary_of
from airflow_provider_metahub.model import Urn
from tests.lineage.world import LOAD, settings, task_end
from tests.support.official import run_official_python

SPECS = [
    (
        "s3://lake/{table}/{partition_key[0]}={partition[0]}/*.csv",
        "s3://lake/orders/dt=2026-01-01/a.csv",
        "lake/orders",
    ),
    ("s3://lake/*/{table}/**", "s3://lake/eu/orders/2026/01/a.parquet", "lake/eu/orders"),
    ("s3://lake/{dept}/{table}/{year}/{month}/*.*", "s3://lake/hr/staff/2026/01/a.json", "lake/hr/staff"),
    ("s3://lake/raw/*.csv", "s3://lake/raw/a.csv", "lake/raw/a.csv"),
    ("s3://other/{table}/*.csv", "s3://lake/orders/a.csv", "lake/orders/a.csv"),
    ("/data/{table}/*.csv", "file:///data/orders/a.csv", "/data/orders"),
]


def name(reference, **options):
    return Urn.parse(DatasetNamer(settings(**options)).urn(reference)).parts[1]


@pytest.mark.parametrize(
    ("spec", "uri", "expected"),
    [
        *SPECS,
        ("gs://lake/{table}/*/*.csv", "gs://lake/orders/dt=1", "lake/orders"),
        ("https://acct.blob.core.windows.net/box/{table}/*.csv", "wasbs://box@acct/orders/a.csv", "box/orders"),
    ],
)
def test_a_path_spec_names_the_folder_of_its_table(spec, uri, expected):
    assert name(uri, path_specs=f'["{spec}"]') == name(uri, path_specs=f'[{{"include": "{spec}"}}]') == expected


@pytest.mark.service
def test_the_official_source_names_the_same_folders():
    script = f"""
from datahub.ingestion.source.data_lake_common.path_spec import PathSpec
for spec, uri, _ in {SPECS!r}:
    spec = PathSpec(include=spec, allow_double_stars=True)
    print(spec.extract_table_name_and_path(uri.removeprefix("file://"))[1].removeprefix("s3://"))
"""
    assert run_official_python(script).stdout.split() == [expected for *_, expected in SPECS]


def test_the_spec_that_matches_the_whole_key_counts_also_with_an_instance():
    options = {"path_specs": '["s3://lake/{table}/*/*/*.csv", "s3://lake/raw/{table}/*.csv"]'}

    assert (
        name("s3://lake/raw/orders/a.csv", **options, dataset_naming={"s3://": {"platform_instance": "eu"}})
        == "eu.lake/raw/orders"
    )
    with pytest.raises(ConfigError, match="path_specs"):
        settings(path_specs='["lake/{table}"]')


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("s3://lake/orders/dt=2026-01-01/part.csv", "lake/orders"),
        ("s3://lake/orders/2026/01/02/part.csv", "lake/orders"),
        ("s3://lake/orders/2026-01-02T03:04:05+00:00/part.csv", "lake/orders"),
        ("s3://lake/orders/scheduled__2026-01-02T03:04:05+00:00/part.csv", "lake/orders"),
        ("gs://lake/exports/2026-01-01.csv", "lake/exports"),
        ("s3://lake/in/orders_20260101.csv", "lake/in/orders_yyyymmdd.csv"),
        ("postgres://db/shop/public/orders_20260101t030405", "shop.public.orders_yyyymmdd"),
        ("s3://lake-20260101/v2/orders_2026/12345678.csv", "lake-20260101/v2/orders_2026/12345678.csv"),
    ],
)
def test_partitions_and_dates_fold_only_when_asked_to(uri, expected):
    assert name(uri, fold_partitions=True) == expected
    assert name(uri).endswith(uri.rpartition("/")[2])


def test_the_log_suggests_the_setting_and_with_it_the_dated_copies_are_one_table(make_world):
    def run(**options):
        world = make_world(**options)
        world.send(task_end(LOAD, sql="CREATE TABLE t_20260102 AS SELECT id FROM a; DROP TABLE t_20260101"))
        return world, summary_of(world.sent.plan().report, world.sent.plan().lineage, world.sent.fates)

    assert "set [metahub] fold_partitions" in run()[1]
    world, line = run(fold_partitions=True)
    assert ("fold_partitions" in line, "shop.public.t_yyyymmdd; 1 column edge" in line) == (False, True)
    assert [change.effect for change in world.sent.plan().lineage.changes] == ["CREATE"]
