"""Which values of a recipe may be shown. A secret can be under any key, so only the options listed here are."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from airflow_provider_metahub.config.secrets import MASK


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


# An option counts only if every key above it is one of these.
_SECTION = _any_of(
    r"""source sink transformers reporting config datahub_api official flags failure_log log_config connection
    stateful_ingestion state_provider profiling operation_config \w+_patterns?"""
)
# The keys inside these are the user's own, and the values are patterns or URNs.
_RULES = _any_of("domain rules")
_NAME_OR_PLACE = _any_of(
    """type pipeline_name run_id conn_id env platform platform_instance scheme database initial_database schema catalog
    warehouse project_ids? aws_region host_port server bootstrap schema_registry_url path filename file file_extension
    failed_records_dir python aspect mode emit_mode endpoint format semantics on_conflict ownership_type entity_types
    profiling_isolation_level"""
)
_PATTERN_OR_URN = _any_of("allow deny requirements domains default_actor (?:owner|tag|term)_urns")
_QUANTITY = _any_of(
    r"max_\w+ \w+_(?:sec|seconds|limit|threshold) limit offset retry_max_times retry_status_codes profile_da\w+"
)
# A login, a query or a connection string needs one of these.
_MORE_THAN_A_NAME = re.compile(r"[@?#&;=%\n]")
_VARIABLE = re.compile(r"\$\{\w+\}")


def map_withheld(data: Any, change: Callable[[Any], Any], key: str | None = "config") -> Any:
    """A copy of a recipe with `change` applied to each value that is not known to be harmless.

    `key` is that of `data` itself, or None inside an unknown section.
    """
    if isinstance(data, Mapping):
        return {name: map_withheld(value, change, _key_inside(key, str(name), value)) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return [map_withheld(item, change, key) for item in data]
    return data if _is_harmless(key or "", data) else change(data)


def masked(recipe: Any) -> Any:
    return map_withheld(recipe, lambda _: MASK)


def withheld_values(recipe: Any) -> list[str]:
    values: list[object] = []
    map_withheld(recipe, values.append)
    return [str(value) for value in values]


def _key_inside(section: str | None, name: str, value: object) -> str | None:
    if section and _RULES.fullmatch(section):
        return "rule_pattern" if isinstance(value, Mapping) else "allow"
    return name if section and _SECTION.fullmatch(section) else None


def _is_harmless(key: str, value: object) -> bool:
    if value is None or isinstance(value, bool):
        return True
    if isinstance(value, int | float):
        return bool(_QUANTITY.fullmatch(key) or _NAME_OR_PLACE.fullmatch(key))
    if not isinstance(value, str):
        return False
    if _PATTERN_OR_URN.fullmatch(key):
        return "://" not in value
    is_name = _NAME_OR_PLACE.fullmatch(key) and not _MORE_THAN_A_NAME.search(value)
    return bool(is_name or not value or _VARIABLE.fullmatch(value))
