"""Allow and deny lists, as recipes write them."""

import re
from functools import lru_cache

from pydantic import field_validator

from airflow_provider_metahub.config.base import Config


class AllowDenyPattern(Config):
    """A name passes if no `deny` and some `allow` expression matches at its start."""

    allow: tuple[str, ...] = (".*",)
    deny: tuple[str, ...] = ()
    ignoreCase: bool | None = True

    @field_validator("allow", "deny", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @field_validator("allow", "deny")
    @classmethod
    def _check_expressions(cls, expressions: tuple[str, ...]) -> tuple[str, ...]:
        for expression in expressions:
            try:
                re.compile(expression)
            except re.error as error:
                raise ValueError(f"{expression!r} is not a regular expression: {error}") from None
        return expressions

    def allowed(self, name: str) -> bool:
        allow, deny = _compiled(self.allow, self.ignoreCase), _compiled(self.deny, self.ignoreCase)
        return not any(pattern.match(name) for pattern in deny) and any(pattern.match(name) for pattern in allow)


@lru_cache
def _compiled(expressions: tuple[str, ...], ignore_case: bool | None) -> list[re.Pattern[str]]:
    return [re.compile(expression, re.IGNORECASE if ignore_case else 0) for expression in expressions]
