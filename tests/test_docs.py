import re

import pytest

from airflow_provider_metahub.model import TagsPatch
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.support.manual import example
from tests.support.needs import ROOT
from tests.support.records import table

APPROVED = table("readme")
PACKAGE = ROOT / "airflow_provider_metahub"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    assert len(paths) > 50
    assert [path for path in paths if not any((top / path).exists() for top in (ROOT, PACKAGE))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_dag_of_the_readme(airflow, postgres):
    database = postgres.database()
    database.execute("CREATE TABLE from_the_readme (id int)")
    login = {"login": database.user, "password": database.password, "schema": database.name}
    airflow.add_connection("warehouse", "postgres", host=database.host, port=database.port, **login)
    airflow.add_dags(readme=example("../README.md", "Ingest and react", "python"))

    run = airflow.trigger("catalog_warehouse")
    with MetahubRestEmitter(airflow.sandbox.url) as emitter:
        emitter.emit(TagsPatch(APPROVED).add("approved"))

    assert run.succeed().xcom("wait_for_approval")["event"]["entityUrn"] == APPROVED
    assert any(f"{database.name}.public.from_the_readme" in urn for urn in airflow.sandbox.urns("dataset"))
