import argparse
import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measure import TOOLS

PARTS = [
    "files",
    "databases",
    "actions",
    "sensors",
    "tasks",
    "pods",
    "slow_catalog",
    "statements",
    "dbt",
    "pipeline",
    "sql",
    "sync",
    "real_server",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
parts = parser.parse_args().parts or PARTS
if unknown := set(parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")
if not TOOLS.exists():
    sys.exit("The benchmark needs workload.py and official.py in ../shared/tools; see docs/performance.md")

print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
for part in parts:
    with tempfile.TemporaryDirectory(prefix="metahub-bench-") as folder:
        import_module(f"benchmarks.{part}").run(Path(folder))
