"""Starts a DAG run through Airflow's REST API."""

import logging
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import quote

from pydantic import Field, SecretStr, model_validator

from airflow_provider_metahub.actions.builtin.configured import ConfiguredAction
from airflow_provider_metahub.actions.builtin.service import CallsService, Send, Service, ServiceConfig, basic_auth
from airflow_provider_metahub.config import register_secret
from airflow_provider_metahub.errors import AuthenticationError, RejectedError, UnavailableError
from airflow_provider_metahub.events.envelope import EventEnvelope
from airflow_provider_metahub.transport.http import Expected

log = logging.getLogger(__name__)

_RUN, _LOGIN = Expected("a DAG run", dag_run_id=str), Expected("a token", access_token=str)


class TriggerDagConfig(ServiceConfig):
    server: str
    dag_id: str = Field(min_length=1)
    api_version: Literal["v1", "v2"] = "v2"
    username: str | None = None
    password: SecretStr | None = None
    token: SecretStr | None = None
    conf: dict[str, Any] = {}

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if (self.username is None) != (self.password is None) or (self.token and self.username):
            raise ValueError("give either 'token', or both 'username' and 'password'")
        return self


class TriggerDagAction(CallsService, ConfiguredAction[TriggerDagConfig]):
    """The run's id is made from the event's, so Airflow itself refuses a second run for a repeated event."""

    config_class = TriggerDagConfig

    def __init__(self, config: TriggerDagConfig) -> None:
        super().__init__(config)
        is_basic = config.api_version == "v1" and config.username
        headers = basic_auth(config.username or "", config.password) if is_basic and config.password else {}
        self._service = Service(config.server, config, token=config.token, extra_headers=headers)
        self._path = f"/api/{config.api_version}/dags/{quote(config.dag_id, safe='')}/dagRuns"
        self._session_headers: Mapping[str, str] = {}

    def act(self, event: EventEnvelope) -> None:
        run: dict[str, Any] = {
            "dag_run_id": f"metahub__{event.id}",
            "conf": {**self.config.conf, "metahub_event": event.to_dict()},
        }
        if self.config.api_version == "v2":
            run["logical_date"] = None
        self._service.call(lambda send: self._start_logged_in(send, run))

    def _start_logged_in(self, send: Send, run: dict[str, Any]) -> None:
        if self._session_headers:
            try:
                return self._start(send, run)
            except (AuthenticationError, RejectedError) as error:
                # An expired token gets 401, and one signed before the server's key changed gets 403.
                if isinstance(error, RejectedError) and error.status != 403:
                    raise
        self._session_headers = self._log_in(send)
        return self._start(send, run)

    def _log_in(self, send: Send) -> Mapping[str, str]:
        if self.config.api_version == "v1" or self.config.password is None:
            return {}
        login = {"username": self.config.username, "password": self.config.password.get_secret_value()}
        try:
            token = send("POST", "/auth/token", json=login, expect=_LOGIN).value.access_token
        except AuthenticationError:
            raise AuthenticationError(f"Airflow refused the password of {self.config.username}") from None
        register_secret(token, expires=True)
        return {"Authorization": f"Bearer {token}"}

    def _start(self, send: Send, run: dict[str, Any]) -> None:
        try:
            send("POST", self._path, json=run, headers=self._session_headers, expect=_RUN)
        except RejectedError as error:
            if error.status != 409:
                raise
            if "DAGRun logical date" in str(error):  # Airflow 2: another run began in the same instant.
                raise UnavailableError(str(error)) from None
            log.info("The run %s of %s exists already", run["dag_run_id"], self.config.dag_id)
