"""Installs the package as users do, beside an Airflow that is already there."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.needs import ROOT, python_of, shared
from tests.support.records import described, description

pytestmark = pytest.mark.service

# Amazon's managed Airflow runs these releases on Python 3.12. Of its pins, these two lie nearest to our floors.
MANAGED = {
    "2.11.2": ["msgspec==0.20.0", "pymysql==1.1.2"],
    "3.2.1": ["msgspec==0.21.1", "pymysql==1.1.2"],
    "3.3.1": ["msgspec==0.21.1", "pymysql==1.1.3"],
}
# These meet damaged JSON, for which msgspec 0.20 raises no ValueError.
DAMAGED_JSON = [
    "tests/actions/test_failures.py",
    "tests/events/http",
    "tests/events/test_decoding.py",
    "tests/ingestion/state",
]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("version", ["3.3.2", "2.11.2"])
def test_a_wheel_and_a_git_url_change_nothing_and_add_little(sandbox, tmp_path, version):
    tools, environment = python_of("uv").parent, tmp_path / "environment"
    uv, into = tools / "uv", ("--python", environment / "bin/python")
    recipe = {
        "source": {"type": "file", "config": {"path": "records.json"}},
        "sink": {"type": "datahub-rest", "config": {"server": sandbox.url}},
    }
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))

    def installed():
        listed = json.loads(run(uv, "pip", "list", *into, "--format", "json"))
        return {(package["name"], package["version"]) for package in listed}

    run(uv, "build", "--wheel", "--python", tools / "python", "--out-dir", tmp_path, ROOT)
    run(uv, "venv", "--python", tools / "python", environment)
    run(uv, "pip", "install", *into, f"apache-airflow=={version}")
    before = installed()
    commands = {"wheel": [tools / "pip", *into, "install", "--no-compile", *tmp_path.glob("*.whl")]}
    if (ROOT / ".git").exists():
        commands["git"] = [uv, "pip", "install", *into, f"git+{ROOT.as_uri()}"]

    for origin, command in commands.items():
        run(*command, cwd=tmp_path)

        added = [name for name, _ in installed() - before]
        assert before <= installed()
        assert len(added) <= 12, added
        assert not [name for name in added if name.startswith("acryl")]
        run(uv, "pip", "check", *into)
        (tmp_path / "records.json").write_text(json.dumps([described(origin).to_obj()]))
        run(environment / "bin/metahub", "ingest", "-c", "recipe.json", cwd=tmp_path)
        assert description(sandbox) == origin
        run(uv, "pip", "uninstall", *into, *added)


def resolve(version, constraints):
    """The releases that installing us with both drivers would bring to a managed Airflow."""
    wanted = f"apache-airflow=={version}\n{ROOT}[postgres,mysql]"
    command = [python_of("uv").with_name("uv"), "pip", "compile", "-", "--python", python_of("uv")]
    return run(*command, "--python-version", "3.12", "--constraints", constraints, input=wanted).split()


@pytest.mark.parametrize("version", MANAGED)
def test_the_pins_of_a_managed_airflow_are_accepted(tmp_path, version):
    (tmp_path / "pins.txt").write_text("\n".join(MANAGED[version]))

    assert set(MANAGED[version]) <= set(resolve(version, tmp_path / "pins.txt"))


@pytest.mark.parametrize("version", MANAGED)
def test_its_whole_constraints_file_is_accepted(version):
    assert set(MANAGED[version]) <= set(resolve(version, shared(f"data/constraints/{version}.txt")))


def test_the_oldest_managed_libraries_behave_like_the_newest(mariadb, tmp_path):
    """Asks for `mariadb` so that the tests of TLS cannot skip unseen."""
    uv = python_of("uv").with_name("uv")
    run(uv, "pip", "install", "--python", sys.executable, "--target", tmp_path, "--no-deps", *MANAGED["2.11.2"])
    older = {"cwd": ROOT, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    versions = "import msgspec, pymysql; print(msgspec.__version__, pymysql.VERSION_STRING)"

    assert run(sys.executable, "-c", versions, **older).split() == ["0.20.0", "1.1.2"]
    run(sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "not slow and not service", *DAMAGED_JSON, **older)
    run(sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/ingestion/databases/mysql/test_tls.py", **older)
