"""The aspects that DataHub adds by itself when an entity is first written."""

from airflow_provider_metahub.model.catalogue import ENTITY_ASPECTS, KEY_ASPECTS
from airflow_provider_metahub.model.urns import key_of
from airflow_provider_metahub.sandbox.store import Json, entity_type_of


def platform_of(urn: str) -> str | None:
    """The URN of the platform, for the types of entity whose URN names one."""
    key = key_of(urn)
    if "flow" in key:
        return platform_of(key["flow"])
    tool = key.get("orchestrator") or key.get("dashboardTool")
    return f"urn:li:dataPlatform:{tool}" if tool else key.get("platform")


def default_aspects(urn: str) -> dict[str, Json]:
    entity_type, key = entity_type_of(urn), key_of(urn)
    aspects: dict[str, Json] = {KEY_ASPECTS[entity_type]: key}
    if "browsePathsV2" in ENTITY_ASPECTS[entity_type]:
        aspects["browsePathsV2"] = {"path": _browse_path(entity_type, key) or [{"id": "Default"}]}
    if "dataPlatformInstance" in ENTITY_ASPECTS[entity_type] and (platform := platform_of(urn)):
        aspects["dataPlatformInstance"] = {"platform": platform}
    return aspects


def _browse_path(entity_type: str, key: Json) -> list[Json]:
    if entity_type == "dataJob":
        return [{"id": key["flow"], "urn": key["flow"]}]
    return [{"id": folder} for folder in key["name"].split(".")[:-1]] if entity_type == "dataset" else []
