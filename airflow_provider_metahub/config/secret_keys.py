"""Find the secrets in a recipe or an action config by their keys, so that they can be masked inside messages."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, unquote_plus

from airflow_provider_metahub.config.secrets import PLAIN_WORD

_SECRET_KEY = re.compile(
    r"passw|passphrase|pwd|secret|token|credential|authorization|connection.string|user\.info|jaas|apikey"
    r"|[-_.]key(?:[-_.](?:id|pem))?$",
    re.IGNORECASE,
)
_OFTEN_MISSPELT = ("password", "token", "secret")
_SECRET_SECTIONS = frozenset({"extra_headers", "headers"})
_IN_URL = re.compile(
    r"://[^/:@\s]*+:(\S{1,1024})@|[?&;](?:[\w-]*(?:password|token|secret|signature|key)|sig|pwd)=([^&;\s]+)",
    re.IGNORECASE,
)
_IN_DSN = re.compile(r"(?:password|pwd) *+= *+(?:'([^']++)'|\{([^{}]++)\}|([^&;\s]++))", re.IGNORECASE)


def secrets_in(data: Any) -> list[str]:
    """The secret values themselves; of a URL or a DSN, only its password and tokens; and no `X-Env: PROD` header."""
    return list(_secrets(data, False))


def _secrets(data: Any, is_secret: bool) -> Iterator[str]:
    if isinstance(data, Mapping):
        for key, value in data.items():
            if key in _SECRET_SECTIONS and isinstance(value, Mapping):
                for name, text in value.items():
                    yield from _secrets(text, _is_login(name, text))
            else:
                yield from _secrets(value, _is_secret_key(str(key)))
    elif isinstance(data, list | tuple):
        for item in data:
            yield from _secrets(item, is_secret)
    elif isinstance(data, str | int | float) and not isinstance(data, bool) and (text := str(data)):
        in_url = [password or token for password, token in _IN_URL.findall(text)]
        yield from (*in_url, *map(unquote, in_url))
        yield from ("".join(groups) for groups in _IN_DSN.findall(unquote_plus(text) if "%3" in text else text))
        # Under a key such as `.*token.*`, a transformer's rule lists URNs.
        if is_secret and not in_url and not text.startswith("urn:li:"):
            yield text


def _is_secret_key(key: str) -> bool:
    from difflib import get_close_matches

    return bool(_SECRET_KEY.search(key) or get_close_matches(key.lower().rpartition("_")[2], _OFTEN_MISSPELT, 1, 0.8))


def _is_login(name: object, value: object) -> bool:
    """Whether a header may be a credential."""
    return bool(_SECRET_KEY.search(str(name)) or "auth" in str(name).lower() or not PLAIN_WORD.fullmatch(str(value)))
