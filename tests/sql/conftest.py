import logging
import traceback

import pytest


@pytest.fixture(autouse=True)
def no_bug_is_hidden(caplog):
    """The parser turns any failure into a problem. One that was raised in our own code fails the test."""
    caplog.set_level(logging.DEBUG, "airflow_provider_metahub.sql.bugs")
    yield
    stacks = [traceback.extract_tb(record.exc_info[2]) for record in caplog.get_records("call") if record.exc_info]
    ours = [stack for stack in stacks if "airflow_provider_metahub" in stack[-1].filename]
    assert not ours, "".join(ours[0].format())
