"""Pipelines that react to catalog events: a source, filters, transformers and one action."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.actions.manager import PipelineManager
    from airflow_provider_metahub.actions.pipeline import ActionPipeline
    from airflow_provider_metahub.actions.stages import Action, EventTransformer

__all__ = ["Action", "ActionPipeline", "EventTransformer", "PipelineManager"]

__getattr__ = lazy_exports(
    __name__, {"manager": "PipelineManager", "pipeline": "ActionPipeline", "stages": "Action EventTransformer"}
)
