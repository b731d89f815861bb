"""Which entities and aspects DataHub has."""

from functools import cache

from airflow_provider_metahub.model import aspects
from airflow_provider_metahub.model.generated import index
from airflow_provider_metahub.model.records import Aspect

ENTITY_ASPECTS = {entity: frozenset(names) for entity, names in index.ENTITIES.items()}
KEY_ASPECTS = {entity: names[0] for entity, names in index.ENTITIES.items()}
TIMESERIES_ASPECTS = frozenset(index.TIMESERIES)
# The full name of each aspect's record, such as com.linkedin.common.Status for status.
ASPECT_TYPES = index.ASPECT_TYPES
ASPECT_NAMES = {full_name: name for name, full_name in ASPECT_TYPES.items()}


def aspect_class(aspect_name: str) -> type[Aspect] | None:
    """The generated type, or None for a custom aspect."""
    return _load(ASPECT_TYPES[aspect_name]) if aspect_name in ASPECT_TYPES else None


@cache
def _load(full_name: str) -> type[Aspect]:
    found: type[Aspect] = getattr(aspects, full_name.rpartition(".")[2])
    return found
