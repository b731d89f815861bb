"""The official DataHub packages, in their own environment and confined to loopback."""

import os
import subprocess

from tests.support.needs import python_of, shared


def official_command(*arguments):
    """The command line for `datahub ARGUMENTS`, or for the actions runner when the first argument is `actions`."""
    return [str(python_of("official")), str(shared("tools/official.py")), *map(str, arguments)]


def run_official(*arguments, check=True, **options):
    return _run(official_command(*arguments), check, options)


def run_official_python(code, *arguments, check=True, **options):
    """Run a script that uses the official SDK, with no telemetry, no version check and no other host."""
    guard = (
        f"import runpy, sys; sys.addaudithook(runpy.run_path({str(shared('tools/official.py'))!r})"
        "['refuse_other_hosts'])\n"
        "from datahub.upgrade import upgrade; upgrade.retrieve_version_stats = lambda *a, **k: None\n"
    )
    return _run([python_of("official"), "-c", guard + code, *map(str, arguments)], check, options)


def confined_environment(folder):
    """Variables that keep each process of an Airflow with the official plugin on loopback, and its telemetry off."""
    folder.mkdir()
    hook = f"runpy.run_path({str(shared('tools/official.py'))!r})['refuse_other_hosts']"
    (folder / "sitecustomize.py").write_text(f"import runpy, sys\nsys.addaudithook({hook})\n")
    return {"DATAHUB_TELEMETRY_ENABLED": "false", "PYTHONPATH": str(folder)}


def _run(command, check, options):
    env = {**options.pop("env", os.environ), "DATAHUB_TELEMETRY_ENABLED": "false"}
    done = subprocess.run(command, capture_output=True, text=True, env=env, **{"timeout": 600, **options})
    assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done
