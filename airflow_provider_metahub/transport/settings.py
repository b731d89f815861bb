"""How to reach a server over HTTP, under the names of DataHub's recipes."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from airflow_provider_metahub.config.base import Choice, Config
from airflow_provider_metahub.config.secret_keys import secrets_in
from airflow_provider_metahub.config.secrets import register_secret

Seconds = Annotated[float, Field(gt=0)]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e]*")

# Official options that tune that client's internals and cannot change what is written.
_WITHOUT_EFFECT = (
    "client_mode",
    "datahub_component",
    "min_process_interval_seconds",
    "pool_connections",
    "pool_maxsize",
    "retry_methods",
    "server_config_refresh_interval",
    "tcp_keepalive",
)


class Endpoint(Choice):
    RESTLI = "RESTLI"
    OPENAPI = "OPENAPI"


class EmitMode(Choice):
    """What has happened to a write by the time it counts as delivered."""

    SYNC_PRIMARY = "SYNC_PRIMARY"  # committed to the server's database
    SYNC_WAIT = "SYNC_WAIT"  # and its search index update is issued
    ASYNC = "ASYNC"  # accepted by the server's queue
    ASYNC_WAIT = "ASYNC_WAIT"  # and traced until it is stored


class HttpConfig(Config):
    """`timeout_sec` bounds one attempt from connection to last byte, and `retry_deadline_sec` all attempts."""

    server: str
    token: SecretStr | None = None
    timeout_sec: Seconds = 30
    connect_timeout_sec: Seconds = 10
    retry_deadline_sec: Seconds = 300
    retry_max_times: Annotated[int, Field(ge=0)] | None = None
    retry_status_codes: tuple[int, ...] = ()
    extra_headers: dict[str, SecretStr] = {}
    ca_certificate_path: str | None = None
    client_certificate_path: str | None = None
    client_key_path: str | None = None
    client_key_password: SecretStr | None = None
    disable_ssl_verification: bool = False
    proxy: SecretStr | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_official_options(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        options = {key: value for key, value in data.items() if value is not None and key not in _WITHOUT_EFFECT}
        if "read_timeout_sec" in options:
            options["timeout_sec"] = options.pop("read_timeout_sec")
        return options

    @field_validator("server")
    @classmethod
    def _check_server(cls, server: str) -> str:
        server = server.strip().rstrip("/")
        try:
            parts = urlsplit(server)
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url or parts.query or parts.fragment or re.search(r"\s", server):
            raise ValueError("must be a URL such as http://localhost:8080")
        if "@" in parts.netloc:
            raise ValueError("must hold no credentials; use 'token', or an Authorization header in 'extra_headers'")
        return server

    @field_validator("token")
    @classmethod
    def _trim_token(cls, token: SecretStr) -> SecretStr | None:
        """A token read from a file often ends with a newline."""
        text = token.get_secret_value().strip()
        return SecretStr(text) if text else None

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        register_secret(*secrets_in({"headers": self.headers()}))
        for name, value in self.headers().items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
                raise ValueError(f"the header {name!r} holds a line break or another character that HTTP forbids")
            if name.lower().endswith("authorization"):
                register_secret(value.rpartition(" ")[2])
        if self.client_key_path and not self.client_certificate_path:
            raise ValueError("'client_key_path' needs 'client_certificate_path'")
        return self

    def headers(self) -> dict[str, str]:
        bearer = {"Authorization": f"Bearer {self.token.get_secret_value()}"} if self.token else {}
        return bearer | {name: value.get_secret_value() for name, value in self.extra_headers.items()}


class RestConfig(HttpConfig):
    """The modes that wait need OpenAPI, and choose it unless `endpoint` is given."""

    endpoint: Endpoint = Endpoint.RESTLI
    emit_mode: EmitMode | None = None

    @model_validator(mode="before")
    @classmethod
    def _choose_endpoint(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        options = dict(data)
        official_mode, openapi = options.pop("default_emit_mode", None), options.pop("openapi_ingestion", None)
        options["emit_mode"] = options.get("emit_mode") or official_mode
        waits = str(options["emit_mode"]).upper().endswith("_WAIT")
        if options.get("endpoint") is None and (waits if openapi is None else str(openapi).lower() in ("true", "1")):
            options["endpoint"] = Endpoint.OPENAPI
        return options
