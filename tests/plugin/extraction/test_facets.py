from types import SimpleNamespace

import pytest

from tests.plugin.extraction.running import Ran


@pytest.mark.parametrize(
    ("namespace", "name", "expected"),
    [
        ("wasbs://box@acct", "raw/x.csv", "abs:box/raw/x.csv"),
        ("abfss://box@acct", "/raw/x.csv", "abs:box/raw/x.csv"),
        ("abfss://box@acct.dfs.core.windows.net", "raw/x.csv", "abs:box/raw/x.csv"),
        ("arn:aws:glue:eu-west-1:123456789012", "table/dw/t", "glue:dw.t"),
        ("arn:aws:dynamodb:eu-west-1:123456789012", "table/Carts", "dynamodb:eu-west-1.Carts"),
        ("awsathena://athena.eu-west-1.amazonaws.com", "AwsDataCatalog.dw.t", "athena:dw.t"),
        ("bigquery", "p.set.t", "bigquery:p.set.t"),
    ],
)
def test_a_facet_names_its_dataset_as_datahub_does(make_world, namespace, name, expected):
    from airflow.providers.common.compat.sdk import BaseOperator

    class WithFacets(BaseOperator):
        def execute(self, context): ...

        def get_openlineage_facets_on_start(self):
            return SimpleNamespace(inputs=[SimpleNamespace(namespace=namespace, name=name)], outputs=[])

    Ran(world := make_world(openlineage_facets=True, timeout_seconds=60), WithFacets)

    assert world.dag.inputs("load") == {expected}
