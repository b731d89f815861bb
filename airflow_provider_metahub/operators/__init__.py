"""Operators that write to the catalog or check it."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.operators.checks import AssertionCheckOperator, OperationCheckOperator
    from airflow_provider_metahub.operators.emit import EmitOperator
    from airflow_provider_metahub.operators.ingestion import IngestionOperator
    from airflow_provider_metahub.operators.outbox import DrainOutboxOperator
    from airflow_provider_metahub.operators.sync import SyncOperator
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "checks": "AssertionCheckOperator OperationCheckOperator",
            "emit": "EmitOperator",
            "ingestion": "IngestionOperator",
            "outbox": "DrainOutboxOperator",
            "sync": "SyncOperator",
        },
    )

__all__ = [
    "AssertionCheckOperator",
    "DrainOutboxOperator",
    "EmitOperator",
    "IngestionOperator",
    "OperationCheckOperator",
    "SyncOperator",
]
