"""Posts an Adaptive Card to a Microsoft Teams webhook, of a workflow or of the older connector."""

import re
from typing import Any

from pydantic import SecretStr

from airflow_provider_metahub.actions.builtin.notice import Notice, NoticeAction, NoticeConfig
from airflow_provider_metahub.actions.builtin.service import CallsService, Service, ServiceConfig
from airflow_provider_metahub.errors import RejectedError, ThrottledError, UnavailableError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import ENTITY_CHANGE

# A webhook takes 4 requests a second, but only 60 in 30 seconds.
_INTERVAL_SECONDS = 0.5
_HIDDEN_ERROR = re.compile(rb"Microsoft Teams endpoint returned HTTP error (\d{3})")


class TeamsConfig(NoticeConfig, ServiceConfig):
    webhook_url: SecretStr


class TeamsAction(CallsService, NoticeAction[TeamsConfig]):
    accepts = frozenset({ENTITY_CHANGE})
    config_class = TeamsConfig

    def __init__(self, config: TeamsConfig) -> None:
        super().__init__(config)
        self._service = Service.at_secret_url(config.webhook_url, config, interval_seconds=_INTERVAL_SECONDS)

    def send(self, notice: Notice, event: EventEnvelope) -> None:
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": _card(notice)}
        message = {"type": "message", "attachments": [attachment]}
        self._service.call(lambda send: _check(send("POST", self._service.path, json=message).body))


def _card(notice: Notice) -> dict[str, Any]:
    links = [{"type": "Action.OpenUrl", "title": "Open in the catalog", "url": notice.link}] if notice.link else []
    body = [_text(notice.title, weight="Bolder"), *map(_text, notice.facts)]
    return {"type": "AdaptiveCard", "version": "1.2", "body": body, "actions": links}


def _text(text: str, **style: str) -> dict[str, Any]:
    """A TextRun, unlike a TextBlock or a FactSet, does not read Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}


def _check(body: bytes) -> None:
    """A connector answers 200, and puts the real status in the body."""
    if found := _HIDDEN_ERROR.search(body):
        status, message = int(found[1]), found[0].decode()
        if status == 429:
            raise ThrottledError(message)
        raise UnavailableError(message) if status >= 500 else RejectedError(message, status)
