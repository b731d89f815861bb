"""Keeps a recipe's secrets out of what Airflow stores and shows: the serialized DAG and rendered fields."""

from collections.abc import Mapping
from typing import Any

from airflow_provider_metahub.config.secret_keys import map_secrets, may_hold_secrets
from airflow_provider_metahub.config.secrets import MASK


class Hidden:
    """A value that prints as a mask. Airflow serializes an object that it does not know as its text."""

    # Airflow looks through these for the outputs of other tasks, to order the tasks.
    template_fields = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return MASK

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, Hidden) else other))

    def __hash__(self) -> int:
        return hash(self.value)


def hide(recipe: Any) -> Any:
    """Wrap each secret of a mapping, or the whole of a text that may hold one."""
    if isinstance(recipe, str):
        return Hidden(recipe) if not is_file_name(recipe) and may_hold_secrets(recipe) else recipe
    return map_secrets(recipe, Hidden)


def reveal(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {key: reveal(value) for key, value in data.items()}
    if isinstance(data, list):
        return [reveal(item) for item in data]
    return reveal(data.value) if isinstance(data, Hidden) else data


def is_file_name(text: str) -> bool:
    return "\n" not in text and text.lower().endswith((".yml", ".yaml", ".json", ".toml"))
