"""What one command costs, start-up and child processes included."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
TOOLS = ROOT.parent / "shared/tools"
OURS = [ROOT / ".venv/bin/metahub"]
OFFICIAL = [ROOT / ".envs/official/bin/python", TOOLS / "official.py"]

# Linux starts a child's peak memory at its parent's, so a small process in between does the measuring.
LAUNCHER = """
import json, os, signal, sys, time
started = time.monotonic()
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
_, status, used = os.wait4(child, 0)
with open(sys.argv[1], "w") as file:
    json.dump([used.ru_utime + used.ru_stime, time.monotonic() - started, used.ru_maxrss / 1024], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mb: float
    requests: int | None = None


def measure(*command: object, env: dict[str, str] | None = None) -> Cost:
    """Run a command, which has to succeed. `env` has more variables."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "cost.json")
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, (result, *command))]
        env = os.environ | {"AIRFLOW_HOME": folder} | (env or {})
        done = subprocess.run(launch, capture_output=True, text=True, cwd=folder, env=env)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return Cost(*json.loads(result.read_text()))


def typical(costs: list[Cost]) -> Cost:
    """The median of each figure."""
    return Cost(*(None if None in figures else median(figures) for figures in zip(*costs, strict=True)))
