"""Find the secrets in a recipe or an action config by their keys, before any model says which are secret."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from airflow_provider_metahub.config.secrets import MASK, PLAIN_WORD

_SECRET_KEY = re.compile(
    r"passw|passphrase|pwd|secret|token|credential|authorization|connection.string|user\.info|jaas|apikey"
    r"|[-_.]key(?:[-_.](?:id|pem))?$",
    re.IGNORECASE,
)
_SECRET_SECTIONS = frozenset({"extra_headers", "headers"})
_IN_URL = re.compile(
    r"://[^/:@\s]*+:(\S{1,1024})@|[?&;](?:[\w-]*(?:password|token|secret|signature|key)|sig|pwd)=([^&;\s]+)",
    re.IGNORECASE,
)


def map_secrets(data: Any, change: Callable[[Any], Any], secret: bool = False, all_headers: bool = True) -> Any:
    """A copy of `data` with `change` applied to every value that is or contains a secret."""
    if isinstance(data, Mapping):
        return {
            key: {name: map_secrets(text, change, all_headers or _is_login(name, text)) for name, text in value.items()}
            if key in _SECRET_SECTIONS and isinstance(value, Mapping)
            else map_secrets(value, change, bool(_SECRET_KEY.search(str(key))), all_headers)
            for key, value in data.items()
        }
    if isinstance(data, list | tuple):
        return [map_secrets(item, change, secret, all_headers) for item in data]
    if isinstance(data, bool) or not isinstance(data, str | int | float) or data == "":
        return data
    # Under a key such as `.*token.*`, a transformer's rule lists URNs.
    is_secret = secret and not str(data).startswith("urn:li:")
    return change(data) if is_secret or _IN_URL.search(str(data)) else data


def masked(data: Any) -> Any:
    return map_secrets(data, lambda _: MASK)


def secrets_in(data: Any) -> list[str]:
    """The secret values themselves; of a URL, only its password and tokens; and no header such as `X-Env: PROD`."""
    values: list[object] = []
    map_secrets(data, values.append, all_headers=False)
    return [secret for value in values for secret in _secret_parts(str(value))]


def may_hold_secrets(text: str) -> bool:
    """For recipe text that cannot be parsed yet, because its templates are not rendered."""
    words = set(re.findall(r"[\w.-]+", text))
    return bool(words & _SECRET_SECTIONS or _IN_URL.search(text) or any(map(_SECRET_KEY.search, words)))


def _is_login(name: object, value: object) -> bool:
    """Whether a header may be a credential."""
    return bool(_SECRET_KEY.search(str(name)) or "auth" in str(name).lower() or not PLAIN_WORD.fullmatch(str(value)))


def _secret_parts(value: str) -> list[str]:
    parts = [password or token for password, token in _IN_URL.findall(value)]
    return [*parts, *map(unquote, parts)] or [value]
