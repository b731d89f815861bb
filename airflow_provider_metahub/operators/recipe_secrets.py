"""Keeps a recipe's secrets out of what Airflow stores and shows: the serialized DAG and rendered fields."""

from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.config.harmless_options import map_withheld
from airflow_provider_metahub.config.secrets import MASK


class Hidden:
    """A value that prints as a mask. Airflow serializes an object that it does not know as its text."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return MASK

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, Hidden) else other))

    def __hash__(self) -> int:
        return hash(self.value)


def hide(recipe: Any) -> Any:
    """Wrap each value that is not known to be harmless. Text is wrapped whole, since it is not parsed yet."""
    if isinstance(recipe, str):
        return recipe if is_file_name(recipe) else Hidden(recipe)
    # Another task's output has no value yet, and Airflow must see it to order the tasks.
    return map_withheld(recipe, lambda value: value if hasattr(value, "iter_references") else Hidden(value))


def reveal(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {key: reveal(value) for key, value in data.items()}
    if isinstance(data, list):
        return [reveal(item) for item in data]
    return reveal(data.value) if isinstance(data, Hidden) else data


def is_file_name(text: str) -> bool:
    return "\n" not in text and text.lower().endswith((".yml", ".yaml", ".json", ".toml"))
