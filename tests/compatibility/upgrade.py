"""The code of a release, and the Airflows to run it on."""

import os
import subprocess

from tests.support.needs import ROOT, missing, python_of

_ENVIRONMENTS = {"airflow": ("METAHUB_TEST_AIRFLOW", "dev"), "airflow2": ("METAHUB_TEST_AIRFLOW2", "airflow2")}


def python_for(line):
    """The interpreter behind the fixture of this name."""
    return python_of(os.environ.get(*_ENVIRONMENTS[line]))


def extract(commit, folder):
    """Put the package as of a commit into a new folder, for PYTHONPATH."""
    archive = subprocess.run(["git", "archive", commit, "airflow_provider_metahub"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        missing(f"git's history lacks the release {commit}; a shallow clone needs `git fetch --unshallow`")
    folder.mkdir()
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive.stdout, check=True)
    return folder
