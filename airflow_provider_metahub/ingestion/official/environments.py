"""Virtual environments built from pinned requirements, once per machine."""

import hashlib
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from airflow_provider_metahub._files import locked
from airflow_provider_metahub.config import redact
from airflow_provider_metahub.errors import MetahubError

log = logging.getLogger(__name__)

_LAYOUT = "environments-v1"


def interpreter_for(requirements: Sequence[str], environment: Mapping[str, str], stopped: threading.Event) -> str:
    """The Python of an environment with these requirements. Tasks that need the same one wait for one build."""
    key = hashlib.sha256("\n".join([sys.version, sys.base_prefix, *sorted(requirements)]).encode()).hexdigest()[:16]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "metahub" / _LAYOUT / key
    python, ready = folder / "bin" / "python", folder / "requirements.txt"
    with locked(folder.with_suffix(".lock")):
        if not (ready.exists() and python.exists()):
            log.info("Building an environment for the official connector in %s", folder)
            _run([sys.executable, "-m", "venv", "--clear", str(folder)], environment, stopped)
            install = [str(python), "-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]
            _run([*install, "--", *requirements], environment, stopped)
            # Written last, so that a build that was cut short is done again.
            ready.write_text(redact("\n".join(requirements)) + "\n", encoding="utf-8")
    return str(python)


def _run(command: list[str], environment: Mapping[str, str], stopped: threading.Event) -> None:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment, text=True, errors="replace"
    ) as process:
        while True:
            try:
                output, _ = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                if stopped.is_set():
                    process.kill()
    if process.returncode:
        raise MetahubError(f"cannot build the environment of source.official.requirements: {redact(output[-1500:])}")
