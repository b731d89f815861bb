"""What a test needs from outside the checkout, and what happens when it is not there."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
ABSENT = "is absent from ../shared"


def missing(reason):
    """Skip the test; in CI, where everything is installed, fail it."""
    __tracebackhide__ = True
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def shared(relative):
    """A file or folder of third-party test data, which is kept beside the checkout and may be absent."""
    # The list of skips then names the test, and not this line.
    __tracebackhide__ = True
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"{relative} {ABSENT}", allow_module_level=True)
    return path


def python_of(environment):
    """The interpreter of an environment that scripts/environment.sh builds."""
    python = ROOT / (".venv" if environment == "dev" else f".envs/{environment}") / "bin/python"
    if not python.exists():
        missing(f"run scripts/environment.sh {environment}")
    return python
