"""What a task's log says that it did, and where in the catalog to see it."""

import json
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from airflow.providers.common.compat.sdk import DAG

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.model import soft_delete
from airflow_provider_metahub.operators import EmitOperator, IngestionOperator
from airflow_provider_metahub.plugin.link import CatalogLink, catalog_site, with_links
from tests.ingestion.recipes import file_source, tables
from tests.support.records import ORDERS, described


@pytest.fixture
def logged(monkeypatch, sandbox, task_log):
    monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", sandbox.url)

    def logged(operator):
        operator.execute({})
        return task_log.text

    return logged


def test_emitting_names_each_entity_once_and_no_value(logged, sandbox):
    log = logged(EmitOperator(task_id="emit", items=[described("private"), described("words")]))

    assert "Sent 2 records to metahub_default." in log and "private" not in log
    assert log.count(f"{ORDERS} {sandbox.url}/dataset/{quote(ORDERS, safe='')}") == 1


def test_a_long_list_is_cut_and_says_so(logged):
    log = logged(EmitOperator(task_id="emit", items=[soft_delete(f"urn:li:tag:t{number}") for number in range(30)]))

    assert log.count("/tag/") == 10 and "and more" in log


def test_a_source_test_says_that_it_passed_and_only_a_run_that_wrote_has_a_link(logged, sandbox, tmp_path):
    recipe = {"source": file_source(tmp_path / "a.json", tables("a"))}

    assert "'file' can be read" in logged(IngestionOperator(task_id="a", recipe=recipe, test_source_connection=True))
    assert "Open the catalog" not in logged(IngestionOperator(task_id="b", recipe=recipe, dry_run=True))
    assert f"Open the catalog: {sandbox.url}" in logged(IngestionOperator(task_id="c", recipe=recipe))


@pytest.mark.parametrize(
    ("extra", "site"), [({"rest_fallback": {"server": "http://gms:8080/"}}, "http://gms:9002"), ({}, "")]
)
def test_a_kafka_connection_links_through_its_rest_fallback(monkeypatch, extra, site):
    connection = {"conn_type": "metahub_kafka", "host": "broker", "extra": extra}
    monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", json.dumps(connection))

    link = CatalogLink().get_link(None, ti_key=SimpleNamespace(dag_id="d", task_id="t"))

    assert link.partition("/tasks/")[0] == site
    page = site and f" {site}/tag/urn%3Ali%3Atag%3Aa"
    assert with_links(["urn:li:tag:a"], "metahub_default") == f"\n  urn:li:tag:a{page}"


def test_catalog_url_is_not_used_for_another_catalog(monkeypatch):
    monkeypatch.setenv("AIRFLOW__METAHUB__CATALOG_URL", "https://hub.example.com/")
    for name, server in {"METAHUB_DEFAULT": "gms", "SAME": "gms", "OTHER": "staging"}.items():
        monkeypatch.setenv(f"AIRFLOW_CONN_{name}", f"http://{server}:8080")

    assert [catalog_site(name) for name in ("same", "other")] == ["https://hub.example.com", "http://staging:9002"]


def render(tmp_path, value, *, as_file=True, **dag_options):
    text = f"source:\n  type: file\n  config:\n    path: {value}\n    aspect: status\n"
    (tmp_path / "recipe.yml").write_text(text)
    with DAG("rendering", schedule=None, template_searchpath=[str(tmp_path)], **dag_options):
        operator = IngestionOperator(task_id="ingest", recipe="recipe.yml" if as_file else text)
    operator.render_template_fields({"params": {}})


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(("as_file", "where"), [(True, "recipe.yml"), (False, "recipe")])
@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("{{ parms.name }}", "'parms' is undefined"),
        ("{{ params | lowr }}", "No filter named 'lowr'"),
        ("pa{{ss hunter22}}", "expected token 'end of print statement'$"),
        ("pa{%hunter22", "Encountered unknown tag$"),
    ],
)
def test_a_jinja_error_names_its_line(tmp_path, value, problem, as_file, where, native):
    with pytest.raises(ConfigError, match=f"^{where}, line 4: Jinja cannot render this: {problem}"):
        render(tmp_path, value, as_file=as_file, render_template_as_native_obj=native)


def test_the_error_of_a_macro_keeps_its_type_and_gets_the_line(tmp_path):
    with pytest.raises(ZeroDivisionError, match=r"recipe\.yml, line 4"):
        render(tmp_path, "{{ share(0) }}", user_defined_macros={"share": lambda count: 1 / count})
