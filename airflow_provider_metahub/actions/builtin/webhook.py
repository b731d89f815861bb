"""Posts each event as JSON, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import time

from pydantic import SecretStr

from airflow_provider_metahub.actions.builtin.configured import ConfiguredAction
from airflow_provider_metahub.actions.builtin.service import CallsService, Service, ServiceConfig
from airflow_provider_metahub.errors import ConfigError
from airflow_provider_metahub.events.envelope import EventEnvelope

_KEY_PREFIX = "whsec_"


class WebhookConfig(ServiceConfig):
    url: SecretStr
    secret: SecretStr
    extra_headers: dict[str, SecretStr] = {}


class WebhookAction(CallsService, ConfiguredAction[WebhookConfig]):
    config_class = WebhookConfig

    def __init__(self, config: WebhookConfig) -> None:
        super().__init__(config)
        self._key = _key(config.secret.get_secret_value().strip())
        if not self._key:
            raise ConfigError("action.config: 'secret' is empty")
        self._service = Service.at_secret_url(config.url, config, extra_headers=config.extra_headers)

    def act(self, event: EventEnvelope) -> None:
        body = event.as_json().encode()
        self._service.call(lambda send: send("POST", self._service.path, body=body, headers=self._sign(event.id, body)))

    def _sign(self, event_id: str, body: bytes) -> dict[str, str]:
        """Each attempt is signed anew, because receivers refuse an old timestamp."""
        now = str(int(time.time()))
        signature = base64.b64encode(hmac.digest(self._key, f"{event_id}.{now}.".encode() + body, "sha256")).decode()
        return {"webhook-id": event_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}


def _key(secret: str) -> bytes:
    if not secret.startswith(_KEY_PREFIX):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix(_KEY_PREFIX), validate=True)
    except ValueError:
        raise ConfigError(f"action.config: a 'secret' that begins with {_KEY_PREFIX} must go on in Base64") from None
