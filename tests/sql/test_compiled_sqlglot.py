"""The `fast-sql` extra, and the official packages, install a build of sqlglot whose classes are compiled."""

import os
import subprocess

import pytest

from airflow_provider_metahub.sql import parse_lineage
from tests.sql.test_cases import CASES
from tests.support.needs import ROOT, python_of

PARSE = """
import ast, sys, sqlglot.parser
from airflow_provider_metahub.sql import parse_lineage
assert not sqlglot.parser.__file__.endswith(".py")
for sql, platform in ast.literal_eval(sys.stdin.read()):
    print(ascii(parse_lineage(sql, platform)))
"""


@pytest.mark.service
def test_the_compiled_build_gives_the_same_lineage():
    scripts = [(case["sql"], platform) for platform, case in (one.values for one in CASES) if "sqlglot" not in case]
    command, env = [python_of("official-plugin"), "-c", PARSE], os.environ | {"PYTHONPATH": str(ROOT)}

    output = subprocess.check_output(command, input=ascii(scripts), env=env, text=True)

    assert output.splitlines() == [ascii(parse_lineage(*script)) for script in scripts]
