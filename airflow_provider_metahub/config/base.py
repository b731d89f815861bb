"""The base of everything that users configure."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError, model_validator

from airflow_provider_metahub.config.secrets import redact, register_secret
from airflow_provider_metahub.config.spelling import did_you_mean
from airflow_provider_metahub.errors import ConfigError


class Choice(StrEnum):
    """An option with a fixed set of upper-case values, which users may write in any case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).upper())


class Config(BaseModel):
    """Frozen settings that refuse unknown keys, and whose secrets `redact` knows."""

    # YAML reads an unquoted `password: 1234` or `database: 2024` as a number.
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        """In YAML a key with nothing after it, often left by commenting lines out, is None."""
        if not isinstance(data, dict) or None not in data.values():
            return data
        strict = {name for name, field in cls.model_fields.items() if type(None) not in get_args(field.annotation)}
        return {key: value for key, value in data.items() if value is not None or key not in strict}

    @classmethod
    def parse(cls, data: object, where: str) -> Self:
        """Validate `data`, or raise a ConfigError that names each bad key under `where` and shows no value."""
        try:
            return cls.model_validate({} if data is None else data)
        except ValidationError as error:
            problems = "; ".join(cls._describe(problem) for problem in error.errors())
            raise ConfigError(f"{where}: {problems}") from None

    @classmethod
    def _describe(cls, problem: Mapping[str, Any]) -> str:
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            return f"'{key}' is required"
        if problem["type"] == "extra_forbidden":
            return f"'{key}' is not a known option{did_you_mean(key, _option_names(cls))}"
        if problem["type"] == "model_type":
            reason = "expected a mapping of options"
        else:
            reason = redact(problem["msg"].removeprefix("Value error, "))
        return f"'{key}': {reason}" if key else reason

    def model_post_init(self, context: Any, /) -> None:
        """Headers are left to `HttpConfig`, since only some of them are secret."""
        values = (item for value in self.__dict__.values() for item in (value if type(value) is list else [value]))
        register_secret(*(value.get_secret_value() for value in values if isinstance(value, SecretStr)))


def _option_names(annotation: Any, prefix: str = "") -> Iterator[str]:
    for name, field in getattr(annotation, "model_fields", {}).items():
        yield prefix + (field.alias or name)
        if prefix.count(".") < 3:
            for nested in (field.annotation, *get_args(field.annotation)):
                yield from _option_names(nested, f"{prefix}{name}.")
