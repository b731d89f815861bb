import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from airflow_provider_metahub.sandbox import Sandbox
from tests.support.wire import ORDERS, call, tags, write

COMMAND = [Path(sys.executable).with_name("metahub"), "sandbox"]


@contextmanager
def running(*arguments):
    with subprocess.Popen([*COMMAND, "--port", "0", *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[4]
            yield SimpleNamespace(url=url)
        finally:
            process.terminate()
    assert process.returncode == 0


def test_it_serves_the_page_and_keeps_its_data_in_a_file(tmp_path):
    with running("--database", tmp_path / "catalog.db") as server:
        write(server, ORDERS, "globalTags", tags("pii"))
        assert b"Metahub sandbox" in call(server, "GET", "/").body

    with Sandbox(database=tmp_path / "catalog.db") as reopened:
        assert reopened.aspect(ORDERS, "globalTags") == tags("pii")


def test_a_port_in_use_is_named(sandbox):
    done = subprocess.run([*COMMAND, "--port", str(sandbox.port)], capture_output=True, text=True, timeout=120)
    assert (done.returncode, f"cannot listen on port {sandbox.port}" in done.stderr) == (2, True)
