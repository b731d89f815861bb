"""The log of an operator that a test runs in its own process."""

import logging

import pytest


@pytest.fixture
def task_log(monkeypatch, caplog):
    """Airflow 3 gives an operator a logger that pytest does not see."""
    monkeypatch.setattr("airflow.sdk.BaseOperator.log", logging.getLogger("task"))
    caplog.set_level(logging.INFO, "task")
    return caplog
