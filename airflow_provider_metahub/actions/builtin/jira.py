"""Opens a Jira ticket for each event."""

import re
from typing import Any, Literal

from pydantic import SecretStr

from airflow_provider_metahub.actions.builtin.notice import Notice, NoticeAction, NoticeConfig
from airflow_provider_metahub.actions.builtin.service import CallsService, Send, Service, ServiceConfig, basic_auth
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.transport.http import Expected

_ISSUE = Expected("an issue", key=str)


class JiraConfig(NoticeConfig, ServiceConfig):
    server: str
    deployment: Literal["cloud", "data_center"] = "cloud"
    username: str | None = None
    token: SecretStr
    project: str
    issue_type: str = "Task"
    labels: list[str] = []
    fields: dict[str, Any] = {}


class JiraAction(CallsService, NoticeAction[JiraConfig]):
    """A ticket carries its event's id as a label, and is looked for before each attempt to create it."""

    config_class = JiraConfig

    def __init__(self, config: JiraConfig) -> None:
        super().__init__(config)
        if config.username:
            token = SecretStr(config.token.get_secret_value().strip())
            self._service = Service(config.server, config, extra_headers=basic_auth(config.username, token))
        else:
            self._service = Service(config.server, config, token=config.token)
        self._is_cloud = config.deployment == "cloud"
        self._api = "/rest/api/3" if self._is_cloud else "/rest/api/2"

    def send(self, notice: Notice, event: EventEnvelope) -> None:
        label = "metahub-" + re.sub(r"[^\w-]", "_", event.id)
        self._service.call(lambda send: self._exists(send, label) or self._create(send, notice, label))

    def _exists(self, send: Send, label: str) -> bool:
        project = re.sub(r'["\\]', r"\\\g<0>", self.config.project)
        query = {"jql": f'project = "{project}" AND labels = "{label}"', "maxResults": 1, "fields": "id"}
        path = "/search/jql" if self._is_cloud else "/search"
        return bool(send("GET", self._api + path, params=query).json().get("issues"))

    def _create(self, send: Send, notice: Notice, label: str) -> object:
        fields = {
            "project": {"key": self.config.project},
            "issuetype": {"name": self.config.issue_type},
            "summary": notice.title,
            "description": _document(notice) if self._is_cloud else _wiki_text(notice),
            **self.config.fields,
            "labels": [*self.config.labels, label],
        }
        return send("POST", f"{self._api}/issue", json={"fields": fields}, expect=_ISSUE)


def _document(notice: Notice) -> dict[str, Any]:
    """The Atlassian Document Format, whose text nodes hold no markup."""
    nodes: list[dict[str, Any]] = [{"type": "text", "text": fact} for fact in notice.facts]
    if notice.link:
        link = {"type": "link", "attrs": {"href": notice.link}}
        nodes.append({"type": "text", "text": "Open in the catalog", "marks": [link]})
    return {"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": [node]} for node in nodes]}


def _wiki_text(notice: Notice) -> str:
    # Nothing inside this block is markup but its own end, for which there is no escape.
    facts = re.sub(r"\{(?=noformat)", "{ ", "\n".join(notice.facts), flags=re.IGNORECASE)
    return f"{{noformat}}\n{facts}\n{{noformat}}" + (f"\n[Open in the catalog|{notice.link}]" if notice.link else "")
