"""Runs the commands of docs/tutorial.md in one shell, as a reader would, and compares what they print."""

import os
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from scripts.servers.processes import free_ports
from tests.support.needs import ROOT, python_of

NEXT_STEP = "-- next step --"
# uv installs Airflow from its cache in seconds, where pip takes minutes.
QUICK_PIP = 'pip() { "$UV" pip "$@"; }'


def steps_of(page):
    """Each block of commands, with the lines that the page shows of its output."""
    steps = []
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        assert language in ("sh", "text")
        if language == "sh":
            steps.append((text, []))
        else:
            steps[-1][1].extend(text.splitlines())
    return steps


def run_shell(script, folder, env):
    """The exit code and the output. Whatever the script left in the background is ended."""
    (folder / "script.sh").write_text(script)
    with (folder / "output").open("w") as output:
        command = ["bash", "-e", "-o", "pipefail", folder / "script.sh"]
        shell = subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output, start_new_session=True)
        try:
            return shell.wait(), (folder / "output").read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.service
def test_the_commands_print_what_the_page_shows(tmp_path):
    tools = python_of("uv").parent
    build = [tools / "uv", "build", "--quiet", "--wheel", "--python", tools / "python", "--out-dir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    [wheel], [port] = tmp_path.glob("*.whl"), free_ports(1)
    page = (ROOT / "docs/tutorial.md").read_text()
    for shown, used in {"PROVIDER=$PWD": f"PROVIDER={wheel}", "~/": f"{tmp_path}/", "8090": str(port)}.items():
        assert shown in page
        page = page.replace(shown, used)
    steps = steps_of(page)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "PYTHON"))}
    env |= {"UV": str(tools / "uv"), "PATH": f"{tools}{os.pathsep}{env['PATH']}"}

    script = "\n".join([QUICK_PIP, *(f"{commands}echo '{NEXT_STEP}'" for commands, _ in steps)])
    status, output = run_shell(script, tmp_path, env)

    assert status == 0, output
    assert not re.search("^(warn|FAIL) ", output, re.MULTILINE), output
    assert sum(bool(shown) for _, shown in steps) == 5
    for (_, shown), printed in zip(steps, output.split(NEXT_STEP)[:-1], strict=True):
        assert [line for line in shown if line not in printed] == [], printed
