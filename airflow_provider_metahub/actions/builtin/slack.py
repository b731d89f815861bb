"""Posts to a Slack channel through `chat.postMessage`."""

import html
from typing import Any

from pydantic import SecretStr

from airflow_provider_metahub.actions.builtin.notice import Notice, NoticeAction, NoticeConfig
from airflow_provider_metahub.actions.builtin.service import CallsService, Service, ServiceConfig
from airflow_provider_metahub.errors import RejectedError, ServerFaultError, ThrottledError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import ENTITY_CHANGE

_INTERVAL_SECONDS = 1.0
_THROTTLED = {"ratelimited", "rate_limited"}
_PASSING = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}


class SlackConfig(NoticeConfig, ServiceConfig):
    bot_token: SecretStr
    default_channel: str
    api_url: str = "https://slack.com/api"
    # Accepted from official configs. It verifies requests from Slack, and we receive none.
    signing_secret: SecretStr | None = None


class SlackAction(CallsService, NoticeAction[SlackConfig]):
    accepts = frozenset({ENTITY_CHANGE})
    config_class = SlackConfig

    def __init__(self, config: SlackConfig) -> None:
        super().__init__(config)
        self._service = Service(config.api_url, config, interval_seconds=_INTERVAL_SECONDS, token=config.bot_token)

    def send(self, notice: Notice, event: EventEnvelope) -> None:
        # Slack reads mentions and disguised links only between < and >, and markup only if `mrkdwn` is on.
        text = html.escape("\n".join([notice.title, *notice.facts, *filter(None, [notice.link])]), quote=False)
        plain = {"mrkdwn": False, "link_names": False, "unfurl_links": False, "unfurl_media": False}
        message = {"channel": self.config.default_channel, "text": text, **plain}
        headers = {"Content-Type": "application/json; charset=utf-8"}
        self._service.call(lambda send: _check(send("POST", "/chat.postMessage", json=message, headers=headers).json()))


def _check(reply: dict[str, Any]) -> None:
    """Slack answers most errors with status 200."""
    if reply.get("ok"):
        return
    message = f"Slack answered {reply.get('error')}"
    if reply.get("error") in _THROTTLED:
        raise ThrottledError(message)
    raise ServerFaultError(message) if reply.get("error") in _PASSING else RejectedError(message)
