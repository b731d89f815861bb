"""The project's GitHub Actions workflow, and the one that the manual offers."""

import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.manual import example
from tests.support.needs import ROOT, missing

CI = (ROOT / ".github/workflows/ci.yml").read_text()
OFFERED = example("pull-requests.md", "Post the diff on a pull request", "yaml")


@pytest.mark.service
@pytest.mark.parametrize("workflow", [CI, OFFERED], ids=["ci", "manual"])
def test_actionlint_finds_nothing(workflow):
    program = shutil.which("actionlint", path=ROOT / ".envs/actionlint/bin") or shutil.which("actionlint")
    if program is None:
        missing("run scripts/environment.sh actionlint, which needs micromamba or Go")

    done = subprocess.run([program, "-"], input=workflow, capture_output=True, text=True)

    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_the_hosted_jobs_cover_the_local_ones_and_every_python():
    makefile = (ROOT / "Makefile").read_text()
    jobs = yaml.safe_load(CI)["jobs"]["make"]["strategy"]["matrix"]["include"]
    hosted = {word for job in jobs for word in job["targets"].split() if "=" not in word}
    local = set(re.findall(r"^make (\S+)$", (ROOT / ".ci/run").read_text(), re.MULTILINE))
    newer = re.search(r"^PYTHONS = (.+)$", makefile, re.MULTILINE)[1].split()

    assert local and local <= hosted <= set(re.findall(r"^([\w-]+):$", makefile, re.MULTILINE))
    assert {job["python"] for job in jobs} == {"3.11", *newer}
