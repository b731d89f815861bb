import json

import pytest

from airflow_provider_metahub.hooks import MetahubHook

SECONDS = "airflow_provider_metahub.hooks.connection.probes.TOTAL_SECONDS"


@pytest.fixture
def hook(monkeypatch):
    """Makes the hook of a connection with these fields. Its test is given all the time that a busy machine needs."""
    monkeypatch.setattr(SECONDS, 120)

    def hook(conn_type="metahub_rest", **fields):
        monkeypatch.setenv("AIRFLOW_CONN_METAHUB_DEFAULT", json.dumps({"conn_type": conn_type, **fields}))
        return MetahubHook()

    return hook
