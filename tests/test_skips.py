"""A run without the third-party test data says how much it left out."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import ROOT

MODULES = {
    "whole": "shared('data/absent')\ndef test_a(): pass",
    "part": "def test_a(): shared('data/absent')\ndef test_b(): shared('tools/absent')\ndef test_c(): pass",
    "other": "import pytest\ndef test_a(): pytest.skip('for another reason')",
}


@pytest.mark.parametrize("workers", [0, 2])
def test_the_closing_lines_count_what_was_skipped(tmp_path, workers):
    project = tmp_path / "project"
    for folder in ("tests/support", "scripts"):
        shutil.copytree(ROOT / folder, project / folder)
    for file in ("pyproject.toml", "tests/__init__.py", "tests/conftest.py"):
        shutil.copy(ROOT / file, project / file)
    for name, body in MODULES.items():
        (project / f"tests/test_{name}.py").write_text(f"from tests.support.needs import shared\n{body}\n")
    command = [sys.executable, "-m", "pytest", "--numprocesses", str(workers)]
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")} | {"CI": "true"}

    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True, check=True)

    ours, pytests = done.stdout.splitlines()[-2:]
    assert ours == "Skipped for lack of ../shared: 1 whole test modules, and 2 tests in 1 others."
    assert "tests/test_whole.py:2: data/absent is absent" in done.stdout
    assert "tests/test_part.py:3: tools/absent is absent" in done.stdout
    assert "1 passed, 4 skipped" in pytests
