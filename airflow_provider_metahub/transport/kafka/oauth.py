"""Finding the function that an `oauth_cb` setting names."""

import importlib.util
import inspect
import logging
from collections.abc import Callable
from typing import Any

from airflow_provider_metahub.config import import_object, redact, register_secret
from airflow_provider_metahub.errors import AuthenticationError, ConfigError

log = logging.getLogger(__name__)

TokenCallback = Callable[[str | None], tuple[Any, ...]]

_MSK = "airflow_provider_metahub.transport.kafka.msk:oauth_cb"
# Paths that lead to our own MSK callback. The second is how the official packages name theirs.
MSK_CALLBACKS = (_MSK, "datahub_actions.utils.kafka_msk_iam:oauth_cb")


def find_callback(setting: object) -> TokenCallback:
    """The function itself, or the one at a `module:function` path."""
    if setting in MSK_CALLBACKS:
        if not importlib.util.find_spec("aws_msk_iam_sasl_signer"):
            raise ConfigError("The MSK callback needs an extra: pip install 'airflow-provider-metahub[msk]'")
        setting = _MSK
    callback: Any = import_object(setting) if isinstance(setting, str) else setting
    try:
        inspect.signature(callback).bind(None)
    except TypeError:
        raise ConfigError(f"oauth_cb must be a function of one argument, which {setting!r} is not") from None
    return _guarded(callback)


def with_first_token(settings: dict[str, Any]) -> dict[str, Any]:
    """Fetch the first token now. A client whose callback fails waits for ten seconds, and then names no cause."""
    if not (callback := settings.get("oauth_cb")):
        return settings
    unused = [callback(settings.get("sasl.oauthbearer.config"))]
    return settings | {"oauth_cb": lambda config: unused.pop() if unused else callback(config)}


def _guarded(callback: TokenCallback) -> TokenCallback:
    def fetch_token(config: str | None) -> tuple[Any, ...]:
        try:
            answer = callback(config)
        except Exception as error:  # noqa: BLE001 - the user's code
            raise _failed(f"raised {type(error).__name__}: {error}") from None
        match answer:
            case (str(token), int() | float(), *_):
                register_secret(token, expires=True)
                return tuple(answer)
        raise _failed("must return the token and its expiry in epoch seconds")

    return fetch_token


def _failed(problem: str) -> AuthenticationError:
    # librdkafka's thread would swallow the error.
    log.warning("oauth_cb %s", problem := redact(problem))
    return AuthenticationError(f"oauth_cb {problem}")
