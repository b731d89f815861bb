"""Run DataHub recipes: a source, then transformers, then a sink."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.ingestion.pipeline import Pipeline
    from airflow_provider_metahub.ingestion.source import Source, SourceConfig
    from airflow_provider_metahub.ingestion.transformer import Transformer, TransformerConfig
else:
    __getattr__ = lazy_exports(
        __name__,
        {"pipeline": "Pipeline", "source": "Source SourceConfig", "transformer": "Transformer TransformerConfig"},
    )

__all__ = ["Pipeline", "Source", "SourceConfig", "Transformer", "TransformerConfig"]
