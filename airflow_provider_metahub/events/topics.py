"""The topics that carry events, by the route names of DataHub's configurations."""

from collections.abc import Collection, Mapping

from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.types import CHANGE_LOG, ENTITY_CHANGE, RELATIONSHIP_CHANGE, check_name

PLATFORM_ROUTE = "pe"
STANDARD_TOPICS = {
    "mcl": "MetadataChangeLog_Versioned_v1",
    "mcl_timeseries": "MetadataChangeLog_Timeseries_v1",
    PLATFORM_ROUTE: "PlatformEvent_v1",
}


def types_on(route: str) -> frozenset[str]:
    check_name(route, STANDARD_TOPICS, "topic route")
    return frozenset({ENTITY_CHANGE, RELATIONSHIP_CHANGE} if route == PLATFORM_ROUTE else {CHANGE_LOG})


def topics_for(event_types: Collection[str], routes: Mapping[str, str]) -> dict[str, str]:
    """The topics among the routes that carry any of these types, each with its route."""
    topics = {topic: route for route, topic in routes.items() if not types_on(route).isdisjoint(event_types)}
    if not topics:
        wanted = ", ".join(sorted(event_types)) or "an event that all the filters match"
        raise ConfigError(f"None of the topics {', '.join(routes.values())} carries {wanted}")
    return topics
