"""An event in plain words, for the actions that tell people about it."""

import re
from abc import abstractmethod
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from pydantic import Field

from airflow_provider_metahub.actions.builtin.configured import ConfiguredAction
from airflow_provider_metahub.config import Config
from airflow_provider_metahub.errors import InvalidRecordError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.events.types import EntityChangeEvent, Event, MetadataChangeLogEvent
from airflow_provider_metahub.model.pages import page_of
from airflow_provider_metahub.model.urns import Urn

SYSTEM_ACTOR = "urn:li:corpuser:__datahub_system"
# Together these keep a message under the smallest limit, which is Slack's 4,000 characters.
MAX_TITLE_CHARS, MAX_FACT_CHARS, MAX_FACTS, MAX_LINK_CHARS = 250, 300, 8, 1200

_VERBS = {"ADD": "added", "REMOVE": "removed", "MODIFY": "changed", "UPSERT": "written", "DELETE": "deleted"}
_LINE_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True)
class Notice:
    """All of it is plain text, one line to an item. Each action escapes it for its own service."""

    title: str
    facts: list[str]
    link: str | None


class NoticeConfig(Config):
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s<>|]+$")
    suppress_system_activity: bool = True


N = TypeVar("N", bound=NoticeConfig)


class NoticeAction(ConfiguredAction[N]):
    def act(self, event: EventEnvelope) -> None:
        if not (self.config.suppress_system_activity and _actor(event.event) == SYSTEM_ACTOR):
            self.send(describe(event, self.config.base_url), event)

    @abstractmethod
    def send(self, notice: Notice, event: EventEnvelope) -> None: ...


def describe(envelope: EventEnvelope, base_url: str | None) -> Notice:
    urn, change, details = _gist(envelope.event)
    at = _time(envelope.time_ms) if envelope.time_ms else None
    facts = [("Entity", urn), ("By", _actor(envelope.event)), ("At", at), *details]
    lines = [_line(f"{label}: {value}", MAX_FACT_CHARS) for label, value in facts if value not in (None, "")]
    link = _link(base_url, urn) if base_url else None
    return Notice(_line(f"{change} on {_name(urn)}", MAX_TITLE_CHARS), lines[:MAX_FACTS], link)


def _gist(event: Event) -> tuple[str, str, list[tuple[str, object]]]:
    """The entity, what happened to it, and the details."""
    if isinstance(event, MetadataChangeLogEvent):
        return event.entityUrn or "", f"Aspect {event.aspectName} {_verb(event.changeType)}", []
    if isinstance(event, EntityChangeEvent):
        what = [event.category.replace("_", " ").capitalize(), _name(event.modifier or ""), _verb(event.operation)]
        return event.entityUrn, " ".join(filter(None, what)), list((event.parameters or {}).items())
    change = f"Relationship {event.relationshipType} {_verb(event.operation)}"
    return event.sourceUrn, change, [("To", event.destinationUrn)]


def _actor(event: Event) -> str | None:
    stamp = event.created if isinstance(event, MetadataChangeLogEvent) else event.auditStamp
    return stamp.actor if stamp else None


def _verb(operation: str) -> str:
    return _VERBS.get(operation, operation.replace("_", " ").lower())


def _time(time_ms: int) -> str | None:
    try:
        return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=time_ms):%Y-%m-%d %H:%M:%S} UTC"
    except OverflowError:
        return None


def _parse(text: str) -> Urn | None:
    try:
        return Urn.parse(text)
    except InvalidRecordError:
        return None


def _name(text: str) -> str:
    urn = _parse(text)
    return str(urn.parts[min(1, len(urn.parts) - 1)]) if urn else text


def _link(base_url: str, text: str) -> str | None:
    link = page_of(base_url, text)
    return link if link and len(link) <= MAX_LINK_CHARS else None


def _line(text: str, limit: int) -> str:
    line = _LINE_BREAKS.sub(" ", text[: limit * 4]).strip()
    return line if len(line) <= limit else line[: limit - 1] + "…"
