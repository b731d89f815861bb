"""The page as it is shipped."""

import subprocess
import zipfile

import pytest

from tests.support.needs import ROOT, python_of


@pytest.mark.service
def test_the_wheel_holds_the_page_with_its_layout_library_and_that_librarys_licence(tmp_path):
    tools, static = python_of("uv").parent, ROOT / "airflow_provider_metahub/sandbox/page/static"
    command = [tools / "uv", "build", "--wheel", "--python", tools / "python", "--out-dir", tmp_path, ROOT]
    subprocess.run(command, check=True)

    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        names = set(wheel.namelist())

    assert names >= {path.relative_to(ROOT).as_posix() for path in static.rglob("*.*")}
    assert {name.rpartition("/")[2] for name in names if "/licenses/" in name} >= {"NOTICE", "dagre.esm.js.LEGAL.txt"}
