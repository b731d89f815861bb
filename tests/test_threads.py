"""Only msgspec before 0.23 crashes on this, so it is `make test-oldest` that shows a fault here."""

import subprocess
import sys

import pytest

# The annotation is evaluated while msgspec studies the class, which holds the first thread there as the second arrives.
SLOW_TYPE = """
import os
import time
from concurrent.futures import ThreadPoolExecutor
from airflow_provider_metahub.model.records import Record

def slowly(annotation):
    time.sleep(0.2)
    return annotation

class Inner(Record):
    number: "slowly(int)"

class Outer(Record):
    inner: Inner

def read():
    return Outer.from_obj({"inner": {"number": 7}}).inner.number

first = ThreadPoolExecutor().submit(read)
time.sleep(0.1)
"""
SECOND_READERS = {
    "thread": "second = read()",
    "child": "second = os.waitstatus_to_exitcode(os.wait()[1]) if os.fork() else os._exit(read())",
}


@pytest.mark.parametrize("reader", SECOND_READERS)
def test_a_second_reader_may_arrive_during_the_first_use_of_a_type(reader):
    program = f"{SLOW_TYPE}{SECOND_READERS[reader]}\nprint(first.result(), second)"

    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=False)

    assert (done.returncode, done.stdout) == (0, "7 7\n"), done.stderr
