"""What Airflow's provider discovery reads. An error here would stop Airflow, so this package imports only itself."""

from typing import Any

from .forms import KAFKA_FORM, REST_FORM
from .options import OPTIONS

__all__ = ["get_provider_info"]

_INTEGRATION = "DataHub"


def get_provider_info() -> dict[str, Any]:
    """One description for Airflow 3 and 2.11; each ignores the keys that it does not know."""
    return {
        "package-name": "airflow-provider-metahub",
        "name": "Metahub",
        "description": "Connects Apache Airflow to a DataHub catalog in both directions",
        "integrations": [
            {"integration-name": _INTEGRATION, "external-doc-url": "https://docs.datahub.com/", "tags": ["software"]}
        ],
        "hooks": _modules("hooks", "kafka", "metahub"),
        "operators": _modules("operators", "checks", "emit", "ingestion", "outbox", "sync"),
        "sensors": _modules("sensors", "checks", "event"),
        "triggers": _modules("triggers", "asset_watcher", "deferred"),
        "extra-links": ["airflow_provider_metahub.plugin.link.CatalogLink"],
        "connection-types": [REST_FORM.declaration(), KAFKA_FORM.declaration()],
        "config": {"metahub": {"description": "Settings of the Metahub provider for DataHub.", "options": OPTIONS}},
    }


def _modules(package: str, *names: str) -> list[dict[str, Any]]:
    modules = [f"airflow_provider_metahub.{package}.{name}" for name in names]
    return [{"integration-name": _INTEGRATION, "python-modules": modules}]
