import re
import subprocess

import pytest

from airflow_provider_metahub.model import TagsPatch
from airflow_provider_metahub.transport import MetahubRestEmitter
from tests.compatibility.surface.names import exported_names
from tests.support.manual import example
from tests.support.needs import ROOT, python_of
from tests.support.records import table

APPROVED = table("readme")
PACKAGE = ROOT / "airflow_provider_metahub"
README, MANUAL = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, ROOT / "CONTRIBUTING.md", *MANUAL], ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(("page", "at_least"), [("docs/architecture.md", 50), ("CONTRIBUTING.md", 5)])
def test_the_files_that_are_named_for_contributors_exist(page, at_least):
    paths = re.findall(r"`([\w/]+(?:\.py|\.sh|/))`", (ROOT / page).read_text())
    assert len(paths) > at_least
    assert [path for path in paths if not any((top / path).exists() for top in (ROOT, PACKAGE))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in MANUAL if f"(docs/{page.name}" not in README.read_text()] == []


def test_the_readme_shows_the_diff_that_the_tutorial_prints():
    _command, shown = example("../README.md", "airflow-provider-metahub", "console").split("\n", 1)
    assert example("tutorial.md", "See what an edit would break", "text").startswith(shown)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Broken links are left to `make docs` and to the test above."""
    folder = tmp_path_factory.mktemp("site")
    command = [python_of("dev"), "-m", "mkdocs", "build", "--no-strict", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, check=True)
    return folder


@pytest.mark.service
@pytest.mark.xdist_group("manual")
def test_the_api_reference_has_every_public_name(site):
    listed = set(re.findall(r' id="airflow_provider_metahub\.([\w.]+)"', (site / "api.html").read_text()))
    public = dict(exported_names())
    assert len(public) > 80
    assert public.keys() - listed == set()


@pytest.mark.service
@pytest.mark.xdist_group("manual")
def test_the_site_loads_nothing_from_the_network(site, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.route(re.compile("^https?:"), lambda route: route.abort())

    for name in ("index", "sandbox", "repository/CONTRIBUTING"):
        page.goto((site / f"{name}.html").as_uri())

    assert any(url.endswith(".js") for url in asked)
    assert [url for url in asked if not url.startswith(("file:", "data:", "blob:"))] == []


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
