"""Allow and deny lists, as recipes write them."""

import re
from functools import lru_cache
from typing import Annotated, Self

from pydantic import BeforeValidator, field_validator, model_validator

from airflow_provider_metahub.config.base import Config
from airflow_provider_metahub.config.regexes import compile_regex

#: An option whose value is matched at the start of a name.
Regex = Annotated[re.Pattern[str], BeforeValidator(lambda expression: compile_regex(expression))]


class AllowDenyPattern(Config):
    """A name passes if no `deny` and some `allow` expression matches at its start."""

    allow: tuple[str, ...] = (".*",)
    deny: tuple[str, ...] = ()
    ignoreCase: bool | None = True

    @field_validator("allow", "deny", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_expressions(self) -> Self:
        for name, expressions in (("allow", self.allow), ("deny", self.deny)):
            try:
                _compiled(expressions, self.ignoreCase)
            except ValueError as error:
                raise ValueError(f"in '{name}', {error}") from None
        return self

    def allowed(self, name: str) -> bool:
        allow, deny = _compiled(self.allow, self.ignoreCase), _compiled(self.deny, self.ignoreCase)
        return not any(pattern.match(name) for pattern in deny) and any(pattern.match(name) for pattern in allow)


@lru_cache
def _compiled(expressions: tuple[str, ...], ignore_case: bool | None) -> list[re.Pattern[str]]:
    return [compile_regex(expression, re.IGNORECASE if ignore_case else 0) for expression in expressions]
